"""A Postgres that grants every new object to other roles, as Supabase does."""

from urllib.parse import urlsplit

import psycopg
import pytest
from langgraph.checkpoint.postgres import PostgresSaver
from procrastinate.schema import SchemaManager

from signoff import Desk
from signoff.storage import migrations
from signoff.storage.postgres import grants

REACHABLE = """
    SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace AND CASE relkind
        WHEN 'r' THEN has_table_privilege(%(role)s, oid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE')
        WHEN 'S' THEN has_sequence_privilege(%(role)s, oid, 'USAGE, SELECT, UPDATE') END
    UNION SELECT proname FROM pg_proc WHERE pronamespace = 'public'::regnamespace
        AND has_function_privilege(%(role)s, oid, 'EXECUTE')
"""
ROLES = """
    CREATE ROLE anon; CREATE ROLE staff; CREATE ROLE "Odd ""one" LOGIN;
    CREATE ROLE maker LOGIN PASSWORD 'any' IN ROLE anon;
    CREATE ROLE worker LOGIN PASSWORD 'any' IN ROLE staff;
"""


@pytest.fixture(scope="session")
def roles(cluster):
    with psycopg.connect(cluster.url("postgres"), autocommit=True) as connection:
        connection.execute(ROLES)


@pytest.fixture
def admin(roles, empty_url):
    with psycopg.connect(empty_url, autocommit=True) as connection:
        connection.execute("REVOKE CREATE ON SCHEMA public FROM PUBLIC")
        connection.execute("GRANT ALL ON SCHEMA public TO maker, worker, anon")
        yield connection


def as_role(url, role):
    return f"postgresql://{role}:any@{urlsplit(url).netloc.partition('@')[2]}{urlsplit(url).path}"


def grant_by_default(admin, role, where="IN SCHEMA public", kinds="TABLES SEQUENCES FUNCTIONS"):
    for kind in kinds.split():
        admin.execute(
            f"ALTER DEFAULT PRIVILEGES FOR ROLE maker {where} GRANT ALL ON {kind} TO {role}"
        )


def reachable(admin, role):
    return {name for (name,) in admin.execute(REACHABLE, {"role": role})}


def start(url):
    Desk.open(as_role(url, "maker"), {}, workers=0).close()


def start_without_revoking(url):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grants, "revoke_defaults", lambda *_: None)
        patch.setattr(grants, "mark_checked", lambda *_: None)
        start(url)


@pytest.mark.parametrize(
    ("grantee", "where", "role"),
    [
        ("anon", "IN SCHEMA public", "anon"),
        ("PUBLIC", "", "worker"),
        ('"Odd ""one" WITH GRANT OPTION', "", 'Odd "one'),
    ],
)
def test_new_database_leaves_another_role_nothing(admin, empty_url, grantee, where, role):
    grant_by_default(admin, grantee, where)
    start(empty_url)
    assert reachable(admin, role) == set()


def test_start_that_broke_off_leaves_no_grant_after_the_next(admin, empty_url):
    grant_by_default(admin, "anon")
    with pytest.MonkeyPatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(migrations, "upgrade", lambda _: 1 / 0)
        start(empty_url)
    assert "checkpoints" in reachable(admin, "anon")
    start(empty_url)
    assert reachable(admin, "anon") == set()


def test_older_database_loses_default_grants_and_keeps_the_operators(admin, empty_url, caplog):
    grant_by_default(admin, "anon")
    start_without_revoking(empty_url)
    admin.execute("SET ROLE maker; CREATE TABLE shop (id int); RESET ROLE")
    admin.execute("GRANT SELECT ON signoff_jobs TO staff")
    assert {"checkpoints", "signoff_jobs", "procrastinate_jobs_id_seq"} < reachable(admin, "anon")
    start(empty_url)
    assert (reachable(admin, "anon"), reachable(admin, "staff")) == ({"shop"}, {"signoff_jobs"})
    assert "from anon" in caplog.text

    admin.execute("GRANT SELECT ON store TO anon")
    start(empty_url)
    assert reachable(admin, "anon") == {"shop", "store"}


def test_tables_that_another_program_made_keep_their_grants(admin, empty_url):
    grant_by_default(admin, "anon")
    with PostgresSaver.from_conn_string(as_role(empty_url, "maker")) as saver:
        saver.setup()
        saver.conn.execute(SchemaManager.get_schema(), prepare=False)
    theirs = reachable(admin, "anon")
    assert {"checkpoints", "procrastinate_jobs"} < theirs
    for _ in range(2):
        start(empty_url)
        assert reachable(admin, "anon") == theirs


@pytest.mark.parametrize("grantee", ["worker", "staff"])
def test_second_role_that_runs_signoff_goes_on_working(admin, empty_url, grantee):
    grant_by_default(admin, "anon")
    grant_by_default(admin, grantee, kinds="TABLES SEQUENCES")
    start(empty_url)
    assert reachable(admin, "anon") == set()
    assert reachable(admin, "worker") == reachable(admin, "maker")
    with Desk.open(as_role(empty_url, "worker"), workers=1) as desk:
        thread = desk.submit("upsert_trail", "Learning Rust on Udemy for 4 weeks")
        assert desk.wait(thread.id).status == "waiting"
