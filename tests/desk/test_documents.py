"""A PDF or an image stays with its thread, and goes with it."""

import hashlib
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import func, select
from typer.testing import CliRunner

from signoff import Conflict, Desk, InvalidInput, NotFound
from signoff.cli import app
from signoff.desk.import_results import Import
from signoff.desk.importing import Options, read_batch
from signoff.desk.maintenance import Maintenance
from signoff.storage.backups import back_up
from signoff.storage.tables import files
from tests.support.raw_files import image, pdf

WORDS = "Learning Rust on Udemy for 6 weeks"
PLAN = pdf(f"BT /F 10 Tf 20 700 Td ({WORDS}) Tj ET")
on_both = pytest.mark.parametrize("side", ["sqlite", "postgres"])


@pytest.fixture
def desk(db):
    with Desk.open(db, workers=1) as desk:
        yield desk


def submit(desk, name="plan.pdf", content=PLAN, **options):
    return desk.wait(desk.submit("upsert_trail", document=(name, content), **options).id)


def count_files(desk):
    with desk.core.database.read() as connection:
        return connection.scalar(select(func.count()).select_from(files))


@on_both
def test_a_content_is_kept_once_and_until_its_last_thread_lets_go(desk):
    kims, sams = submit(desk, owner="kim"), submit(desk, "copy.pdf", owner="sam")
    user, maintenance = desk.as_user("lee"), Maintenance(desk.core)
    assert (kims.items[0].source, count_files(desk)) == (WORDS, 1)
    assert user.page_picture(kims.id, 0).url.startswith("data:image/jpeg")

    maintenance.forget("kim", by="lee")
    assert user.document(kims.id) is None
    with pytest.raises(NotFound):
        user.page_picture(kims.id, 0)
    assert user.document_content(sams.id) == PLAN

    decision = desk.decide(sams.items[0].id, "approve", by="lee")
    desk.wait(sams.id)
    assert maintenance.prune(sams.id, by="lee")
    assert count_files(desk) == 0
    with pytest.raises(NotFound):
        user.document_content(sams.id)
    noted = user.receipt(decision.id).document
    assert (noted.name, noted.sha256) == ("copy.pdf", hashlib.sha256(PLAN).hexdigest())
    assert not noted.is_kept


def test_the_file_is_in_a_backup_and_in_no_checkpoint(desk, db, tmp_path):
    thread = submit(desk)
    back_up(db, copy := tmp_path / "copy.db")
    with closing(sqlite3.connect(copy)) as raw:
        stored = raw.execute("SELECT checkpoint FROM checkpoints UNION SELECT value FROM writes")
        assert not any(b"%PDF" in blob for (blob,) in stored)
    with Desk.open(copy, workers=0) as restored:
        assert restored.as_user("lee").document_content(thread.id) == PLAN


def test_a_known_thread_keeps_its_own_document(desk):
    first = submit(desk, thread_id="one")
    submit(desk, "again.pdf", thread_id="one")
    with pytest.raises(Conflict):
        submit(desk, "other.png", image(), thread_id="one")
    assert (desk.as_user("lee").document(first.id).name, count_files(desk)) == ("plan.pdf", 1)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"document": ("a.pdf", b"%PDF-1.7")}, "damaged"),
        ({"document": "no such.pdf"}, "Cannot read"),
        ({"document": PLAN}, "must be a path"),
        ({"document": ("a.txt", b"Words"), "input": "Others"}, "Only a PDF or an image"),
        ({"document": ("a.pdf", PLAN), "owner": " "}, "owner"),
    ],
)
def test_a_refused_submission_stores_nothing(desk, given, said):
    with pytest.raises(InvalidInput, match=said):
        desk.submit("upsert_trail", **given)
    assert (desk.as_user("lee").count_threads(), count_files(desk)) == (0, 0)


def test_each_imported_scan_gets_a_thread_once(desk):
    user = desk.as_user("lee")
    scans = [("a.png", image()), ("b.png", image(colour="red")), ("a again.png", image())]
    batches = [read_batch(user.workflow("upsert_trail"), *scan, Options()) for scan in scans]
    assert [sum(user.submit_batch(batch)) for batch in batches] == [1, 1, 0]
    assert user.document_content(batches[1].rows[0].thread_id) == scans[1][1]


STAMPED = pdf(f"BT /F 10 Tf 20 700 Td ({WORDS}) Tj ET 20 20 90 40 re f")
BY_TEXT = "import-e29e89de4f9978eb66981d6a835ae9e5"
"""The thread that an earlier version made for `PLAN`."""


def imported(desk, *contents):
    user = desk.as_user("lee")
    workflow = user.workflow("upsert_trail")
    some = Import([read_batch(workflow, "plan.pdf", each, Options()) for each in contents])
    [*some.store(user)]
    return some.account(user)


def test_two_files_with_one_text_are_each_imported_once(desk):
    first, second, again = imported(desk, PLAN, STAMPED, PLAN).rows
    kept = [desk.as_user("lee").document_content(row.thread_id) for row in (first, second)]
    assert (kept, again.thread_id) == ([PLAN, STAMPED], first.thread_id)
    assert imported(desk, STAMPED, PLAN).started == 0


@pytest.mark.parametrize(
    ("stored", "others"), [({"input": WORDS}, 0), ({"document": ("plan.pdf", PLAN)}, 1)]
)
def test_a_file_that_an_earlier_version_imported_is_not_started_again(desk, stored, others):
    desk.submit("upsert_trail", thread_id=BY_TEXT, **stored)
    (row,) = imported(desk, PLAN).rows
    assert (row.thread_id, row.was_there) == (BY_TEXT, True)
    assert imported(desk, STAMPED).started == others


def test_the_command_takes_a_document(db, tmp_path):
    (file := tmp_path / "plan.pdf").write_bytes(PLAN)
    call = ["submit", "upsert_trail", f"--document={file}", f"--db={db}", "--thread-id=one"]
    assert CliRunner().invoke(app, call, catch_exceptions=False).exit_code == 0
    with Desk.open(db, workers=0) as desk:
        assert desk.waiting()[0].data["platform"] == "Udemy"
        assert desk.as_user("lee").document_content("one") == PLAN


@on_both
def test_a_later_turn_does_not_pass_for_read_from_the_first_ones_document(desk):
    user, (first,) = desk.as_user("lee"), submit(desk).items
    assert user.source_document(first).name == "plan.pdf"
    earlier = desk.decide(first.id, "approve", by="lee")
    desk.wait(first.thread_id)

    (second,) = desk.wait(desk.send(first.thread_id, "Learning Go on Udemy", by="kim").id).items
    assert user.source_document(second) is None
    later = desk.decide(second.id, "approve", by="lee")
    assert user.receipt(later.id).document is None
    assert user.receipt(earlier.id).document.name == "plan.pdf"
