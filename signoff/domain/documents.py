"""A PDF or an image that is kept with its thread."""

from dataclasses import dataclass, field
from typing import NamedTuple

NO_TEXT = "(A scanned document, with no text.)"
"""The message that a graph gets for a scan or an image."""


@dataclass(frozen=True, kw_only=True)
class Document:
    name: str
    """Safe to save a file under."""
    media_type: str
    size: int
    sha256: str
    is_kept: bool = True
    """After `prune`, only these facts are left."""


class Page(NamedTuple):
    text: str
    width: float
    height: float
    """As it is shown: turned and cropped."""


@dataclass(frozen=True)
class Attachment:
    """A document on its way into the database."""

    document: Document
    content: bytes = field(repr=False)
    pages: list[Page] = field(repr=False)


def text_of(pages: list[Page]) -> str:
    return "\n".join(page.text for page in pages).strip() or NO_TEXT


def page_starts(pages: list[Page]) -> list[int]:
    """Where each page begins in `text_of`. Blank space at the start makes the first negative."""
    joined = "\n".join(page.text for page in pages)
    starts = [len(joined.lstrip()) - len(joined)]
    for page in pages[:-1]:
        starts.append(starts[-1] + len(page.text) + 1)
    return starts
