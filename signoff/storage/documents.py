"""Threads' documents. A content is stored once, for as long as any thread keeps it."""

from dataclasses import asdict, fields
from datetime import datetime

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from signoff.domain.documents import Attachment, Document, Page
from signoff.storage.database import Repository
from signoff.storage.tables import documents, events, files

_OF_THREAD = select(*(documents.c[each.name] for each in fields(Document))).where(
    documents.c.thread_id == bindparam("thread")
)


def add(connection: Connection, thread_id: str, attachment: Attachment) -> None:
    """In a transaction that is the only writer, so the content cannot go meanwhile."""
    sha256 = attachment.document.sha256
    if not connection.scalar(select(files.c.sha256).filter_by(sha256=sha256)):
        pages = [list(page) for page in attachment.pages]
        row = {"sha256": sha256, "pages": pages, "content": attachment.content}
        connection.execute(insert(files), row)
    connection.execute(insert(documents), asdict(attachment.document) | {"thread_id": thread_id})


class Documents(Repository):
    def of(self, thread_id: str) -> Document | None:
        rows = self._rows(_OF_THREAD, thread=thread_id)
        return Document(**rows[0]._asdict()) if rows else None

    def of_turn(self, thread_id: str, at: datetime | None = None) -> Document | None:
        """That of the thread's present turn, or its turn `at` a time. Only the first has one."""
        if (document := self.of(thread_id)) is None:
            return None
        sent = select(events.c.at).filter_by(thread_id=thread_id, kind="sent").limit(1)
        return None if self._value(sent.where(events.c.at < at) if at else sent) else document

    def pages(self, sha256: str) -> list[Page] | None:
        stored = self._value(select(files.c.pages).filter_by(sha256=sha256))
        return None if stored is None else [Page(*page) for page in stored]

    def content(self, sha256: str) -> bytes | None:
        content: bytes | None = self._value(select(files.c.content).filter_by(sha256=sha256))
        return content

    def remove(self, thread_id: str, *, keep_facts: bool) -> None:
        """With `keep_facts`, its name and hash stay for the receipts."""
        if (document := self.of(thread_id)) is None:
            return
        # As the only writer: two threads that let go at once must not each leave it to the other.
        with self._write() as connection:
            change = update(documents).values(is_kept=False) if keep_facts else delete(documents)
            connection.execute(change.where(documents.c.thread_id == thread_id))
            keepers = select(documents).filter_by(sha256=document.sha256, is_kept=True)
            connection.execute(
                delete(files).where(files.c.sha256 == document.sha256, ~keepers.exists())
            )
