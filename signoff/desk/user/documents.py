"""A thread's document and its messages' images. Each is reached through its thread or an item."""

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
        document = self._core.documents.of(check_name(thread_id, "The thread id"))
        return document if document and self._sees_document(thread_id) else None

    @needs("viewer")
    def source_document(self, item: Item) -> Document | None:
        """The one that a waiting item may have been read from, if it is still kept."""
        document = self._core.documents.of_turn(item.thread_id)
        return (
            document
            if document and document.is_kept and self._sees_document(item.thread_id)
            else None
        )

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
        self._sees_whole(thread_id)
        encoded = messages.image(self._core.thread(thread_id).values, digest)
        if not (self._sees_whole(thread_id) or self._is_on_a_card(thread_id, digest)):
            encoded = None
        if encoded is None:
            raise NotFound("This image is not among the thread's own messages, as they are now.")
        try:
            content = b64decode(encoded)
        except ValueError:
            raise InvalidInput("This image is damaged.") from None
        return PICTURES.get(digest, lambda: content, is_pdf=False, index=0, text="")

    def _kept(self, thread_id: str) -> Document:
        document = pages.kept(self._core.documents, check_name(thread_id, "The thread id"))
        if not self._sees_document(thread_id):
            raise NotFound(pages.GONE)
        return document

    def _sees_document(self, thread_id: str) -> bool:
        hidden = self._hidden()
        if not hidden.threads([thread_id]):
            return True
        times = (at for _, at in hidden.shown_of(thread_id))
        return any(self._core.documents.of_turn(thread_id, at) for at in times)

    def _is_on_a_card(self, thread_id: str, digest: str) -> bool:
        return any(digest in item.images for item, _ in self._hidden().shown_of(thread_id))
