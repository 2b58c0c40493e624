"""What arrives in Postgres, and that work goes on from it."""

import json
import math
import operator
import sqlite3
import sys
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, TypedDict

import psycopg
import pytest
from langgraph import channels
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.store.postgres import PostgresStore
from langgraph.store.sqlite import SqliteStore
from langgraph.types import Command, interrupt

from signoff import Desk
from signoff.demo.samples import thread_id
from signoff.storage import tables
from signoff.storage.copying.transfer import copy_to_postgres
from signoff.storage.deliveries import Deliveries
from signoff.storage.notices import Notices
from signoff.storage.opening import open_database
from signoff.storage.server_cache import ServerCache
from signoff.storage.tokens import Tokens
from signoff.webhooks.sender import Sender
from tests.release import test_released, test_released_own_graphs
from tests.support import flows
from tests.support.http import SECRET, Receiver, new_token, serving
from tests.support.versions import needs_delta_channel

THEIRS: Any = {"configurable": {"thread_id": "theirs"}}


def query(url, statement):
    with psycopg.connect(url) as connection:
        return connection.execute(statement).fetchall()


def execute(db, script):
    with closing(sqlite3.connect(db)) as connection:
        connection.executescript(script)


def rows_of(desk):
    with desk.core.database.read() as connection:
        return {
            name: sorted(
                repr({key: value for key, value in row.items() if key != "mark"})
                for row in connection.execute(table.select()).mappings()
            )
            for name, table in tables.metadata.tables.items()
        }


def history(graph, saver):
    states = graph.compile(checkpointer=saver).get_state_history(THEIRS)
    return [repr((each.values, each.next, each.tasks, each.created_at)) for each in states]


def asks_twice(state_type, first):
    """Whose first node is given, and whose others only ask."""
    nodes = [("first", first), *((name, lambda _: interrupt("Go?") and None) for name in "ab")]
    return StateGraph(state_type).add_sequence(nodes).add_edge(START, "first")


@pytest.mark.parametrize("name", ["0001", "0008"])
def test_every_thread_of_a_released_database_is_finished_on_postgres(released, name, empty_url):
    db = released(name)
    before = db.read_bytes()
    copy_to_postgres(db, empty_url)
    assert db.read_bytes() == before
    assert {*db.parent.iterdir()} == {db, db.with_name("signoff.db-copied")}
    assert query(empty_url, "SELECT count(*) FROM procrastinate_jobs") == [(1,)]

    with Desk.open(db, workers=0) as old:
        old.refresh()
        links = {item.id for item in old.waiting()}
    with Desk.open(empty_url) as desk:
        desk.refresh()
        assert desk.wait("delayed").status == "done"
        assert {item.id for item in desk.waiting()} == links
        assert desk.thread(thread_id("failed")).status == "failed"
        desk.retry(thread_id("failed"), by="lee")
        while waiting := desk.waiting():
            for item in waiting:
                answer = test_released.corrections(item)
                desk.wait(desk.decide(item.id, "approve", answer, by="lee").thread_id)

        user = desk.as_user("lee")
        assert {desk.wait(thread.id).status for thread in user.threads()} == {"done"}
        assert {decision.state for decision in user.recent_decisions(100)} == {"done"}
        (career,) = user.holdings("ada")[0].records
        assert [trail["platform"] for trail in career.value["trails"]] == ["Coursera"]
        if name == "0008":  # The first approver's change, and the PDF.
            assert [*desk.thread(thread_id("edit")).values["files"].values()] == ["-- Nothing."]
            assert user.document_content(thread_id("invoice")).startswith(b"%PDF")


def test_own_graphs_of_the_first_format_keep_their_links_drafts_and_decisions(released, url):
    own = test_released_own_graphs
    copy_to_postgres(released("own_graphs/0001"), url)
    with Desk.open(url, own.graphs(), workers=0, config=own.CONFIG) as clerk:
        clerk.refresh()
        items = clerk.waiting()
        assert sorted(i.id for i in items) == json.loads((own.FOLDER / "0001.json").read_text())
        for item in items:
            draft = clerk.as_user("lee").draft(item)
            assert (draft and draft.item_id) == (None if item.data == {"n": 0} else item.id)
    own.test_stored_decisions_run_with_real_values_and_none_goes_stale(url)


def test_every_row_arrives_and_opening_the_copy_changes_none(released, url):
    db = released("0008")
    with Desk.open(db, workers=0) as old:
        old.refresh()
        token = new_token(old, "reviewer")
        Notices(old.core.database).add_waiting(datetime.now(UTC))
        Notices(old.core.database).add_failed(None)
        before = rows_of(old)
    copy_to_postgres(db, url)
    with Desk.open(url, workers=0) as desk:
        assert desk.core.queries.changed(None)[0] == []
        desk.refresh()
        Notices(desk.core.database).add_waiting(datetime.now(UTC))
        Notices(desk.core.database).add_failed(None)
        assert rows_of(desk) == before | {"signoff_pulses": []}
        assert Tokens(desk.core.database).find(token).role == "reviewer"


def test_an_undelivered_webhook_is_sent_and_an_idempotency_key_is_kept(released, url, monkeypatch):
    monkeypatch.setenv("SHOP_SECRET", SECRET)
    copy_to_postgres(released("0008"), url)
    with (
        Receiver() as receiver,
        Desk.open(url, workers=0, config={"webhooks": [receiver.webhook()]}) as desk,
        serving(desk) as api,
    ):
        Deliveries(desk.core.database).resend_failed(desk.core.catalog.config.webhooks)
        Sender(desk.core, receiver.url).send_next()
        assert receiver.types("7") == ["item.waiting"]
        api.service.tokens.revoke("shop")
        again = api.caller("submitter", "shop").post(
            "/threads", headers={"Idempotency-Key": "refund-7"}, json={"graph": "approval"}
        )
        assert "used for another request" in again.json()["error"]


def test_a_stored_decision_runs_once_and_a_failed_thread_waits_for_a_retry(db, url, start, world):
    world.break_("log")
    with Desk.open(db, flows.graphs()) as old:
        (failing,), (nested,) = start(old, "chain").items, start(old, "nested").items
        old.wait(old.decide(failing.id, "reply", "a", by="lee").thread_id)
    with Desk.open(db, flows.graphs(), workers=0) as clerk:
        clerk.decide(nested.id, "reply", "b", by="lee")
    world.mend("log")
    before = world.effects()
    copy_to_postgres(db, url)
    with Desk.open(url, flows.graphs()) as desk:
        assert [item.data for item in desk.wait(nested.thread_id).items] == [{"question": "second"}]
        assert desk.thread(failing.thread_id).status == "failed"
        desk.retry(failing.thread_id, by="lee")
        assert desk.wait(failing.thread_id).status == "done"
    assert world.effects() == [*before, ("first", "b"), ("log",)]


def test_a_thread_that_changed_after_it_was_indexed_is_indexed_anew(db, url, outside, world):
    graph, config = outside("nested", "theirs")
    graph.invoke({}, config)
    with Desk.open(db, flows.graphs(), workers=0) as old:
        old.refresh()
    graph.invoke(Command(resume="a"), config)
    graph.checkpointer.conn.close()
    copy_to_postgres(db, url)
    with Desk.open(url, flows.graphs(), workers=0) as desk:
        desk.refresh()
        assert [item.data for item in desk.waiting()] == [{"question": "second"}]
    with PostgresSaver.from_conn_string(url) as graph.checkpointer:
        assert graph.invoke(Command(resume="b"), config)["answers"][-1] == ["second", "b"]
    assert world.effects() == [("draft",), ("first", "a"), ("second", "b"), ("send",)]


def test_new_rows_are_numbered_after_the_deleted_ones(released, url):
    db = released("0008")
    execute(
        db,
        "INSERT INTO signoff_notices (id, thread_id, kind, about) VALUES (70, '', '', '');"
        "DELETE FROM signoff_notices",
    )
    copy_to_postgres(db, url)
    with Desk.open(url, workers=0) as desk:
        Notices(desk.core.database).add_failed(None)
    assert query(url, "SELECT id FROM signoff_notices") == [(71,)]


def test_a_servers_thread_keeps_the_revision_that_the_server_gave(db, url):
    with Desk.open(db, flows.graphs(), workers=0) as old:
        old.submit("chain", {}, thread_id="remote")
        ServerCache(old.core.database).keep("remote", "noon idle", "head/noon", {"amount": 1})
    execute(db, "UPDATE signoff_threads SET mark = 'head/noon'")
    copy_to_postgres(db, url)
    with closing(open_database(url)) as database:
        assert ServerCache(database).is_indexed("remote", "noon idle")
        assert ServerCache(database).values("remote") == {"amount": 1}


def test_a_checkpoint_that_an_old_langgraph_stored_as_json_arrives(db, url):
    values = {"amount": 1, "answers": [{"a": None}]}
    old = {"v": 1, "id": "1", "channel_values": values, "versions_seen": {}, "pending_sends": []}
    old["channel_versions"] = {"amount": 1, "answers": 2}
    open_database(db).close()
    execute(
        db,
        "INSERT INTO checkpoints (thread_id, checkpoint_id, type, checkpoint)"
        f" VALUES ('theirs', '1', 'json', '{json.dumps(old)}')",
    )
    copy_to_postgres(db, url)
    with PostgresSaver.from_conn_string(url) as saver:
        assert saver.get(THEIRS)["channel_values"] == values


class Odd(TypedDict, total=False):
    text: str
    nan: float
    large: float
    zero: float
    raw: bytes
    keyed: dict[Any, Any]


ODD = {"text": "a\0b", "nan": math.nan, "large": 1e22, "zero": -0.0, "raw": b"\0"}
ODD |= {"keyed": {(1, 2): {3}, 4: None}}


def test_values_that_jsonb_cannot_hold_arrive_and_their_thread_goes_on(db, url):
    graph = asks_twice(Odd, lambda _: ODD)
    with Desk.open(db, {"odd": graph}) as old:
        (item,) = old.wait(old.submit("odd", {}, thread_id="theirs").id).items
    with SqliteSaver.from_conn_string(str(db)) as saver:
        before = history(graph, saver)
    copy_to_postgres(db, url)
    with PostgresSaver.from_conn_string(url) as saver:
        assert history(graph, saver) == before
    with Desk.open(url, {"odd": graph}) as desk:
        thread = desk.wait(desk.decide(item.id, "reply", "yes", by="lee").thread_id)
        assert (thread.status, repr(thread.values)) == ("waiting", repr(ODD))


class Notes(TypedDict):
    # The reducer makes a new list. The input's own may still be waiting to be stored as a write.
    notes: Annotated[list[str], operator.add]


def test_a_state_that_was_changed_in_place_keeps_each_of_its_values(db, url):
    graph = asks_twice(Notes, lambda state: state["notes"].append("added"))
    with SqliteSaver.from_conn_string(str(db)) as saver:
        graph.compile(checkpointer=saver).invoke({"notes": []}, THEIRS, durability="sync")
        before = history(graph, saver)
    assert ["added" in state for state in before] == [True, False, False]
    copy_to_postgres(db, url)
    with PostgresSaver.from_conn_string(url) as saver:
        assert history(graph, saver) == before


@needs_delta_channel
def test_another_program_goes_on_with_a_delta_channel(db, url):
    def extend(old, writes):
        return [*old, *(each for write in writes for each in write)]

    class Log(TypedDict):
        log: Annotated[list, channels.DeltaChannel(extend, snapshot_frequency=2)]

    graph = asks_twice(Log, lambda _: {"log": ["first"]})
    with SqliteSaver.from_conn_string(str(db)) as saver:
        for given in ({"log": ["given"]}, Command(resume=1), Command(resume=1), {"log": []}):
            graph.compile(checkpointer=saver).invoke(given, THEIRS)
        before = history(graph, saver)
    copy_to_postgres(db, url)
    assert query(
        url, "SELECT 1 FROM checkpoints WHERE checkpoint #> '{channel_values,log}' = 'true'"
    )
    with PostgresSaver.from_conn_string(url) as saver:
        assert history(graph, saver) == before
        done = graph.compile(checkpointer=saver).invoke(Command(resume=1), THEIRS)
    assert done["log"] == ["given", "first", "first"]


@dataclass
class Counted:
    number: int

    def __post_init__(self):
        MADE.append(self.number)


MADE = []


def test_no_type_of_the_state_is_constructed(db, url):
    assert sys.modules[Counted.__module__].Counted is Counted  # So it could be.
    with SqliteSaver.from_conn_string(str(db)) as saver:
        graph = asks_twice(Notes, lambda _: {"notes": [Counted(1)]})
        graph.compile(checkpointer=saver).invoke({"notes": []}, THEIRS)
    MADE.clear()
    copy_to_postgres(db, url)
    assert MADE == []
    with PostgresSaver.from_conn_string(url) as saver:
        assert graph.compile(checkpointer=saver).get_state(THEIRS).values == {"notes": [Counted(1)]}


def test_records_keep_their_values_times_and_expiry(db, url):
    value = {"b": [1.0, 1e-7, None], "a": "é \\u0000"}
    with Desk.open(db, {}, workers=0), SqliteStore.from_conn_string(str(db)) as store:
        store.put(("notes", "kim"), "one", value, ttl=90.5)
    execute(db, "UPDATE store SET created_at = '2020-01-02 03:04:05'")
    report = copy_to_postgres(db, f"{url}?options=-c%20TimeZone%3DAsia/Tokyo")
    assert report.notes == ["The time to live of 1 record was rounded up to whole minutes."]
    ((minutes, left),) = query(url, "SELECT ttl_minutes, expires_at - updated_at FROM store")
    assert (minutes, left // timedelta(minutes=1)) == (91, 90)
    with PostgresStore.from_conn_string(url) as store:
        (record,) = store.search(("notes",))
    assert (record.namespace, record.key, record.value) == (("notes", "kim"), "one", value)
    assert record.created_at == datetime(2020, 1, 2, 3, 4, 5, tzinfo=UTC)


def test_a_nul_in_the_history_is_replaced_and_reported(released, url):
    db = released("0008")
    execute(db, "UPDATE signoff_events SET text = 'a' || char(0) || 'b' WHERE id = 1")
    (note,) = copy_to_postgres(db, url).notes
    assert note.startswith("In 1 text of signoff_events, NUL became U+FFFD")
    assert query(url, "SELECT text FROM signoff_events WHERE id = 1") == [("a\ufffdb",)]
