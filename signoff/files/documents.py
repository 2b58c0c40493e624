"""The text of a file that a person brings: plain text, PDF or Word."""

import codecs
from pathlib import Path

import webencodings

from signoff.domain.limits import MAX_TEXT
from signoff.errors import InvalidInput
from signoff.files import pdf
from signoff.files.office import damage_as
from signoff.files.word import read_word

SUFFIXES = ("txt", "md", "pdf", "docx")
MAX_FILE_BYTES = 10_000_000


class WrongEncoding(InvalidInput):
    """A page or a command that can be given an encoding adds how to give it."""


def read_document(name: str, content: bytes, encoding: str | None = None) -> str:
    suffix = suffix_of(name)
    if suffix not in SUFFIXES:
        raise InvalidInput(f"{name} is not a text, PDF or Word (.docx) file: save it as one.")
    check_size(name, content)
    if suffix == "pdf":
        try:
            text = "\n".join(pdf.read_pdf(content, MAX_TEXT))
        except pdf.Unreadable as error:
            raise InvalidInput(f"{name} {error}.") from None
    elif suffix == "docx":
        with damage_as(f"{name} is damaged, has a password, or is not really a .docx file."):
            text = "\n".join(read_word(name, content))
    else:
        text = decode(name, content, encoding)
    if len(text) > MAX_TEXT:
        raise InvalidInput(f"{name} has more than the limit of {MAX_TEXT:,} characters.")
    if not (text := text.strip()):
        raise InvalidInput(f"{name} holds no text. If it is a scan, paste its text instead.")
    return text


def read_bytes(path: Path) -> bytes:
    """No more of the file than it takes to tell that it is past the limit."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from None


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
