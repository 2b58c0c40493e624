"""The text of a file that a person brings: plain text, PDF or Word."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from signoff.errors import InvalidInput
from signoff.limits import MAX_TEXT

SUFFIXES = ("txt", "md", "pdf", "docx")
MAX_FILE_BYTES = 10_000_000
MAX_UNPACKED_BYTES = 200_000_000
MAX_PAGES = 200


def read_document(name: str, content: bytes, encoding: str | None = None) -> str:
    suffix = suffix_of(name)
    if suffix not in SUFFIXES:
        raise InvalidInput(f"{name} is not a text, PDF or Word (.docx) file: save it as one.")
    check_size(name, content)
    if suffix in ("txt", "md"):
        parts: Iterator[str] = iter([decode(name, content, encoding)])
    else:
        parts = _pdf(name, content) if suffix == "pdf" else _word(name, content)
    lines, length = [], 0
    try:
        for part in parts:
            lines.append(part)
            if (length := length + len(part)) > MAX_TEXT:
                raise InvalidInput(f"{name} has more than the limit of {MAX_TEXT:,} characters.")
    except InvalidInput:
        raise
    except Exception:  # Both libraries raise errors of many kinds for a damaged file.
        raise InvalidInput(f"{name} is damaged, or is not really a .{suffix} file.") from None
    if not (text := "\n".join(lines).strip()):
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


def check_unpacked_size(name: str, content: bytes) -> None:
    """Word and Excel files are archives, and a small one can unpack to anything."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InvalidInput(f"{name} unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB.")


def decode(name: str, content: bytes, encoding: str | None = None) -> str:
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding or "utf-8-sig").read()
    except LookupError:
        raise InvalidInput(f"There is no encoding named {encoding!r}.") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:  # UTF-16 without its mark passes for UTF-8 that is half NULs.
        raise InvalidInput(
            f"{name} is not {encoding or 'UTF-8'} text: save it again with the encoding UTF-8 "
            '("CSV UTF-8" in Excel), or name its own, as in --encoding cp1252.'
        )
    return text


def _pdf(name: str, content: bytes) -> Iterator[str]:
    from pypdf import PdfReader

    reader = PdfReader(io.BytesIO(content))
    if reader.is_encrypted and not reader.decrypt(""):
        raise InvalidInput(f"{name} needs a password: save a copy without one.")
    if len(reader.pages) > MAX_PAGES:
        raise InvalidInput(f"{name} has more than the limit of {MAX_PAGES} pages.")
    for page in reader.pages:
        yield page.extract_text()


def _word(name: str, content: bytes) -> Iterator[str]:
    from docx import Document

    check_unpacked_size(name, content)
    yield from _blocks(Document(io.BytesIO(content)))


def _blocks(container: Any) -> Iterator[str]:
    """Paragraphs and table rows in their order: many CVs are laid out as a table."""
    for block in container.iter_inner_content():
        if not hasattr(block, "rows"):
            yield block.text
            continue
        for row in block.rows:
            # A merged cell is listed once for each column that it spans.
            cells = dict.fromkeys("\n".join(_blocks(cell)).strip() for cell in row.cells)
            yield " | ".join(filter(None, cells))
