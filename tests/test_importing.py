import io
import json
import os
import subprocess
import sys
import time

import pytest
from openpyxl import Workbook

from signoff import Desk, InvalidInput
from signoff.catalog import Catalog
from signoff.importing import Options, read_batch
from signoff.site import SITE
from tests import flows

PLANS = [("Learning Rust, slowly; on Udemy", "Zoë"), ('A "Go" course\non Coursera', "kim")]
CLEAN = 'text,owner\n"Learning Rust, slowly; on Udemy",Zoë\n"A ""Go"" course\non Coursera",kim\n'


def read(content, name="plans.csv", **options):
    content = content.encode() if isinstance(content, str) else content
    workflow = Catalog(None)["upsert_trail"].describe()
    return read_batch(workflow, name, content, Options(**options))


def excel(**sheets):
    book = Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


SAVED = {
    "mark.csv": CLEAN.encode("utf-8-sig"),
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
        ("a.csv", CLEAN.encode("cp1252"), "CSV UTF-8.*--encoding"),
        ("a.csv", "plan,who\nRust,kim\n", "no column named 'text'.*plan, who"),
        ("a.csv", "text,Text\na,b\n", "'text' and 'Text'"),
        ("a.csv", "text\n", "has no rows"),
        ("a.csv", "text\n" + "a\n" * 100_001, "limit of 100,000 rows"),
        ("a.xlsx", excel(A=[["text"], ["a"]], B=[["text"], ["b"]]), "sheets A and B"),
        ("a.xlsx", CLEAN, "not an .xlsx"),
        ("a.xls", CLEAN, "no kind that can be imported"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_file_that_is_ambiguous_or_unreadable_names_the_cause(name, content, said):
    with pytest.raises(InvalidInput, match=said):
        read(content, name)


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
