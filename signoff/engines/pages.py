"""A stored document's content and pictures, for the pages and for a model that reads a scan."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from signoff.domain.documents import Document, Page
from signoff.errors import NotFound
from signoff.files.pictures import PICTURES, Picture
from signoff.kit import scans
from signoff.storage.documents import Documents

GONE = "This thread has no document, or it has been removed."


def kept(documents: Documents, thread_id: str) -> Document:
    document = documents.of(thread_id)
    if document is None or not document.is_kept:
        raise NotFound(GONE)
    return document


def content(documents: Documents, document: Document) -> bytes:
    if (found := documents.content(document.sha256)) is None:
        raise NotFound(GONE)
    return found


def pages(documents: Documents, document: Document) -> list[Page]:
    if (found := documents.pages(document.sha256)) is None:
        raise NotFound(GONE)
    return found


def picture(documents: Documents, document: Document, index: int) -> Picture:
    known = pages(documents, document)
    if not 0 <= index < len(known):
        raise NotFound(f"{document.name} has no page {index + 1}.")
    return PICTURES.get(
        document.sha256,
        partial(content, documents, document),
        is_pdf=document.media_type == "application/pdf",
        index=index,
        text=known[index].text,
    )


@contextmanager
def offered_to_model(documents: Documents, thread_id: str) -> Iterator[None]:
    """Around a run. Nothing is read or drawn unless the kit asks for it."""

    def urls() -> list[str]:
        document = documents.of(thread_id)
        count = len(pages(documents, document)) if document and document.is_kept else 0
        if document is None or count > scans.MAX_PAGES:
            return []
        return [picture(documents, document, index).url for index in range(count)]

    before = scans.scanned_pages.set(urls)
    try:
        yield
    finally:
        scans.scanned_pages.reset(before)
