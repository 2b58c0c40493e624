"""The XML parts of a Word or Excel file, within limits: a small archive can unpack to anything."""

import io
import posixpath
import zipfile
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import cast
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from signoff.errors import InvalidInput

_CHUNK_BYTES = 4096
# Millions of attributes or of nested tags cost gigabytes before any element ends.
_LARGEST_CHUNK_BYTES = 2**21
_MAX_NAMES = 2000  # Of tags and attributes, in a sample of the elements. The parser keeps each.


@lru_cache(maxsize=1000)
def local(name: str) -> str:
    """Without its namespace, which differs in files that were saved as Strict Open XML."""
    return name.rpartition("}")[2]


def attribute(element: Element, name: str) -> str | None:
    return next((value for key, value in element.items() if local(key) == name), None)


@contextmanager
def damage_as(refusal: str) -> Iterator[None]:
    """A damaged archive or part raises errors of many kinds. Each becomes this sentence."""
    try:
        yield
    except InvalidInput:
        raise
    except Exception:
        raise InvalidInput(refusal) from None


class Package:
    """Only the parts that are read count towards the limits, so pictures cost nothing."""

    def __init__(self, name: str, content: bytes, max_bytes: int, max_elements: int) -> None:
        self._name = name
        self._archive = zipfile.ZipFile(io.BytesIO(content))
        self._members = {
            member.filename.lower().replace("\\", "/"): member
            for member in self._archive.infolist()
        }
        self._max_bytes, self._max_elements = max_bytes, max_elements
        self._bytes = self._elements = 0
        self.main = next(
            part for kind, part in self.related("").values() if kind == "officeDocument"
        )

    def related(self, part: str) -> dict[str, tuple[str, str]]:
        """By their ids, the kind and the path of the parts that `part` refers to."""
        folder, file = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{file}.rels")
        if listing.lower() not in self._members:
            return {}
        return {
            link.attrib["Id"]: (
                posixpath.basename(link.attrib["Type"]),
                posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/"),
            )
            for link in self.tree(listing)
        }

    def tree(self, part: str) -> Element:
        return deque(filter(None, self._batches(part)), maxlen=1)[0][-1]  # The root ends last.

    def stream(self, part: str) -> Iterator[tuple[str, Element]]:
        """Each element as it ends, with its name. It is emptied afterwards, to save memory."""
        for batch in self._batches(part):
            for element in batch:
                yield local(element.tag), element
                element.clear()

    def count(self, elements: int) -> None:
        """Towards the limit. What is slow to process counts as several elements."""
        self._elements += elements
        if self._elements > self._max_elements:
            raise InvalidInput(
                f"{self._name} has too many cells, paragraphs or formats (the limit is "
                f"{self._max_elements:,} XML elements): split it, or copy its text to a new file."
            )

    def _batches(self, part: str) -> Iterator[list[Element]]:
        data = self._unpack(part)
        parser: ElementTree.XMLPullParser[Element] = ElementTree.XMLPullParser()
        start, size = 0, _CHUNK_BYTES
        names: set[str] = set()
        while size <= _LARGEST_CHUNK_BYTES:
            if chunk := data[start : start + size]:
                parser.feed(chunk)
            else:
                parser.close()
            # A tag that spans chunks is scanned anew with each, so they grow until it ends.
            ended = cast(list[Element], [event[-1] for event in parser.read_events()])
            start, size = start + size, _CHUNK_BYTES if ended else 2 * size
            names.update(*([element.tag, *element.keys()] for element in ended[::16]))
            if len(names) > _MAX_NAMES:
                raise ElementTree.ParseError(f"{part} has more names than Office knows")
            yield ended
            if not chunk:
                return
        raise InvalidInput(
            f"{self._name} has 4 MB of XML in one piece: copy its text to a new file."
        )

    def _unpack(self, part: str) -> bytes:
        member = self._members.get(part.lower()) or self._members[unquote(part).lower()]
        self._bytes += member.file_size
        if self._bytes > self._max_bytes:
            raise InvalidInput(
                f"{self._name} unpacks to more than the limit of "
                f"{self._max_bytes // 10**6} MB: split it."
            )
        # Office uses no other method, and zipfile unpacks the others without a bound.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile(f"{part} is compressed by an unusual method")
        with self._archive.open(member) as file:
            data = file.read(member.file_size)
        if b"<!DOCTYPE" in data.replace(b"\0", b""):  # Its entities would escape both limits.
            raise ElementTree.ParseError(f"{part} declares a document type")
        self.count(data.count(b"<") - data.count(b"</"))
        return data
