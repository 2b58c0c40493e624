"""A database that another program wrote, and goes on writing."""

import sqlite3
from contextlib import closing

import psycopg
import pytest
from langgraph.types import Command
from pydantic import BaseModel

from signoff import Conflict
from signoff.engines.local.watcher import LocalWatcher
from signoff.langgraph_support.langgraph_private import NUMBERS_QUESTIONS
from signoff.storage import graphs
from signoff.storage.opening import is_postgres
from tests.support import agents, flows
from tests.support.sides import both_databases
from tests.support.versions import HAS_TASK_PATHS
from tests.support.waiting import until

pytestmark = both_databases


def unnamed(outside, name, thread_id, graph=None):
    graph, config = outside(name, thread_id, graph)
    del config["metadata"]
    graph.invoke({"amount": 40}, config)
    return graph, config


def langgraph_rows(db):
    connect, tables = sqlite3.connect, ["checkpoints", "writes"]
    if is_postgres(db):
        connect, tables = psycopg.connect, ["checkpoints", "checkpoint_writes", "checkpoint_blobs"]
    with closing(connect(db)) as connection:
        return [connection.execute(f"SELECT * FROM {table}").fetchall() for table in tables]


def test_looking_changes_none_of_its_rows(db, outside, open_desk):
    for name in flows.graphs().keys() - {"asynchronous"}:
        graph, config = outside(name, name)
        graph.invoke({"amount": 40}, config)
    unnamed(outside, "chain", "nameless")
    before = langgraph_rows(db)

    desk = open_desk()
    desk.refresh()
    user = desk.as_user("lee")
    for item in desk.waiting():
        user.thread(item.thread_id), user.remedies(item.thread_id), user.checkpoints(item.thread_id)
    user.assign(user.unassigned()[0].key, "chain")

    assert {item.thread_id for item in desk.waiting()} == flows.graphs().keys() - {
        "asynchronous"
    } | {"nameless"}
    assert langgraph_rows(db) == before


@pytest.mark.parametrize(
    "name", ["chain", "twice", "parallel", "nested", "payment", "agent", "sent"]
)
def test_the_quick_reading_gives_the_items_of_the_full_one(outside, open_desk, name):
    graphs = flows.graphs() | {"agent": agents.agent([agents.PAY])}
    graphs["sent"] = agents.agent([agents.PAY, agents.MAIL], mode="per_call")
    graph, config = outside(name, "theirs", graphs[name])
    graph.invoke({"amount": 40, "messages": ["Pay"]}, config)
    if name == "twice":
        graph.invoke(Command(resume="one"), config)
    desk = open_desk(graphs)
    desk.refresh()
    quick = desk.core.engine.glance(
        desk.core.stored("theirs").thread_config, desk.core.queries.head("theirs")
    )
    assert (quick is None) == (name == "nested") or not (NUMBERS_QUESTIONS and HAS_TASK_PATHS)
    full = desk.core.engine.read(desk.core.stored("theirs").thread_config).items
    assert sorted(desk.waiting(), key=lambda i: i.id) == sorted(full, key=lambda i: i.id) != []


def test_threads_come_and_go_by_themselves(desk, outside):
    for thread_id in ("old", "answered", "new"):
        graph, config = outside("chain", thread_id)
        graph.invoke({}, config)
    until(lambda: len(desk.waiting()) == 3)

    graph.invoke(Command(resume="yes"), outside("chain", "answered")[1])
    graph.checkpointer.delete_thread("old")

    # Well within the minute after which every thread is compared anyway.
    until(lambda: [item.thread_id for item in desk.waiting()] == ["new"])


def test_a_thread_whose_job_has_begun_is_left_to_its_worker(open_desk, outside):
    desk = open_desk(workers=0)
    for thread_id in ("begun", "queued"):
        desk.submit("chain", {}, thread_id=thread_id)
    assert desk.core.ledger.begin("begun", has_owner_lock=False)
    desk.core.watcher.close()
    for thread_id in ("begun", "queued"):
        graph, config = outside("chain", thread_id)
        graph.invoke({}, config)
    assert [thread_id for thread_id, _ in desk.core.queries.changed(None)[0]] == ["queued"]


def test_a_thread_with_no_graph_waits_until_a_person_names_one(desk, outside, world):
    for thread_id in "abc":
        graph, config = unnamed(outside, "chain", thread_id)
    unnamed(outside, "parallel", "other")
    desk.refresh()
    user = desk.as_user("lee")
    groups = {group.waits_at[0]: group for group in user.unassigned()}
    alike = groups["review"]
    assert (alike.count, alike.suggestions, groups["left"].suggestions) == (
        3,
        ["chain"],
        ["parallel"],
    )
    assert {thread.subject for thread in alike.threads} == {"first · Amount: 40"}
    assert desk.waiting() == user.threads() == []
    with pytest.raises(Conflict, match="until it is assigned"):
        desk.end("a", by="lee")
    with pytest.raises(Conflict, match="cannot have written"):
        user.assign(alike.key, "parallel")

    assert user.assign(alike.key, "chain", "c") == 1
    desk.wait(desk.decide(desk.waiting()[0].id, "reply", "ours", by="lee").thread_id)
    assert graph.get_state(config).values["answers"] == [["first", "ours"]]
    assert desk.history("c")[0].text == "Assigned to chain by lee"

    assert user.assign(alike.key, "chain") == 2
    assert [item.thread_id for item in desk.waiting()] == ["a", "b"]


def test_an_assumed_graph_takes_only_the_threads_that_fit_it(open_desk, outside):
    unnamed(outside, "chain", "fits")
    unnamed(outside, "parallel", "other")
    with open_desk() as desk:
        desk.refresh()
    desk = open_desk(assume_graph="chain")
    desk.refresh()
    assert [item.thread_id for item in desk.waiting()] == ["fits"]
    assert [group.count for group in desk.as_user("lee").unassigned()] == [1]


@pytest.mark.parametrize("pause", ["interrupt", "breakpoint", "one of two"])
def test_a_renamed_node_is_named_and_the_thread_comes_back_with_it(open_desk, outside, db, pause):
    def build(name):
        graph = flows.line(**{name: flows.asking("first")})
        if pause == "one of two":
            graph.add_node("other", flows.asking("other")).add_edge("__start__", "other")
        return graph.compile(interrupt_before=[name] if pause == "breakpoint" else [])

    graph, config = outside("g", "theirs", build("review"))
    graph.invoke({"amount": 1}, config)
    before = langgraph_rows(db)
    for name, status in [("review", "waiting"), ("renamed", "failed"), ("review", "waiting")]:
        with open_desk({"g": build(name)}) as desk:
            desk.refresh()
            thread = desk.thread("theirs")
            assert (thread.status, bool(desk.waiting())) == (status, status == "waiting")
            assert status == "waiting" or "the node 'review'" in thread.error
    assert langgraph_rows(db) == before


def test_the_second_start_reads_no_thread_again(open_desk, outside, monkeypatch):
    graph, config = outside("chain", "theirs")
    graph.invoke({"amount": 40}, config)
    read, observe = [], LocalWatcher.observe
    monkeypatch.setattr(
        LocalWatcher, "observe", lambda self, *ids: (read.extend(ids), observe(self, *ids))
    )
    for _ in range(2):
        with open_desk() as desk:
            desk.refresh()
    assert read == ["theirs"]


class Invoice(BaseModel):
    total: int


def test_a_blocked_type_names_the_setting_that_allows_it(open_desk, outside):
    def build():
        return flows.line(
            draft=lambda _: {"answers": [Invoice(total=7)]}, review=flows.asking("first")
        )

    graph, config = outside("g", "theirs", build())
    graph.invoke({}, config)
    name = f"{Invoice.__module__}.Invoice"
    with open_desk({"g": build()}) as desk:
        assert f"SIGNOFF_ALLOW_TYPES={name}" in desk.thread("theirs").error

    desk = open_desk({"g": build()}, allow_types=[name])
    desk.refresh()
    desk.decide(desk.waiting()[0].id, "reply", "yes", by="lee")
    assert desk.wait("theirs").values["answers"][0] == Invoice(total=7)


def test_indexing_a_thread_anew_does_not_count_as_a_change(desk, start):
    thread = start(desk, "chain")
    graphs.forget_revisions(desk.core.database, "chain")
    desk.refresh()
    assert desk.thread(thread.id) == thread
