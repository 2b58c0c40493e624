"""When a copy is refused, fails or is killed, and what the command says."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import psycopg
import pytest

from signoff import Desk
from signoff.config.paths import SITE
from signoff.errors import InvalidInput, SignoffError, StorageError
from signoff.storage.copying import target
from signoff.storage.copying.transfer import copy_to_postgres
from signoff.storage.opening import open_database
from tests.support.postgres import PASSWORD, cut_connections

PAUSED_COPY = """
import pathlib, sys
from signoff.storage.copying.transfer import copy_to_postgres
pause = lambda step, _: step == "Verifying" and input("ready\\n")
copy_to_postgres(pathlib.Path(sys.argv[1]), sys.argv[2], pause)
"""
OTHER_PROGRAM = """
import sqlite3, sys
connection = sqlite3.connect(sys.argv[1])
connection.executescript(sys.argv[2])
input("ready\\n")
"""


@contextmanager
def until_killed(code, *arguments, **variables):
    command = [sys.executable, "-c", code, *arguments]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=SITE, env=os.environ | variables, **pipes) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            yield
        finally:
            process.kill()
            process.wait()


def execute(db, script):
    with closing(sqlite3.connect(db)) as connection:
        connection.executescript(script)


def count(url, table):
    with psycopg.connect(url) as connection:
        return connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def test_the_command_reports_its_progress_the_counts_and_what_is_left(released, url, signoff):
    execute(db := released("0008"), "CREATE TABLE orders (id)")
    said = signoff("copy", "--to", url)
    assert ["threads", "17"] in [line.split() for line in said.splitlines()]
    assert "left behind: orders." in said
    assert f"only reads {db} for as long as signoff.db-copied" in said
    assert {"Copying: 50%", "Verifying: 100%"} <= set(signoff.err.splitlines())
    assert PASSWORD not in said + signoff.err


def test_the_command_prints_json(released, empty_url, signoff):
    report = json.loads(signoff("copy", "--db", released("0008"), "--to", empty_url, "--json"))
    assert report["copied"]["checkpoints"] == count(empty_url, "checkpoints") > 0
    assert (report["copied"]["tokens"], report["left_behind"]) == (1, [])
    assert "only reads" in signoff.err


def test_no_error_shows_the_password(released, url, signoff):
    db = released("0008")
    for source, to, reason in [
        (url, db, "must be a SQLite file"),
        (db, url.replace("postgresql", "mysql"), "must be a postgresql:// URL"),
        (db, f"{url}_missing", "does not exist"),
    ]:
        (line,) = signoff("copy", "--db", source, "--to", to, status=1).splitlines()
        assert reason in line
        assert PASSWORD not in line


def test_a_source_that_an_idle_signoff_has_open_is_refused(db, url, signoff):
    with Desk.open(db, {}, workers=0):
        assert "is in use: stop Signoff" in signoff("copy", "--to", url, status=1)


def test_another_programs_connection_is_noticed_and_its_log_arrives_after_a_crash(released, url):
    db = released("0001")
    saving = "INSERT INTO store (prefix, key, value) VALUES ('a', 'late', '{}')"
    with until_killed(OTHER_PROGRAM, db, saving), pytest.raises(StorageError, match="is in use"):
        copy_to_postgres(db, url)
    before = {file.name: file.read_bytes() for file in db.parent.iterdir()}
    assert before["signoff.db-wal"]
    copy_to_postgres(db, url)
    assert count(url, "store WHERE key = 'late'") == 1
    after = {file.name: file.read_bytes() for file in db.parent.iterdir()}
    assert after == before | {"signoff.db-copied": after["signoff.db-copied"]}


def test_the_copied_file_is_read_but_runs_nothing_until_its_marker_is_deleted(
    released, url, signoff
):
    db = released("0008")
    copy_to_postgres(db, url)
    marker = db.with_name("signoff.db-copied")
    assert PASSWORD not in marker.read_text()
    with Desk.open(db) as desk:
        item, done = desk.waiting()[0], desk.as_user("lee").threads(status="done")[0]
        for act in (
            lambda: desk.decide(item.id, "cancel", by="lee"),
            lambda: desk.submit("todo", "Buy milk", owner="kim"),
            lambda: desk.send(done.id, "And more", by="kim"),
            lambda: desk.end(item.thread_id, by="lee"),
            lambda: desk.store.put(("notes",), "new", {}),
        ):
            with pytest.raises(StorageError, match="was copied to Postgres"):
                act()
        assert desk.core.workers.count_alive() == 0
        assert desk.thread("delayed").status == "running"
    assert item.id in signoff("list", "--json")
    assert "was copied to Postgres" in signoff.err
    assert "Udemy" in signoff("export", "records") + signoff("export", "history")
    for command in ("serve", "worker", "forget ada --yes", "token create new --role viewer"):
        assert "delete signoff.db-copied" in signoff(*command.split(), status=1).splitlines()[-1]

    marker.unlink()
    with Desk.open(db) as desk:
        assert desk.wait("delayed").status == "done"


def test_a_second_copy_is_refused_until_the_first_is_given_up(released, url, empty_url):
    db = released("0008")
    copy_to_postgres(db, url)
    with pytest.raises(InvalidInput, match="was copied already"):
        copy_to_postgres(db, empty_url)
    db.with_name("signoff.db-copied").unlink()
    assert copy_to_postgres(db, empty_url).copied["threads"] == count(url, "signoff_threads")


def test_a_copy_that_died_between_its_marker_and_its_commit_can_be_run_again(
    released, url, monkeypatch
):
    db = released("0008")
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(target.unfinished_copy, "clear", lambda _: sys.exit())
        copy_to_postgres(db, url)
    assert db.with_name("signoff.db-copied").exists()
    assert copy_to_postgres(db, url).copied["threads"] == count(url, "signoff_threads") > 0


def test_a_new_database_in_the_place_of_a_copied_one_is_not_held_back(released, url):
    db = released("0008")
    copy_to_postgres(db, url)
    db.unlink()
    for text in ("Buy milk", "Buy bread"):
        with Desk.open(db) as desk:
            assert desk.wait(desk.submit("todo", text, owner="kim").id).status == "waiting"


def test_a_copy_keeps_others_out_and_can_be_run_again_after_a_kill(
    released, empty_url, tmp_path, monkeypatch
):
    db, other, temporary = released("0008"), tmp_path / "other.db", tmp_path / "temporary"
    temporary.mkdir()
    open_database(other).close()
    with until_killed(PAUSED_COPY, db, empty_url, TMPDIR=str(temporary)):
        with pytest.raises(StorageError, match="is being filled by `signoff copy`: wait"):
            Desk.open(empty_url, {})
        with (
            closing(sqlite3.connect(db, timeout=0)) as connection,
            pytest.raises(sqlite3.OperationalError, match="locked"),
        ):
            connection.execute("SELECT * FROM checkpoints")
        with monkeypatch.context() as patch, pytest.raises(StorageError, match="another copy"):
            patch.setattr(target, "LEAVING_SECONDS", 0.1)
            copy_to_postgres(other, empty_url)
    assert count(empty_url, "checkpoints") == 0  # This waits for the rollback.
    assert [*temporary.iterdir()] == []
    with pytest.raises(StorageError, match="signoff copy"):
        Desk.open(empty_url, {})

    copy_to_postgres(db, empty_url)
    with Desk.open(empty_url) as desk:
        assert desk.wait("delayed").status == "done"


def test_a_copy_that_loses_its_connection_cannot_be_served(released, url):
    def cut(step, percent):
        if (step, percent) == ("Copying", 50):
            cut_connections(url)

    with pytest.raises(StorageError, match="The Postgres database"):
        copy_to_postgres(released("0008"), url, cut)
    with pytest.raises(StorageError, match="signoff copy"):
        Desk.open(url, {})


def test_a_filled_target_is_refused_and_stays_usable(released, url):
    db = released("0008")
    copied = copy_to_postgres(db, url).copied
    with pytest.raises(StorageError, match="has data already"):
        copy_to_postgres(db, url)
    with Desk.open(url, workers=0) as desk:
        assert len(desk.as_user("lee").threads()) == copied["threads"]


def test_a_target_is_refused_until_those_who_use_it_have_left(released, url, monkeypatch):
    db = released("0008")
    with monkeypatch.context() as patch:
        patch.setattr(target, "LEAVING_SECONDS", 0.1)
        with (
            Desk.open(url, workers=1, config={"rules": []}),
            psycopg.connect(url, application_name="shop"),
            pytest.raises(StorageError, match="is in use by shop and signoff"),
        ):
            copy_to_postgres(db, url)
    assert copy_to_postgres(db, url).copied["configs"] == count(url, "signoff_configs")


def test_a_pooler_in_session_mode_is_not_taken_for_a_user(released, url, cluster):
    with cluster.pooler(url, pool_mode="session") as pooled:
        Desk.open(pooled, {}, workers=1).close()
        assert copy_to_postgres(released("0008"), pooled).copied["records"] > 0


@pytest.mark.parametrize(
    ("table", "change", "name"),
    [
        ("checkpoint_blobs", "NEW.blob = NEW.blob || 'x'::bytea", "checkpoints"),
        ("store", "NEW.value = NEW.value || '{\"a\": 1}'", "records"),
        ("signoff_decisions", "NEW.verified = NOT NEW.verified", "decisions"),
    ],
)
def test_a_copy_that_differs_is_not_kept(released, url, tmp_path, table, change, name):
    with psycopg.connect(url) as connection:
        connection.execute(f"""
            CREATE FUNCTION change() RETURNS trigger LANGUAGE plpgsql
                AS $$ BEGIN {change}; RETURN NEW; END $$;
            CREATE TRIGGER change BEFORE INSERT ON {table} FOR EACH ROW EXECUTE FUNCTION change()
        """)
    with pytest.raises(StorageError, match=f"the {name} that were read back from Postgres differ"):
        copy_to_postgres(released("0008"), url)
    assert count(url, table) == 0
    assert not [*tmp_path.glob("*-copied")]
    with pytest.raises(StorageError, match="did not finish: run `signoff copy` again"):
        Desk.open(url, {})


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ("UPDATE checkpoints SET type = 'msgpack+aes' WHERE thread_id = '7'", "'7' .* encrypted"),
        ("UPDATE checkpoints SET type = 'pickle' WHERE thread_id = '7'", "'7' .* as pickle"),
        ("UPDATE checkpoints SET checkpoint = x'c1' WHERE thread_id = '7'", "'7' has a damaged"),
        ("""UPDATE checkpoints SET metadata = '{"a": NaN}'""", "metadata .* the number NaN"),
        ("""UPDATE store SET value = '{"a": "\\u0000"}'""", "record 'career/kim' holds a NUL"),
        ("UPDATE signoff_version SET version_num = '9999'", "a newer Signoff"),
        ("DROP TABLE checkpoints", "not a database of Signoff or LangGraph"),
    ],
)
def test_what_cannot_be_carried_over_is_named_and_the_target_stays_free(
    released, url, change, reason
):
    execute(db := released("0008"), change)
    with pytest.raises(SignoffError, match=reason):
        copy_to_postgres(db, url)
    open_database(url).close()
    assert count(url, "checkpoints") == 0


def test_a_file_that_is_no_database_is_refused(db, url):
    db.write_text("Dear Kim, " * 100)
    with pytest.raises(SignoffError, match=r"signoff\.db cannot be read: file is not a database"):
        copy_to_postgres(db, url)


def test_embeddings_arrive_where_there_is_pgvector_and_are_refused_elsewhere(db, url):
    def embed(texts):
        return [[text.count("cat") + 0.1, text.count("dog") + 1e-9] for text in texts]

    index = {"dims": 2, "embed": embed}
    with closing(open_database(db, index)) as old:
        for pet in ("cat", "dog"):
            old.store.put(("pets",), pet, {"kind": pet})
    if count(url, "pg_available_extensions WHERE name = 'vector'"):
        assert copy_to_postgres(db, url).copied["embeddings"] == 2
        with closing(open_database(url, index)) as new:
            assert [found.key for found in new.store.search(("pets",), query="dog")] == [
                "dog",
                "cat",
            ]
    else:
        with pytest.raises(SignoffError, match="embeddings need the pgvector extension"):
            copy_to_postgres(db, url)
