"""Word, Excel and PDF files with contents that the libraries which write them do not offer."""

import io
import zipfile

from docx import Document
from docx.oxml.ns import nsdecls
from openpyxl import Workbook
from PIL import Image
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject, RectangleObject

SHEET = "xl/worksheets/sheet1.xml"
_EXCEL = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
_COMPATIBILITY = 'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
_LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def saved(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def with_parts(content, parts):
    with zipfile.ZipFile(io.BytesIO(content)) as old:
        parts = {name: old.read(name) for name in old.namelist()} | parts
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new:
        for name, data in parts.items():
            new.writestr(name, data)
    return buffer.getvalue()


def _with_linked(content, main, kind, xml):
    folder, file = main.split("/")
    listing = f"{folder}/_rels/{file}.rels"
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        links = archive.read(listing).decode()
    link = f'<Relationship Id="added" Type="{_LINKS}/{kind}" Target="{kind}.xml"/>'
    return with_parts(
        content, {listing: links.replace("</Rel", f"{link}</Rel"), f"{folder}/{kind}.xml": xml}
    )


def word(body, footnotes="", start=""):
    spaces = f"{nsdecls('w')} {_COMPATIBILITY}"
    xml = f"{start}<w:document {spaces}><w:body>{body}</w:body></w:document>"
    content = with_parts(saved(Document().save), {"word/document.xml": xml})
    notes = f"<w:footnotes {spaces}>{footnotes}</w:footnotes>"
    return _with_linked(content, "word/document.xml", "footnotes", notes)


def excel(**sheets):
    book = Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return saved(book.save)


def raw_excel(rows, *strings):
    """The header "text" above `rows`, whose cells may refer to `strings` by their position."""
    header = '<row><c t="inlineStr"><is><t>text</t></is></c></row>'
    sheet = f"<worksheet {_EXCEL}><sheetData>{header}{rows}</sheetData></worksheet>"
    shared = f"<sst {_EXCEL}>{''.join(f'<si>{each}</si>' for each in strings)}</sst>"
    content = with_parts(saved(Workbook().save), {SHEET: sheet})
    return _with_linked(content, "xl/workbook.xml", "sharedStrings", shared)


def image(format="PNG", size=(60, 40), colour="white", mode="RGB", **options):
    return saved(lambda file: Image.new(mode, size, colour).save(file, format, **options))


def pdf(drawn, password=None, pages=1, rotated=0, cropped=None):
    """`drawn` is a page's instructions, which can use the font /F."""
    writer = PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Courier"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
    fonts = DictionaryObject({NameObject("/F"): font})
    content = DecodedStreamObject()
    content.set_data(drawn.encode())
    page = writer.add_blank_page(300, 800).rotate(rotated)
    page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
    if cropped:
        page.cropbox = RectangleObject(cropped)
    page.replace_contents(content.flate_encode())
    for _ in range(pages - 1):
        writer.add_page(page)
    if password:
        writer.encrypt(password)
    return saved(writer.write)


def joined(*pdfs):
    writer = PdfWriter()
    for content in pdfs:
        writer.append(io.BytesIO(content))
    return saved(writer.write)
