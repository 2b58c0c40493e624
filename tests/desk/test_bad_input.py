import functools
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import create_engine

from signoff import Conflict, Desk, InvalidAnswer, InvalidInput, NotFound, StorageError
from signoff.storage import tables
from signoff.storage.sqlite import database

TEXT = "Learning Rust on Udemy for 6 weeks"


def nested(levels):
    return functools.reduce(lambda inner, _: [inner], range(levels), 0)


@pytest.fixture
def bundled(db):
    with Desk.open(db) as desk:
        yield desk


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"graph": "trial"}, "no graph named 'trial'.*upsert_trail"),
        ({"input": " \n"}, "text is empty"),
        ({"input": "x" * 200_001}, "limit is 200,000"),
        ({"input": {"messages": [{"role": "user", "content": "x" * 200_001}]}}, "limit is 200,000"),
        ({"input": "\ud800"}, "not valid Unicode"),
        ({"input": 7}, "text or a mapping, not int"),
        ({"input": {"messages": object()}}, "cannot be stored"),
        ({"input": {"notes": "x" * 1_000_001}}, "limit of 1 MB"),
        ({"input": {"notes": "\ud800"}}, "not valid Unicode|cannot be stored"),
        ({"owner": ""}, "owner is empty"),
        ({"owner": "k\0m"}, "NUL"),
        ({"context": {"colour": "red"}}, "no field named 'colour'"),
        ({"context": {"owner": 7}}, "owner: Input should be a valid string"),
        ({"configurable": {"checkpoint_id": "1"}}, "must not set 'checkpoint_id'"),
        ({"configurable": {"client": object()}}, "JSON values only"),
    ],
)
def test_a_bad_submission_is_refused_and_stores_nothing(bundled, arguments, said):
    with pytest.raises(InvalidInput, match=said):
        bundled.submit(**{"graph": "upsert_trail", "input": TEXT} | arguments)
    assert bundled.as_user("lee").threads() == []


def test_text_is_refused_by_a_graph_without_messages(desk):
    with pytest.raises(InvalidInput, match="takes a mapping"):
        desk.submit("chain", "hello")


def test_a_bad_answer_is_refused_and_the_item_still_waits(bundled):
    thread = bundled.wait(bundled.submit("upsert_trail", TEXT).id)
    for action, value, said in [
        ("reject", ..., "takes approve, edit, cancel, reply"),
        ("edit", {"colour": "red"}, "no field named 'colour'"),
        ("approve", {"colour": "red"}, "no field named 'colour'"),
        ("edit", {"duration_weeks": "six"}, r"\(duration_weeks\) must be a"),
        ("edit", {"duration_weeks": True}, r"\(duration_weeks\) must be a"),
        ("edit", {"skill": 7}, "must be text"),
        ("edit", {"trail_id": "trl_other"}, "cannot be changed"),
        ("edit", {}, "at least one field"),
        ("edit", ..., "must be a mapping"),
        ("approve", "yes", "must be a mapping"),
        ("edit", {"cost": float("nan")}, "not finite"),
        ("edit", {"cost": 10**30}, "too large"),
        ("edit", {"feedback": "x" * 1_000_001}, "limit of 1 MB"),
        ("edit", {"feedback": nested(5000)}, "50 levels"),
        ("reply", "  ", "reply is empty"),
        ("reply", ..., "needs a value"),
        ("reply", 7, "must be text"),
        ("cancel", "too dear", "as the note"),
    ]:
        with pytest.raises(InvalidAnswer, match=said):
            bundled.decide(thread.items[0].id, action, value, by="lee")
    assert bundled.thread(thread.id) == thread
    assert len(bundled.history(thread.id)) == 2


def test_input_at_the_limits_is_taken(desk, start):
    for value in (nested(50), "x" * 999_000):
        thread = start(desk, "chain")
        desk.decide(thread.items[0].id, "reply", value, by="lee")
        assert desk.wait(thread.id).values["answers"] == [["first", value]]


def test_unknown_names_are_said_to_be_unknown(desk):
    with pytest.raises(Conflict, match="unknown or no longer asked"):
        desk.decide("nothing", "approve", by="lee")
    with pytest.raises(NotFound, match="no graph named"):
        desk.waiting(graph="nothing")
    for call in (desk.thread, desk.wait, desk.history, functools.partial(desk.end, by="lee")):
        with pytest.raises(NotFound, match="no thread 'nothing'"):
            call("nothing")


def test_a_file_that_is_not_sqlite_is_left_alone(db):
    db.write_text("name,skill\n" * 100)
    with pytest.raises(StorageError, match="is not a SQLite database"):
        Desk.open(db)
    assert db.read_text() == "name,skill\n" * 100
    assert list(db.parent.iterdir()) == [db]


@pytest.mark.parametrize("name", ["missing/signoff.db", "."])
def test_a_path_that_cannot_be_a_database_is_refused(tmp_path, name):
    with pytest.raises(StorageError, match="cannot be opened"):
        Desk.open(tmp_path / name)


def test_a_read_only_database_is_refused_and_its_items_still_wait(db, open_desk, start):
    with open_desk() as desk:
        item = start(desk, "payment").items[0]
    whole = db.read_bytes()
    # SQLite's own mark for a file that must not be written. Permissions would not stop root.
    db.write_bytes(whole[:18] + b"\3" + whole[19:])
    with pytest.raises(StorageError, match="read-only"):
        open_desk().decide(item.id, "approve", by="lee")
    db.write_bytes(whole)
    assert open_desk().waiting() == [item]


def test_a_locked_database_is_named_and_the_item_still_waits(db, open_desk, start, monkeypatch):
    with open_desk() as desk:
        item = start(desk, "payment").items[0]
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.2)
    with closing(sqlite3.connect(db)) as other:
        other.execute("BEGIN IMMEDIATE")
        desk = open_desk(workers=0)
        with pytest.raises(StorageError, match="locked by another program"):
            desk.decide(item.id, "approve", by="lee")
        assert desk.waiting() == [item]
    assert desk.decide(item.id, "approve", by="lee").state == "stored"


def test_a_newer_signoffs_database_is_left_alone(db):
    Desk.open(db).close()
    with closing(sqlite3.connect(db)) as other, other:
        other.execute("UPDATE signoff_version SET version_num = '9999'")
    whole = db.read_bytes()
    with pytest.raises(StorageError, match="newer Signoff"):
        Desk.open(db)
    assert db.read_bytes() == whole


def test_the_migrations_build_the_tables_that_the_code_uses(db):
    Desk.open(db).close()

    def ours(name, kind, parents):
        return kind != "table" or name.startswith("signoff_")

    engine = create_engine(f"sqlite:///{db}")
    with engine.connect() as connection:
        options = {"version_table": "signoff_version", "include_name": ours}
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, tables.metadata) == []
    engine.dispose()


@pytest.mark.parametrize(
    ("content", "said"),
    [(None, "Cannot read"), ("{", "Invalid JSON"), ('{"graphs": []}', "graphs: Input should")],
)
def test_a_bad_langgraph_json_is_named(db, tmp_path, content, said):
    if content:
        (tmp_path / "langgraph.json").write_text(content)
    with pytest.raises(InvalidInput, match=said):
        Desk.open(db, tmp_path / "langgraph.json")
    assert not db.exists()


def test_a_closed_desk_says_so(desk):
    desk.close()
    with pytest.raises(StorageError, match="closed"):
        desk.waiting()
