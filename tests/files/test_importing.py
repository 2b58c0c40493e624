import csv
import json
import os
import subprocess
import sys
import time
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from signoff import Desk, InvalidInput
from signoff.catalog.catalog import Catalog
from signoff.cli import app
from signoff.config.paths import SITE
from signoff.desk.importing import Options, read_batch
from signoff.files.sheets import read_sheet
from tests.support import flows
from tests.support.raw_files import excel, raw_excel

PLANS = [("Learning Rust, slowly; on Udemy", "Zoë"), ('A "Go" course\non Coursera', "kim")]
CLEAN = 'text,owner\n"Learning Rust, slowly; on Udemy",Zoë\n"A ""Go"" course\non Coursera",kim\n'
SHARED = '<c t="s"><v>0</v></c>'


def read(content, name="plans.csv", **options):
    content = content.encode() if isinstance(content, str) else content
    workflow = Catalog(None)["upsert_trail"].describe()
    return read_batch(workflow, name, content, Options(**options))


def inputs(*file, **options):
    return [row.input for row in read(*file, **options).rows]


SAVED = {
    "mark.csv": CLEAN.encode("utf-8-sig"),
    "unicode.tsv": CLEAN.replace("text,", "text\t").replace('",', '"\t').encode("utf-16"),
    "windows.csv": CLEAN.replace("\n", "\r\n"),
    "semicolons.csv": CLEAN.replace("text,", "text;").replace('",', '";'),
    "tabs.tsv": CLEAN.replace("text,", "text\t").replace('",', '"\t'),
    "titled.csv": "Plans; the text of each,\n\n" + CLEAN + ",\n\n",
    "names.CSV": CLEAN.replace("text,owner", '" Text ", OWNER'),
    "book.xlsx": excel(
        Plans=[["Our plans"], [], [None, "Text", "Owner"], *([None, *p] for p in PLANS)]
    ),
    "lines.jsonl": "".join(json.dumps({"Text": t, "owner": o}) + "\n\n" for t, o in PLANS),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_gives_the_same_threads_as_a_clean_one(name):
    options = {"column": "text", "owner_column": "owner"}
    batch = read(SAVED[name], name, **options)
    assert ([(row.input, row.owner) for row in batch.rows], batch.faults) == (PLANS, [])
    assert [r.thread_id for r in batch.rows] == [r.thread_id for r in read(CLEAN, **options).rows]


def test_a_single_column_keeps_its_commas_and_equal_rows_are_two_threads():
    first, second = read("Text\nRust, on Udemy\nRust, on Udemy\n").rows
    assert (first.input, second.input) == ("Rust, on Udemy", "Rust, on Udemy")
    assert first.thread_id != second.thread_id


def test_a_named_column_is_taken_below_a_row_like_its_header():
    assert inputs("Plans,2027\ntext,owner\nRust,kim", column="text") == ["Rust"]


def test_a_null_is_called_empty():
    assert read('{"text": null}', "a.jsonl").faults == ["a.jsonl, row 1: The text is empty."]


def test_another_encoding_can_be_named():
    batch = read(CLEAN.encode("cp1252"), encoding="cp1252", owner_column="owner")
    assert batch.rows[0].owner == "Zoë"


def test_bad_rows_are_reported_by_number_and_the_rest_are_taken():
    rows = ["text,owner", "one,kim", ",kim", "", "three,", "a,b,c", '"open,kim', "two,kim"]
    batch = read("\n".join([*rows, "x" * 200_001 + ",kim"]), owner_column="owner")
    assert [row.input for row in batch.rows] == ["one", "two"]
    assert batch.faults == [
        "plans.csv, row 3: The text is empty.",
        "plans.csv, row 5: The owner is empty.",
        "plans.csv, row 6: It has more cells than the header: put its text in quotes.",
        "plans.csv, row 7: A quotation mark is out of place, or never closed.",
        "plans.csv, row 9: The text has 200,001 characters, and the limit is 200,000.",
    ]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.csv", CLEAN.encode("cp1252"), r"CSV UTF-8. in Excel\)\.$"),
        ("a.csv", "plan,who\nRust,kim\n", "no column named 'text'.*plan, who"),
        ("a.csv", "text,Text\na,b\n", "'text' and 'Text'"),
        ("a.csv", "text\n", "has no rows"),
        ("a.xlsx", b"", "is empty"),
        ("a.csv", "text\nLearning Go\nLearning Zig\0\n", "NUL character in line 3"),
        ("a.csv", CLEAN.encode("utf-16-le"), "is not UTF-8 text"),
        ("a.csv", "task,kind\nBuy milk,shop\nAsk Ann,Message\nPay,bank", "'Message' in row 3"),
        ("a.jsonl", '[\n  "Learning Go",\n  "Learning Zig"\n]', "one JSON value"),
        ("a.jsonl", '[{"text": "Learning Go"}]', "one JSON value"),
        ("a.csv", "text\n" + "a\n" * 100_001, "limit of 100,000 rows"),
        ("a.xlsx", excel(A=[["text"], ["a"]], B=[["text"], ["b"]]), "sheets A and B"),
        ("a.csv", "text,b\n" + "a," * 20_000, "16,384 columns in row 2"),
        ("a.xlsx", raw_excel(f"<row>{'<c/>' * 20_000}</row>"), "16,384 columns"),
        ("a.xlsx", raw_excel("<row/>" * 1_100_000), "1,100,000 XML elements"),
        (
            "a.xlsx",
            raw_excel(f"<row>{SHARED * 60}</row>", f"<t>{'x' * 10**6}</t>"),
            "50,000,000 characters",
        ),
        (
            "a.xlsx",
            raw_excel("<section>" * 550_000 + "</section>" * 550_000),
            "4 MB of XML in one piece",
        ),
        ("a.xlsx", raw_excel("".join(f"<a{n}/>" for n in range(60_000))), "damaged"),
        ("a.xlsx", raw_excel("<row><c><v>1</v></c></row><row>"), "damaged"),
        ("a.xlsx", CLEAN, "not an .xlsx"),
        ("a.xls", CLEAN, "no kind that can be imported"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_file_that_is_ambiguous_or_unreadable_names_the_cause(name, content, said):
    with pytest.raises(InvalidInput, match=said):
        read(content, name)


@pytest.mark.parametrize(
    "table",
    [
        "text;Cost, EUR;who\nRust, slowly;12,5;kim",
        "Cost, EUR, net;text\n12,5;Rust, slowly",
        'text,a;b;c\n"Rust, slowly",d',
        '"Cost\nin EUR";text\n12,5;Rust, slowly',
        "text;;\nRust, slowly;;a note with no heading",
    ],
)
def test_the_delimiter_is_the_one_that_gives_the_column(table):
    assert inputs(table) == ["Rust, slowly"]


@given(st.lists(st.text('a",', min_size=1, max_size=5), max_size=8))
def test_a_stray_quote_costs_its_own_line_and_no_other(lines):
    header = "text" + ",b" * 9 + "\n"  # Wider than any line, so that none looks like a whole row.
    lines = [f"{line}\n" for line in lines]
    expected, position = [], 0
    while position < len(lines):
        reader = csv.reader(lines[position:], strict=True)
        try:
            expected.append([cell.strip() for cell in next(reader) if cell.strip()])
            position += reader.line_num
        except csv.Error:
            expected.append(None)
            position += 1
    sheet = read_sheet("a.csv", "".join([header, *lines]).encode(), ["text"], None, None)
    found = [cells and list(filter(None, cells.values())) for _, cells in sheet.rows]
    assert found == [row for row in expected if row != []]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("table", "rest"),
    [
        ('text\n"Buy milk\nCall Bob\nMonitor 27"', ["Call Bob", 'Monitor 27"']),
        ('text,who\n"Buy milk,kim\nCall Bob,lee\nMonitor 27",kim', ["Call Bob", 'Monitor 27"']),
        ('text,who\n"Buy milk, eggs\nCall Bob,lee\nPipe 3/4",kim', ["Call Bob", 'Pipe 3/4"']),
        ('who;text\nkim;"Buy milk\n\nlee;Laptop 15.6"', ['Laptop 15.6"']),
        ('id, text, who\n1, "Buy milk, kim\n2, Frame 24x36", lee', ['Frame 24x36"']),
        ('text,size\n"Buy milk,1 l\nMonitor,27"', ["Monitor"]),
        ('a,text,b\n"x,y","Buy milk,kim\nz,Monitor 27",lee', ['Monitor 27"']),
        ('text,who\n"Buy milk,kim\nCall Bob,lee\nSay hi",kim', ["Call Bob", 'Say hi"']),
    ],
)
def test_an_unclosed_quote_that_a_later_one_closes_joins_no_rows(table, rest, newline):
    batch = read(f"{table}\n".replace("\n", newline))
    assert [row.input for row in batch.rows] == rest
    assert batch.faults == ["plans.csv, row 2: A quotation mark is out of place, or never closed."]


@pytest.mark.parametrize(
    ("cell", "form"),
    [
        ("Rust, slowly\nuntil week 6", 'text,who\n"{}",kim\n'),
        ("Meet Ann\nin room 27", 'id,text,who\n1,"{}",kim\n'),
        ("Dear Ann,\nplease call, soon\nBob", 'text,who\n"{}",kim\n'),
        ("Learn Go\nin 2027", 'text\n"{}"\n'),
        ("Call Bob\nat 10:30", 'text\n"{}"\n'),
        ("Meet Ann\nin room 27", 'text\r\n"{}"\r\n'),
        ('Buy milk,kim\nMonitor 27"', 'text,who\n"{}",kim\n'),
    ],
)
def test_a_quoted_cell_with_line_breaks_is_one_cell(cell, form):
    assert inputs(form.format(cell.replace('"', '""'))) == [cell]


@pytest.mark.parametrize(
    "cell", ['<c t="d"><v>2027-01-05</v></c>', '<c t="str"><v>a_x000D_b_x000D_c</v></c>']
)
def test_cells_that_are_slow_to_convert_reach_the_limit_sooner(cell, monkeypatch):
    monkeypatch.setattr("signoff.files.excel.MAX_ELEMENTS", 9000)
    assert len(inputs(raw_excel("<row><c><v>1</v></c></row>" * 1000), "a.xlsx")) == 1000
    with pytest.raises(InvalidInput, match="9,000 XML elements"):
        read(raw_excel(f"<row>{cell}</row>" * 1000), "a.xlsx")


def test_rows_that_each_open_a_quote_are_not_read_again_and_again(monkeypatch):
    taken, reader = [], csv.reader
    monkeypatch.setattr(
        csv, "reader", lambda lines, **how: reader((taken.append(1) or x for x in lines), **how)
    )
    batch = read("text,colour\n" + 'Monitor 27","black\n' * 3000)
    assert len(batch.faults) == 3000 <= len(taken) < 5 * 3000


def test_excels_escapes_runs_and_pronunciation_guides_are_read():
    strings = [
        "<t>Rust_x000D_\non Udemy _xD83E__xDD80_</t>",
        "<r><t>file</t></r><r><t>_x005F_x000D_</t></r>",
        "<t>東京</t><rPh><t>トウキョウ</t></rPh>",
    ]
    rows = "".join(f'<row><c t="s"><v>{n}</v></c></row>' for n in range(3))
    content = raw_excel(rows + '<row><c t="str"><f>A1</f><v>a_x000D_b</v></c></row>', *strings)
    assert inputs(content, "a.xlsx") == ["Rust\non Udemy 🦀", "file_x000D_", "東京", "a\nb"]


def test_numbers_and_dates_are_read_as_text():
    content = excel(A=[["text"], [42], [1.5], [True], [date(2024, 2, 29)]])
    assert inputs(content, "a.xlsx") == ["42", "1.5", "True", "2024-02-29"]


def test_a_cell_without_a_value_leaves_its_row_out_only_if_it_is_needed():
    rows = [["text", "who"], ["Go", "kim", "#N/A", "=1"], ["Zig", "#REF!"], ['="Rust"']]
    batch = read(excel(A=rows), "a.xlsx", owner_column="who")
    assert [row.input for row in batch.rows] == ["Go"]
    assert batch.faults == [
        "a.xlsx, row 3: The cell of its owner holds the error #REF!.",
        "a.xlsx, row 4: The cell of its text holds a formula with no stored value: "
        "open the file in Excel and save it.",
    ]
    assert read("text,who\nZig,#REF!", owner_column="who").faults == [
        "plans.csv, row 2: The cell of its owner holds the error #REF!."
    ]


def test_empty_cells_and_rows_are_not_held_however_far_they_reach():
    far = '<row r="1000000"><c r="A1000000"><v>7</v></c><c r="XFD1000000" s="0"/></row>'
    sheet = read_sheet("a.xlsx", raw_excel(far), ["text"], None, None)
    assert (sheet.header, list(sheet.rows)) == (["text"], [(1_000_000, {0: "7"})])


def test_a_sheet_can_be_named():
    content = excel(Old=[["text"], ["Go"]], New=[["text"], ["Zig"]])
    assert inputs(content, "a.xlsx", sheet="new") == ["Zig"]
    with pytest.raises(InvalidInput, match=r"no sheet named 'Next' \(it has: Sheet, Old, New\)"):
        read(content, "a.xlsx", sheet="Next")


def test_the_command_names_the_option_that_helps(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_bytes(CLEAN.encode("cp1252"))
    (tmp_path / "a.xlsx").write_bytes(excel(A=[["text"], ["Go"]], B=[["text"], ["Learning Zig"]]))

    def said(*arguments):
        result = CliRunner().invoke(app, ["import", "upsert_trail", *arguments])
        return f"{result.output} {result.exception}"

    assert "--encoding cp1252" in said("a.csv")
    assert "Choose one with --sheet" in said("a.xlsx")
    said("a.xlsx", "--sheet", "B")
    with Desk.open(tmp_path / "signoff.db", workers=0) as desk:
        assert [item.source for item in desk.waiting()] == ["Learning Zig"]


def test_a_graph_without_messages_takes_each_json_line_as_its_input(tmp_path):
    with Desk.open(tmp_path / "signoff.db", flows.graphs()) as desk:
        user = desk.as_user("lee")
        batch = read_batch(user.workflow("payment"), "a.jsonl", b'{"amount": 7}\n{', Options())
        assert (list(user.submit_batch(batch)), len(batch.faults)) == ([1], 1)
        assert desk.wait(batch.rows[0].thread_id).items[0].data == {"amount": 7}


def test_an_import_that_is_killed_and_repeated_starts_each_row_once(tmp_path):
    rows = [f"Learning Rust on Udemy for {weeks} weeks" for weeks in range(1, 121)]
    (tmp_path / "plans.csv").write_text("\n".join(["text", *rows]))
    command = [sys.executable, "-m", "signoff", "import", "upsert_trail", "plans.csv", "--json"]
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(SITE)}}
    with Desk.open(tmp_path / "signoff.db", workers=0) as desk:
        with subprocess.Popen(command, **options) as first:
            while not desk.waiting(limit=1):
                assert first.poll() is None
                time.sleep(0.02)
            first.kill()
        assert len(desk.waiting(limit=200)) < len(rows)

        said = json.loads(
            subprocess.run(command, **options, capture_output=True, check=True).stdout
        )

        assert said["started"] + said["already_there"] == len(rows)
        assert sorted(item.source for item in desk.waiting(limit=200)) == sorted(rows)
