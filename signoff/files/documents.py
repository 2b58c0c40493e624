"""A file that a person brings: plain text, Word, PDF or an image."""

import codecs
import hashlib
import os
import re
from pathlib import Path
from typing import NamedTuple

import webencodings

from signoff.domain.documents import Attachment, Document, Page, text_of
from signoff.domain.limits import MAX_TEXT
from signoff.errors import InvalidInput
from signoff.files import pdf
from signoff.files.office import damage_as
from signoff.files.word import read_word

KEPT_SUFFIXES = ("pdf", "png", "jpg", "jpeg", "webp")
SUFFIXES = ("txt", "md", "docx", *KEPT_SUFFIXES)
MAX_FILE_BYTES = 10_000_000
_LONGEST_STEM = 60  # In any script, that is within the 255 bytes of a file's name.
_DEVICES = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?![^.])", re.IGNORECASE)


class WrongEncoding(InvalidInput):
    """A page or a command that can be given an encoding adds how to give it."""


class Brought(NamedTuple):
    """A file that has been read."""

    text: str
    attachment: Attachment | None = None
    """Of a PDF or an image. Of other files, only the text is kept."""


Source = str | os.PathLike[str] | tuple[str, bytes] | Brought
"""A path, a name with a content, or what `read` made of those."""


def read_source(source: Source) -> Brought:
    match source:
        case Brought():
            return source
        case str() | os.PathLike():
            return read(Path(source).name, read_bytes(Path(source)))
        case (str(name), bytes(content)):
            return read(name, content)
    raise InvalidInput("The document must be a path, or a pair of a file's name and its bytes.")


def read(name: str, content: bytes, encoding: str | None = None) -> Brought:
    suffix, attachment = suffix_of(name), None
    if suffix not in SUFFIXES:
        raise InvalidInput(
            f"{name} is not a text, PDF, Word (.docx), PNG, JPEG or WebP file: save it as one."
        )
    check_size(name, content)
    if suffix in KEPT_SUFFIXES:
        attachment = _attachment(name, content)
        text = text_of(attachment.pages)
    elif suffix == "docx":
        with damage_as(f"{name} is damaged, has a password, or is not really a .docx file."):
            text = "\n".join(read_word(name, content))
    else:
        text = decode(name, content, encoding)
    # The reading of a PDF stops past the limit, also if all before was blank.
    if max(len(text), sum(len(p.text) for p in attachment.pages) if attachment else 0) > MAX_TEXT:
        raise InvalidInput(f"{name} has more than the limit of {MAX_TEXT:,} characters.")
    if not (text := text.strip()):
        raise InvalidInput(f"{name} holds no text. If it is a scan, save it as a PDF or an image.")
    return Brought(text, attachment)


def _attachment(name: str, content: bytes) -> Attachment:
    try:
        found = pdf.read(content, is_pdf=suffix_of(name) == "pdf", enough=MAX_TEXT)
    except pdf.Unreadable as error:
        raise InvalidInput(f"{name} {error}.") from None
    document = Document(
        name=_safe_name(name, found["media_type"].partition("/")[2]),
        media_type=found["media_type"],
        size=len(content),
        sha256=hashlib.sha256(content).hexdigest(),
    )
    return Attachment(document, content, [Page(*page) for page in found["pages"]])


def _safe_name(name: str, kind: str) -> str:
    """With no folder and nothing unseen, and ending in what the file really is."""
    stem, _, suffix = re.split(r"[/\\]", name)[-1].rpartition(".")
    stem = "".join(c if c.isprintable() and c not in '<>:"|?*' else "_" for c in stem)
    stem = stem[:_LONGEST_STEM].strip(" .-") or "document"
    suffix = suffix.lower() if suffix.lower().replace("jpg", "jpeg") == kind else kind
    return f"{'_' if _DEVICES.match(stem) else ''}{stem}.{suffix}"


def read_bytes(path: Path) -> bytes:
    """No more of the file than it takes to tell that it is past the limit."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError:
        raise InvalidInput("A file's path must not contain a NUL character.") from None


def suffix_of(name: str) -> str:
    return Path(name).suffix.lower().removeprefix(".")


def check_size(name: str, content: bytes) -> None:
    if len(content) > MAX_FILE_BYTES:
        raise InvalidInput(f"{name} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB.")


def decode(name: str, content: bytes, encoding: str | None = None) -> str:
    """A byte-order mark says more than `encoding`, which may be meant for another file."""
    try:
        "".encode(encoding or "utf-8")  # Unlike the lookup, this refuses codecs such as zlib.
        codec = codecs.lookup(encoding or "utf-8")
    except (LookupError, ValueError):
        raise InvalidInput(f"There is no encoding named {encoding!r}.") from None
    try:
        if codec.name.startswith("utf-32"):  # Its mark begins like that of UTF-16.
            text = content.decode(codec.name)
        else:
            fallback = webencodings.Encoding(codec.name, codec)
            text, _ = webencodings.decode(content, fallback, errors="strict")
    except UnicodeError:
        text = "\0"
    # UTF-16 without its mark passes for UTF-8 that is up to half NULs.
    if text.count("\0") * 10 > len(text):
        where = ' ("CSV UTF-8" in Excel)' if suffix_of(name) in ("csv", "tsv") else ""
        raise WrongEncoding(
            f"{name} is not {encoding or 'UTF-8'} text: save it again with the encoding "
            f"UTF-8{where}."
        )
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if (at := text.find("\0")) >= 0:
        line = text.count("\n", 0, at) + 1
        raise InvalidInput(
            f"{name} has a NUL character in line {line}: remove it, or save the file as UTF-8."
        )
    return text
