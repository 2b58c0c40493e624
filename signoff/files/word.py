"""The text of a Word file, as it reads with every tracked change accepted.

Text is taken from any element that is not known to hide it. python-docx does the reverse, and so
loses insertions, content controls, fields and text boxes.
"""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from signoff.errors import InvalidInput
from signoff.files.office import Package, attribute, local

MAX_UNPACKED_BYTES = 25_000_000
MAX_ELEMENTS = 500_000
_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Removed text, a paragraph's settings (which hold tab stops), and pronunciation guides.
_NOT_TEXT = {"del", "moveFrom", "pPr", "rt"}


def read_word(name: str, content: bytes) -> Iterator[str]:
    """Headers, the body, notes and footers."""
    package = Package(name, content, MAX_UNPACKED_BYTES, MAX_ELEMENTS)
    document, related = package.tree(package.main), package.related(package.main)
    if local(document.tag) != "document":
        raise ValueError("not a Word document")
    if document.find(".//{*}altChunk") is not None:
        raise InvalidInput(f"{name} has another file merged into it: save it again in Word.")
    parts = dict(related.values())
    even = "settings" in parts and _on(package.tree(parts["settings"]), "{*}evenAndOddHeaders")

    def margins(kind: str) -> Iterator[str]:
        paths = dict.fromkeys(related[id][1] for id in _shown(document, kind, even))
        texts = (_text(package.tree(path)).strip() for path in paths)
        return filter(None, dict.fromkeys(texts))

    yield from margins("header")
    yield _text(document).strip()
    for kind in ("footnotes", "endnotes"):
        for note in package.tree(parts[kind]) if kind in parts else ():
            if text := _text(note).strip():
                yield text
    yield from margins("footer")


def _shown(document: Element, kind: str, even: bool) -> Iterator[str]:
    """The ids of headers or footers. Word also keeps those that have been switched off."""
    for section in document.iterfind(".//{*}sectPr"):
        used = {"first": _on(section, "{*}titlePg"), "even": even}
        for reference in section.iterfind(f"{{*}}{kind}Reference"):
            if used.get(attribute(reference, "type") or "", True):
                yield attribute(reference, "id") or ""


def _on(element: Element, path: str) -> bool:
    setting = element.find(path)
    return setting is not None and attribute(setting, "val") not in ("0", "false", "off")


def _text(element: Element) -> str:
    name = local(element.tag)
    if name == "t":
        return element.text or ""
    if not len(element):
        return "\n" if name == "p" else _SIGNS.get(name, "")
    if name in _NOT_TEXT or (name == "r" and _on(element, "{*}rPr/{*}vanish")):
        return ""
    if name == "AlternateContent":  # The same thing several times, for versions of Word.
        return next(filter(None, map(_text, element)), "")
    if name == "tr":  # Many CVs are laid out as a table.
        return " | ".join(filter(None, (_text(cell).strip() for cell in _cells(element)))) + "\n"
    text = "".join(map(_text, element))
    if name == "p":
        return text if _on(element, "{*}pPr/{*}rPr/{*}del") else text + "\n"
    return "\n" + text if name == "txbxContent" else text


def _cells(element: Element) -> Iterator[Element]:
    """A row's cells, also those inside a content control."""
    for child in element:
        yield from [child] if local(child.tag) == "tc" else _cells(child)
