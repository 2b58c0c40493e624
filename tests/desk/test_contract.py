import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from signoff import Conflict, Desk, InvalidAnswer
from signoff.domain.people import Person
from tests.support import flows
from tests.support.sides import both_databases, everywhere
from tests.support.waiting import until


@both_databases
def test_the_main_job(db):
    with Desk.open(db) as desk:
        thread = desk.submit("upsert_trail", "Learning Rust on Udemy for 6 weeks", owner="kim")
        item = desk.wait(thread.id).items[0]
        assert (item.title, item.subject, item.owner) == (
            "Add a learning plan",
            "Rust on Udemy",
            "kim",
        )
        desk.decide(item.id, "edit", {"platform": "Coursera"}, by="lee")
        item = desk.wait(thread.id).items[0]
        assert desk.store.get(("career",), "kim") is None
        desk.decide(item.id, "approve", by="lee")

        assert desk.wait(thread.id).status == "done"
        assert desk.store.get(("career",), "kim").value["trails"] == [item.data]
        assert (item.data["platform"], item.data["duration_weeks"]) == ("Coursera", 6)


@both_databases
def test_plain_approval_waits_until_the_errors_are_answered(db):
    with Desk.open(db) as desk:
        thread = desk.wait(desk.submit("upsert_trail", "Learning Rust").id)
        item = thread.items[0]
        with pytest.raises(InvalidAnswer, match="platform"):
            desk.decide(item.id, "approve", by="lee")
        desk.decide(item.id, "approve", {"platform": "Udemy"}, by="lee")
        assert desk.wait(thread.id).status == "done"
        assert desk.store.get(("career",), "me").value["trails"][0]["platform"] == "Udemy"


@everywhere
def test_history_says_who_did_what(desk, start):
    thread = start(desk, "payment", by="sam")
    decision = desk.decide(thread.items[0].id, "cancel", by="lee", note="Paid already")
    assert desk.wait(thread.id).status == "cancelled"

    history = desk.history(thread.id)
    assert [(e.by, e.text) for e in history] == [
        ("sam", "Submitted by sam"),
        ("sam", "Waiting for review: Pay?"),
        ("lee", "Cancelled by lee"),
        ("lee", "Cancelled."),
    ]
    assert (history[2].note, history[2].decision_id) == ("Paid already", decision.id)
    assert [e.at for e in history] == sorted(e.at for e in history)
    assert history[-1].at <= datetime.now(UTC)


@both_databases
def test_waiting_is_oldest_first_and_can_be_filtered_searched_and_paged(desk, start):
    owners = ["Élodie", "100%", "kim", "kim"]
    ids = [start(desk, "payment", {"amount": 7001 + n}, owner=o).id for n, o in enumerate(owners)]
    other = start(desk, "chain").id

    def listed(**options):
        return [item.thread_id for item in desk.waiting(**options)]

    assert listed() == [*ids, other]
    assert listed(graph="payment", limit=2, offset=1) == ids[1:3]
    assert listed(search="éLODIE") == ids[:1]
    assert listed(search="%") == ids[1:2]
    assert listed(search="7004 kim") == ids[3:]


@pytest.mark.parametrize("value", [False, 0, 1.0, None, {}, "", [1, {"a": 2.5}]])
@everywhere
def test_a_plain_answer_arrives_as_it_was_given(desk, start, value):
    thread = start(desk, "chain")
    desk.decide(thread.items[0].id, "reply", value, by="lee")
    ((_, arrived),) = desk.wait(thread.id).values["answers"]
    assert (arrived, type(arrived)) == (value, type(value))


@everywhere
def test_an_async_graph_runs_and_saves(desk, start):
    thread = start(desk, "asynchronous")
    desk.decide(thread.items[0].id, "reply", "yes", by="lee")
    assert desk.wait(thread.id).status == "done"
    assert desk.store.get(("sent",), "mail").value == {"answers": [["first", "yes"]]}


@both_databases
@pytest.mark.parametrize("first", [flows.chain, flows.asynchronous])
def test_a_subgraph_may_keep_no_checkpoints(open_desk, start, world, first):
    inner = flows.line(aside=flows.doing("aside")).compile(checkpointer=False)
    desk = open_desk({"g": first().add_node("inner", inner).add_edge("__start__", "inner")})
    assert (start(desk, "g").status, world.effects("aside")) == ("waiting", [("aside",)])


@both_databases
def test_a_compiled_graph_keeps_its_own_checkpointer(open_desk, start):
    saver = InMemorySaver()
    graph = flows.chain().compile(checkpointer=saver)
    assert start(open_desk({"g": graph}), "g").status == "waiting"
    assert (graph.checkpointer, list(saver.list(None))) == (saver, [])


@everywhere
def test_context_and_configurable_are_supplied_again_after_a_restart(open_desk):
    with open_desk() as desk:
        options = {"owner": "kim", "context": {"region": "us"}, "configurable": {"tier": [1]}}
        thread = desk.wait(desk.submit("contextual", {}, **options).id)
    desk = open_desk()
    desk.decide(thread.items[0].id, "reply", "yes", by="lee")

    context, tier = desk.wait(thread.id).values["answers"]
    assert (context["owner"], context["region"], tier) == ("kim", "us", [1])
    assert date.fromisoformat(context["today"]) == thread.created_at.astimezone().date()


@both_databases
def test_today_is_the_submitters(desk):
    zones = ["Pacific/Kiritimati", "Etc/GMT+12"]  # 26 hours apart, so never the same day
    for zone in zones:
        thread = desk.wait(
            desk.as_user(Person("lee", zone, "reviewer")).submit("contextual", {}).id
        )
        desk.decide(thread.items[0].id, "reply", "yes", by="lee")
        today = desk.wait(thread.id).values["answers"][0]["today"]
        assert today == thread.created_at.astimezone(ZoneInfo(zone)).date().isoformat()


@everywhere
def test_the_owner_is_the_one_in_the_context(desk, start):
    assert start(desk, "contextual").owner == "me"
    assert start(desk, "contextual", owner="kim", context={"owner": "sam"}).owner == "sam"
    assert start(desk, "chain", owner="kim").owner == "kim"
    assert start(desk, "chain").owner is None


@everywhere
def test_a_known_thread_id_starts_nothing(desk, start, world):
    first = start(desk, "chain", thread_id="order-1")
    assert start(desk, "payment", thread_id="order-1") == first
    assert world.effects() == [("draft",)]


@both_databases
def test_jobs_wait_for_a_desk_that_has_workers_and_their_graph(open_desk, world):
    clerk = open_desk(workers=0)
    thread = clerk.submit("chain", {}, configurable={"world": str(world.folder)})
    open_desk({"other": flows.twice()})
    with pytest.raises(TimeoutError):
        clerk.wait(thread.id, timeout=0.5)
    assert clerk.thread(thread.id).status == "running"

    open_desk()
    assert clerk.wait(thread.id).status == "waiting"


@both_databases
def test_decisions_go_before_starts(open_desk, start, world):
    with open_desk() as desk:
        waiting = start(desk, "payment")
    clerk = open_desk(workers=0)
    queued = clerk.submit("chain", {}, configurable={"world": str(world.folder)})
    clerk.decide(waiting.items[0].id, "approve", by="lee")

    open_desk(workers=1).wait(queued.id)

    assert world.effects() == [("pay", 40), ("draft",)]


@both_databases
def test_closing_lets_the_running_job_finish_and_keeps_the_queued_one(open_desk):
    entered, release = threading.Event(), threading.Event()

    def slow(state):
        entered.set()
        release.wait(30)

    graphs = {"g": flows.line(slow=slow)}
    desk = open_desk(graphs, workers=1)
    running, queued = desk.submit("g", {}), desk.submit("g", {})
    assert entered.wait(30)
    with ThreadPoolExecutor() as pool:
        closing = pool.submit(desk.close)
        until(lambda: desk.core.workers._closing_since)
        release.set()
        closing.result()

    clerk = open_desk(graphs, workers=0)
    assert [clerk.thread(t.id).status for t in (running, queued)] == ["done", "running"]


@everywhere
def test_runs_carry_the_graph_and_the_decision_in_their_metadata(desk, start, outside):
    thread = start(desk, "chain")
    decision = desk.decide(thread.items[0].id, "reply", "yes", by="lee")
    desk.wait(thread.id)
    graph, config = outside("chain", thread.id)
    metadata = graph.get_state(config).metadata
    assert (metadata["graph_id"], metadata["decision_id"]) == ("chain", decision.id)


@both_databases
def test_another_programs_thread_comes_and_goes(desk, outside):
    graph, config = outside("twice", "theirs")
    graph.invoke({}, config)

    desk.decide(until(desk.waiting)[0].id, "reply", "ours", by="lee")
    (second,) = desk.wait("theirs").items
    assert graph.invoke(Command(resume="theirs"), config)["answers"][0] == ["first", "ours"]
    desk.refresh()
    assert (desk.waiting(), desk.thread("theirs").status) == ([], "done")
    with pytest.raises(Conflict):
        desk.decide(second.id, "reply", "late", by="lee")


@both_databases
def test_a_thread_that_is_deleted_elsewhere_leaves_the_inbox(desk, start, outside):
    thread = start(desk, "chain")
    outside("chain", thread.id)[0].checkpointer.delete_thread(thread.id)
    desk.refresh()
    assert desk.waiting() == []


@both_databases
def test_an_answer_that_stuck_in_another_program_makes_a_failed_thread(desk, start, outside, world):
    thread = start(desk, "chain")
    graph, config = outside("chain", thread.id)
    world.break_("first")
    with pytest.raises(RuntimeError):
        graph.invoke(Command(resume="theirs"), config)
    assert desk.thread(thread.id).status == "failed"

    world.mend("first")
    graph.invoke(None, config)
    assert desk.thread(thread.id).status == "done"


@both_databases
def test_a_thread_left_in_mid_run_goes_on_only_when_a_person_asks(desk, outside, world):
    graph, config = outside("chain", "theirs")
    graph.invoke({}, config, interrupt_before=["draft"])
    assert (desk.wait("theirs").status, world.effects()) == ("running", [])
    desk.retry("theirs", by="kim")
    assert desk.wait("theirs").status == "waiting"
