import io

import pytest
from docx import Document
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from signoff import InvalidInput
from signoff.documents import read_document

CV = "Analyst at Société Acme\n2019 to 2022"


def saved(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def pdf(words, password=None):
    writer = PdfWriter()
    page = writer.add_blank_page(300, 300)
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
    fonts = DictionaryObject({NameObject("/F"): font})
    page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
    content = DecodedStreamObject()
    content.set_data(f"BT /F 12 Tf 20 200 Td ({words}) Tj ET".encode())
    page.replace_contents(content)
    if password:
        writer.encrypt(password)
    return saved(writer.write)


@pytest.mark.parametrize(
    "content", [CV.encode(), CV.encode("utf-8-sig"), CV.replace("\n", "\r\n").encode() + b"\r\n"]
)
def test_text_reads_the_same_however_it_was_saved(content):
    assert read_document("CV.TXT", content) == CV


def test_a_pdf_gives_its_text():
    assert read_document("cv.pdf", pdf("Analyst at Acme")) == "Analyst at Acme"


def test_a_word_file_gives_its_paragraphs_and_tables_in_order():
    document = Document()
    document.add_paragraph("Experience")
    when, what = document.add_table(1, 2).rows[0].cells
    when.text, what.text = "2019 to 2022", "Analyst at Acme"
    document.add_paragraph("Languages")
    expected = "Experience\n2019 to 2022 | Analyst at Acme\nLanguages"
    assert read_document("cv.docx", saved(document.save)) == expected


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("cv.txt", CV.encode("cp1252"), "save it again with the encoding UTF-8"),
        ("cv.txt", "Analyst".encode("utf-16-le"), "save it again with the encoding UTF-8"),
        ("cv.txt", b"x" * 200_001, "200,000 characters"),
        ("cv.pdf", b"x" * 10_000_001, "10 MB"),
        ("cv.pdf", pdf(""), "If it is a scan"),
        ("cv.pdf", pdf("Analyst", password="secret"), "needs a password"),
        ("cv.pdf", b"%PDF-1.7 and no more", "damaged"),
        ("cv.docx", b"plain words", "damaged"),
        ("cv.doc", b"old", r"Word \(.docx\)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_names_the_cause(name, content, said):
    with pytest.raises(InvalidInput, match=said):
        read_document(name, content)
