"""A thread's document. It is always reached through its thread, never by its hash."""

from signoff.desk.user.base import UserBase
from signoff.domain.documents import Document, Page
from signoff.domain.limits import check_name
from signoff.engines import pages
from signoff.files.pictures import Picture
from signoff.policy.roles import needs


class ThreadDocuments(UserBase):
    @needs("viewer")
    def document(self, thread_id: str) -> Document | None:
        return self._core.documents.of(check_name(thread_id, "The thread id"))

    @needs("viewer")
    def document_content(self, thread_id: str) -> bytes:
        return pages.content(self._core.documents, self._kept(thread_id))

    @needs("viewer")
    def document_pages(self, thread_id: str) -> list[Page]:
        return pages.pages(self._core.documents, self._kept(thread_id))

    @needs("viewer")
    def page_picture(self, thread_id: str, index: int) -> Picture:
        return pages.picture(self._core.documents, self._kept(thread_id), index)

    def _kept(self, thread_id: str) -> Document:
        return pages.kept(self._core.documents, check_name(thread_id, "The thread id"))
