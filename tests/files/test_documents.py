from concurrent.futures import ThreadPoolExecutor

import pytest
from docx import Document

from signoff import InvalidInput
from signoff.files.documents import read
from tests.support.raw_files import excel, pdf, saved, with_parts, word

CV = "Analyst at Société Acme\n2019 to 2022"


def read_document(*file):
    return read(*file).text


def line(words):
    return f"BT /F 10 Tf 20 700 Td ({words}) Tj ET\n"


def run(words):
    return f'<w:r><w:t xml:space="preserve">{words}</w:t></w:r>'


def paragraph(*inside):
    return f"<w:p>{''.join(inside)}</w:p>"


def control(inside):
    return f"<w:sdt><w:sdtPr/><w:sdtContent>{inside}</w:sdtContent></w:sdt>"


def cell(words):
    return f"<w:tc>{paragraph(run(words))}</w:tc>"


@pytest.mark.parametrize(
    "content",
    [
        CV.encode(),
        CV.encode("utf-8-sig"),
        CV.replace("\n", "\r\n").encode() + b"\r\n",
        CV.encode("utf-16"),
        f"\ufeff{CV}".encode("utf-16-be"),
    ],
)
def test_text_reads_the_same_however_it_was_saved(content):
    assert read_document("CV.TXT", content) == CV


@pytest.mark.parametrize(
    ("saved_as", "named"), [("cp850", "cp850"), ("utf-32", "utf-32"), ("utf-8-sig", "cp1252")]
)
def test_a_named_encoding_is_used_unless_the_file_has_a_mark(saved_as, named):
    assert read_document("cv.txt", CV.encode(saved_as), named) == CV


@pytest.mark.parametrize("named", ["western", "zlib"])
def test_a_name_that_is_no_encoding_is_refused(named):
    with pytest.raises(InvalidInput, match="no encoding named"):
        read_document("cv.txt", b"Analyst", named)


def test_a_pdf_keeps_spaces_that_are_only_gaps_and_hyphens_that_end_a_line():
    drawn = "BT /F 10 Tf 20 700 Td [(Head) -170 (of) -170 (front-)] TJ 0 -12 Td (end) Tj ET"
    assert read_document("cv.pdf", pdf(drawn)) == "Head of front-\nend"


def test_a_date_whose_letters_are_set_wide_apart_is_closed_up():
    drawn = line("M a y 2 0 1 7 - J u n 2 0 1 9 row 2 0 1 7")
    assert read_document("cv.pdf", pdf(drawn)) == "May 2017 - Jun 2019 row 2 0 1 7"


def test_a_page_that_is_turned_loses_no_text():
    assert read_document("cv.pdf", pdf(line("Analyst"), rotated=90)) == "Analyst"


def test_pdfs_can_be_read_by_several_threads_at_once():
    jobs = ["Analyst", "Baker", "Clerk"]
    with ThreadPoolExecutor(len(jobs)) as pool:
        assert list(pool.map(lambda job: read_document("a.pdf", pdf(line(job))), jobs)) == jobs


BOX = f"<w:txbxContent>{paragraph(run('Boxed'))}</w:txbxContent>"
WORD = {
    "tracked changes": (
        paragraph(
            run("Do "),
            f"<w:ins>{run('NOT ')}</w:ins>",
            "<w:del><w:r><w:tab/><w:delText>please </w:delText></w:r></w:del>",
            f"<w:moveFrom>{run('yet ')}</w:moveFrom>",
            run("pay"),
            f"<w:moveTo>{run(' yet')}</w:moveTo>",
        ),
        "Do NOT pay yet",
    ),
    "joined paragraphs": (
        paragraph("<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>", run("Do ")) + paragraph(run("not")),
        "Do not",
    ),
    "content controls": (control(paragraph(run("At "), control(run("Acme")))), "At Acme"),
    "equal cells": (
        f"<w:tbl>{control(f'<w:tr>{cell(2020)}{control(cell(2020) + cell(7))}</w:tr>')}</w:tbl>",
        "2020 | 2020 | 7",
    ),
    "fields": (
        paragraph(
            "<w:r><w:instrText>DATE</w:instrText></w:r>",
            f"<w:fldSimple>{run('May ')}</w:fldSimple><w:smartTag>{run('2020')}</w:smartTag>",
        ),
        "May 2020",
    ),
    "text box": (
        paragraph(
            run("Beside"),
            f"<w:r><mc:AlternateContent><mc:Choice>{BOX}</mc:Choice>",
            f"<mc:Fallback>{BOX}</mc:Fallback></mc:AlternateContent></w:r>",
        ),
        "Beside\nBoxed",
    ),
    "tabs and hidden text": (
        paragraph(
            run("A"),
            "<w:r><w:rPr><w:vanish/></w:rPr><w:t>hidden</w:t></w:r>",
            '<w:r><w:rPr><w:vanish w:val="0"/></w:rPr><w:tab/><w:t>B</w:t></w:r>',
        )
        + paragraph("<w:pPr><w:tabs><w:tab/></w:tabs></w:pPr>", run("C")),
        "A\tB\nC",
    ),
}


@pytest.mark.parametrize("kind", WORD)
def test_a_word_file_reads_as_word_shows_it(kind):
    body, expected = WORD[kind]
    assert read_document("cv.docx", word(body)) == expected


def test_footnotes_follow_the_body():
    notes = f"<w:footnote>{paragraph(run('Unless late'))}</w:footnote>"
    assert read_document("a.docx", word(paragraph(run("Pay")), notes)) == "Pay\nUnless late"


def test_headers_and_footers_are_read_once_and_only_if_they_are_shown():
    document = Document()
    document.add_paragraph("Experience")
    (section,) = document.sections
    section.header.paragraphs[0].text = "Kim Doe"
    section.first_page_header.paragraphs[0].text = "Draft"
    section.even_page_header.paragraphs[0].text = "Kim Doe"
    section.even_page_footer.paragraphs[0].text = "Overleaf"
    assert read_document("cv.docx", saved(document.save)) == "Kim Doe\nExperience"
    section.different_first_page_header_footer = True
    document.settings.odd_and_even_pages_header_footer = True
    assert read_document("cv.docx", saved(document.save)) == "Kim Doe\nDraft\nExperience\nOverleaf"


def test_a_merged_cell_is_read_once():
    document = Document()
    first, second, third = document.add_table(1, 3).rows[0].cells
    first.merge(second).text, third.text = "Analyst", "2020"
    assert read_document("cv.docx", saved(document.save)) == "Analyst | 2020"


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
        ("cv.docx", word(""), "If it is a scan"),
        ("cv.pdf", pdf(line("Analyst"), password="secret"), "needs a password"),
        ("cv.pdf", b"%PDF-1.7 and no more", "damaged"),
        ("cv.docx", b"plain words", "damaged"),
        ("cv.docx", excel(A=[["Analyst"]]), "not really a .docx"),
        ("cv.docx", word("<w:altChunk/>"), "another file merged into it"),
        ("cv.docx", word(paragraph(run("&a;")), start='<!DOCTYPE d [<!ENTITY a "b">]>'), "damaged"),
        ("cv.doc", b"old", r"Word \(.docx\)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_names_the_cause(name, content, said):
    with pytest.raises(InvalidInput, match=said):
        read_document(name, content)


OVERSIZED = {
    "unpacks.docx": (lambda: word(" " * 25_000_000), "unpacks to more than the limit of 25 MB"),
    "paragraphs.docx": (lambda: word("<w:p/>" * 500_000), "500,000 XML elements"),
    "pages.pdf": (lambda: pdf(line("Analyst"), pages=201), "200 pages"),
    "drawings.pdf": (
        lambda: pdf(line("Analyst") + "0 0 m 9 9 l S " * 3_000_000),
        "too much time or memory",
    ),
}


@pytest.mark.parametrize("name", OVERSIZED)
def test_a_small_file_that_takes_much_work_is_refused(name):
    make, said = OVERSIZED[name]
    content = make()
    assert len(content) < 500_000
    with pytest.raises(InvalidInput, match=said):
        read_document(name, content)


def test_parts_that_are_not_read_do_not_count_towards_the_limits():
    content = with_parts(word(paragraph(run("Kim"))), {"word/media/a.svg": "<g/>" * 600_000})
    assert read_document("cv.docx", content) == "Kim"
