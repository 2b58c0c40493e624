"""A thread's document and its messages' images. Each is reached through its thread alone."""

from base64 import b64decode

from signoff.desk.user.base import UserBase
from signoff.domain import messages
from signoff.domain.documents import Document, Page
from signoff.domain.items import Item
from signoff.domain.limits import check_name
from signoff.engines import pages
from signoff.errors import InvalidInput, NotFound
from signoff.files.pictures import PICTURES, Picture
from signoff.policy.roles import needs


class ThreadDocuments(UserBase):
    @needs("viewer")
    def document(self, thread_id: str) -> Document | None:
        return self._core.documents.of(check_name(thread_id, "The thread id"))

    @needs("viewer")
    def source_document(self, item: Item) -> Document | None:
        """The one that a waiting item may have been read from, if it is still kept."""
        document = self._core.documents.of_turn(item.thread_id)
        return document if document and document.is_kept else None

    @needs("viewer")
    def document_content(self, thread_id: str) -> bytes:
        return pages.content(self._core.documents, self._kept(thread_id))

    @needs("viewer")
    def document_pages(self, thread_id: str) -> list[Page]:
        return pages.pages(self._core.documents, self._kept(thread_id))

    @needs("viewer")
    def page_picture(self, thread_id: str, index: int) -> Picture:
        return pages.picture(self._core.documents, self._kept(thread_id), index)

    @needs("viewer")
    def message_image(self, thread_id: str, digest: str) -> Picture:
        """It is drawn anew as a JPEG, so a browser never gets what a message held."""
        encoded = messages.image(self._core.thread(thread_id).values, digest)
        if encoded is None:
            raise NotFound("This image is not among the thread's own messages, as they are now.")
        try:
            content = b64decode(encoded)
        except ValueError:
            raise InvalidInput("This image is damaged.") from None
        return PICTURES.get(digest, lambda: content, is_pdf=False, index=0, text="")

    def _kept(self, thread_id: str) -> Document:
        return pages.kept(self._core.documents, check_name(thread_id, "The thread id"))
