"""`desk.send`: another turn on a thread that is over."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from decimal import Decimal

import pytest
from langchain_core.messages import HumanMessage
from langgraph.graph import START, StateGraph
from pydantic import BaseModel
from sqlalchemy import update

from signoff import Conflict, InvalidInput, NotFound
from signoff.config.paths import SITE
from signoff.desk import thread_actions
from signoff.desk.maintenance import Maintenance
from signoff.domain.messages import conversation
from signoff.domain.people import Person
from signoff.domain.reviews import result, reviews
from signoff.engines.local.invoking import Invoker
from signoff.engines.server import remote_thread
from signoff.errors import Forbidden
from signoff.storage.tables import threads
from signoff.storage.turns import Turns
from tests.support import turn_graphs
from tests.support.sides import both_databases, everywhere

RUST = "Learning Rust on Udemy for 6 weeks"
MILK = "Remind me to buy milk tomorrow"


@pytest.fixture
def open_desk(open_desk, side):
    usual = None if side == "server" else turn_graphs.served()
    return lambda graphs=usual, **options: open_desk(graphs, **options)


@pytest.fixture
def set_day(monkeypatch):
    return lambda day: monkeypatch.setattr(
        thread_actions, "local_today", lambda: date.fromisoformat(day)
    )


@pytest.fixture
def theirs(outside, side, request):
    """Another program's turn."""

    def theirs(name, words, **options):
        thread_id = "7b0c2f1e-0000-4000-8000-000000000001"
        graph, config = outside(name, thread_id, turn_graphs.served()[name])
        input = {"messages": [{"role": "user", "content": words}]}
        if side == "server":
            sdk = request.getfixturevalue("sdk")
            sdk.threads.create(thread_id=thread_id, if_exists="do_nothing")
            context = {"world": config["configurable"]["world"]} | options.get("context", {})
            sdk.runs.wait(thread_id, name, input=input, config={"configurable": context})
        else:
            graph.invoke(input, config, **options)
        return thread_id

    return theirs


def texts(thread):
    return [turn["text"] for turn in conversation(thread.values)]


def kinds(desk, thread):
    return [event.kind for event in desk.history(thread.id)]


def sent(desk, thread, words, by="kim"):
    return desk.wait(desk.send(thread.id, words, by=by).id)


def answered(desk, thread, answer="yes", question=0):
    return desk.wait(desk.decide(thread.items[question].id, "reply", answer, by="lee").thread_id)


@everywhere
def test_a_message_is_another_turn_with_the_threads_own_settings(desk, world):
    settings = {
        "context": {"region": "eu"},
        "configurable": {"world": str(world.folder), "tier": 2},
    }
    first = desk.wait(desk.submit("echo", "one", owner="ada", by="ada", **settings).id)

    thread = sent(desk, sent(desk, first, "two"), {"messages": [("user", "three")]}, by="lee")

    assert (thread.status, thread.owner) == ("done", "ada")
    assert texts(thread)[2:] == ["two", "You said two.", "three", "You said three."]
    assert world.effects() == [("answer", words, "eu", 2) for words in ("one", "two", "three")]
    assert [(e.kind, e.text) for e in desk.history(thread.id) if e.is_signed] == [
        ("submitted", "Submitted by ada"),
        ("sent", "Message sent by kim"),
        ("sent", "Message sent by lee"),
    ]
    assert [each.id for each in desk.as_user("kim").threads(search="three")] == [thread.id]


@everywhere
def test_only_a_thread_that_is_over_takes_a_message(desk, start, world):
    thread = start(desk, "cashier", "buy tea")
    with pytest.raises(Conflict, match="waits for review"):
        desk.send(thread.id, "hello", by="kim")
    delayed = desk.decide(thread.items[0].id, "reply", "yes", by="lee", delay=600)
    with pytest.raises(Conflict, match="work under way"):
        desk.send(thread.id, "hello", by="kim")
    desk.undo(delayed.id, by="lee")
    world.break_("pay")
    assert answered(desk, thread).status == "failed"
    with pytest.raises(Conflict, match="has failed"):
        desk.send(thread.id, "hello", by="kim")
    with pytest.raises(NotFound):
        desk.send("nothing", "hello", by="kim")
    assert "sent" not in kinds(desk, thread)


@pytest.mark.parametrize(
    ("input", "by"),
    [("", "kim"), (None, "kim"), ("x" * 200_001, "kim"), ("hello", " ")],
    ids=["blank", "no text", "too long", "no name"],
)
def test_bad_input_starts_no_turn(desk, start, input, by):
    thread = start(desk, "echo", "one")
    with pytest.raises(InvalidInput):
        desk.send(thread.id, input, by=by)
    assert desk.thread(thread.id) == thread


class Order(BaseModel):
    customer: str
    amount: int


def test_a_later_input_is_checked_together_with_the_state(open_desk):
    graph = StateGraph(Order).add_node("keep", lambda order: {}).add_edge(START, "keep")
    desk = open_desk({"order": graph})
    thread = desk.wait(desk.submit("order", {"customer": "Acme", "amount": 1}).id)
    with pytest.raises(InvalidInput) as refused:
        desk.send(thread.id, {"amount": "many"}, by="kim")
    assert [*refused.value.fields] == ["amount"]
    assert sent(desk, thread, {"amount": 2}).values == {"customer": "Acme", "amount": 2}


@everywhere
def test_of_two_simultaneous_messages_one_is_sent(open_desk, start, world, monkeypatch):
    desks = [open_desk(), open_desk()]
    thread, both_checked, store = start(desks[0], "echo", "one"), threading.Barrier(2), Turns.send
    monkeypatch.setattr(Turns, "send", lambda *given: (both_checked.wait(60), store(*given)))

    with ThreadPoolExecutor(2) as pool:
        tries = [pool.submit(desk.send, thread.id, "two", by="kim") for desk in desks]

    assert sorted(isinstance(each.exception(), Conflict) for each in tries) == [False, True]
    assert texts(desks[0].wait(thread.id))[2:] == ["two", "You said two."]
    assert len(world.effects()) == 2


@everywhere
def test_a_message_is_stored_until_a_worker_comes(open_desk, start, world):
    with open_desk() as desk:
        thread = start(desk, "echo", "one")
    clerk = open_desk(workers=0)

    stored = clerk.send(thread.id, "two", by="kim")

    assert (stored.status, len(world.effects())) == ("running", 1)
    assert clerk.as_user("kim").message_on_its_way(stored) == "two"
    thread = open_desk().wait(thread.id)
    assert texts(thread)[2:] == ["two", "You said two."]
    assert clerk.as_user("kim").message_on_its_way(thread) is None


@everywhere
def test_retrying_a_turn_does_not_send_its_message_again(desk, start, world):
    thread = start(desk, "echo", "one")
    world.break_("answer")
    assert sent(desk, thread, "two").status == "failed"
    world.mend("answer")
    desk.retry(thread.id, by="kim")
    assert texts(desk.wait(thread.id)) == ["one", "You said one.", "two", "You said two."]


def everywhere_it_is_taken(*graphs):
    sides = [(side, graph) for side in ("sqlite", "postgres", "server") for graph in graphs]
    sides.remove(("server", "cashier_inside"))
    return pytest.mark.parametrize(("side", "graph"), sides)


@everywhere_it_is_taken("cashier", "cashier_inside", "cashier_stopping", "cashier_deferring")
def test_what_an_ended_turn_left_pending_never_runs(desk, start, world, graph):
    thread = start(desk, graph, "buy tea")
    desk.end(thread.id, by="lee")

    assert sent(desk, thread, "hello").status == "done"

    again = sent(desk, thread, "buy tea")
    assert (again.status, world.effects()) == ("waiting", [])
    with pytest.raises(Conflict):
        desk.decide(thread.items[0].id, thread.items[0].actions[0], by="lee")


@everywhere
def test_a_breakpoint_stops_each_turn(desk, start, world):
    thread = start(desk, "cashier_stopping", "buy tea")
    for action, words in [("cancel", "buy milk"), ("approve", "buy rum")]:
        desk.wait(desk.decide(thread.items[0].id, action, by="lee").thread_id)
        thread = sent(desk, thread, words)
    assert (thread.status, world.effects()) == ("waiting", [("pay", "buy milk")])


@everywhere_it_is_taken("cashier", "cashier_inside", "cashier_afresh")
def test_the_same_question_is_asked_anew_in_the_next_turn(desk, start, world, graph):
    first = start(desk, graph, "buy tea")
    second = sent(desk, answered(desk, first), "buy tea")
    assert second.items[0].id != first.items[0].id
    assert (answered(desk, second, "no").status, world.effects()) == ("done", [("pay", "buy tea")])


@both_databases
def test_a_subgraph_behind_a_breakpoint_does_not_repeat_its_last_answer(open_desk, start, world):
    desk = open_desk({"g": turn_graphs.cashier_inside().compile(interrupt_before=["review"])})

    def past_the_breakpoint(thread):
        return desk.wait(desk.decide(thread.items[0].id, "approve", by="lee").thread_id)

    thread = answered(desk, past_the_breakpoint(start(desk, "g", "buy tea")))
    thread = past_the_breakpoint(sent(desk, thread, "buy rum"))

    assert [item.data["question"] for item in thread.items] == ["Pay for buy rum?"]
    assert world.effects() == [("pay", "buy tea")]


@both_databases
def test_a_signature_of_an_ended_turn_does_not_count_in_the_next(desk, start, world):
    thread = start(desk, "cosigned", "legal finance")
    legal = next(n for n, item in enumerate(thread.items) if item.node == "legal")
    desk.end(answered(desk, thread, question=legal).id, by="lee")

    assert answered(desk, sent(desk, thread, "finance")).status == "done"

    assert world.effects() == []


@both_databases
@pytest.mark.parametrize("is_inside", [False, True])
def test_a_signature_that_a_finished_turn_left_unused_does_not_count(
    open_desk, start, world, monkeypatch, is_inside
):
    graph = turn_graphs.cosigned()
    if is_inside:
        inner = graph.compile(checkpointer=True)
        graph = StateGraph(turn_graphs.Chat).add_node("sign", inner).add_edge(START, "sign")
    desk = open_desk({"g": graph})
    thread = answered(desk, start(desk, "g", "legal"))
    with monkeypatch.context() as patched:  # It fails between the clearing and the run.
        patched.setattr(Invoker, "run", lambda *given: 1 / 0)
        assert sent(desk, thread, "finance").status == "failed"
    desk.retry(thread.id, by="kim")

    assert answered(desk, desk.wait(thread.id)).status == "done"

    assert world.effects() == []


def expect_refusal(desk, thread, why):
    before = kinds(desk, thread)
    with pytest.raises(Conflict, match=f"{why}.*: start a new thread") as refused:
        desk.send(thread.id, "finance", by="kim")
    assert desk.as_user("kim").bar_to_sending(thread.id) == str(refused.value)
    assert kinds(desk, thread) == before


@pytest.mark.parametrize("side", ["server"])
@pytest.mark.parametrize("graph", ["cosigned", "cosigned_undrawn"])
def test_a_server_refuses_a_turn_that_would_count_an_old_signature(desk, start, world, graph):
    thread = start(desk, graph, "legal finance")
    legal = next(n for n, item in enumerate(thread.items) if item.node == "legal")
    desk.end(answered(desk, thread, question=legal).id, by="lee")

    expect_refusal(desk, thread, "waits for several")

    assert world.effects() == []


@pytest.mark.parametrize("side", ["server"])
def test_a_server_takes_turns_until_one_leaves_a_signature_unused(desk, start, world, monkeypatch):
    monkeypatch.setattr(remote_thread, "HISTORY_PAGE", 3)
    thread = answered(desk, answered(desk, start(desk, "cosigned", "legal finance")))
    desk.end(sent(desk, thread, "legal finance").id, by="lee")
    assert answered(desk, sent(desk, thread, "legal")).status == "done"

    expect_refusal(desk, thread, "waits for several")

    assert world.effects() == [("pay", "legal finance")]


@pytest.mark.parametrize("side", ["server"])
def test_a_server_refuses_a_turn_after_a_signature_that_it_does_not_draw(desk, start):
    thread = answered(desk, start(desk, "cosigned_undrawn", "legal"))
    expect_refusal(desk, thread, "waits for several")


def answered_unsaved(sdk, graph, words, answer, world):
    """By another program, whose runs save only their last step."""
    thread_id = sdk.threads.create()["thread_id"]
    options = {"config": {"configurable": {"world": str(world.folder)}}, "durability": "exit"}
    sdk.runs.wait(thread_id, graph, input={"messages": [("user", words)]}, **options)
    sdk.runs.wait(thread_id, graph, command={"resume": answer}, **options)
    return thread_id


@pytest.mark.parametrize("side", ["server"])
def test_a_server_refuses_a_turn_after_a_signature_in_steps_that_were_not_saved(desk, sdk, world):
    thread = desk.thread(answered_unsaved(sdk, "cosigned", "legal", "yes", world))
    expect_refusal(desk, thread, "waits for several")


@pytest.mark.parametrize("side", ["server"])
def test_an_agent_whose_routers_are_not_drawn_takes_turn_after_turn(desk, start, world):
    thread = answered(desk, start(desk, "agent_undrawn", "buy tea"))
    thread = answered(desk, sent(desk, thread, "buy rum"), "no")
    thread = sent(desk, sent(desk, thread, "hello"), "buy milk")
    assert (thread.status, world.effects()) == ("waiting", [("pay", "buy tea")])


@pytest.mark.parametrize("side", ["server"])
def test_an_agent_takes_a_turn_after_its_subagents_call_was_approved(desk, start, world):
    (item,) = start(desk, "agent_with_helper", "Pay Acme").items
    thread = desk.wait(desk.decide(item.id, "approve", by="lee").thread_id)
    assert (sent(desk, thread, "Thanks").status, len(world.effects())) == ("done", 1)


@pytest.mark.parametrize("side", ["server"])
def test_a_server_refuses_a_turn_if_one_join_has_begun_another(desk, start):
    thread = answered(desk, answered(desk, start(desk, "cosigned_twice", "legal finance")))
    expect_refusal(desk, thread, "waits for several")


@pytest.mark.parametrize("side", ["server"])
@pytest.mark.parametrize(
    "graph", ["cashier_inside", "cashier_unseen", "cashier_in_a_task", "cashier_deep_inside"]
)
def test_a_server_refuses_a_turn_once_a_subgraph_has_kept_a_result(desk, start, world, graph):
    thread = answered(desk, sent(desk, start(desk, graph, "hello"), "buy tea"))

    expect_refusal(desk, thread, "earlier turn's result")

    assert world.effects() == [("pay", "buy tea")]


@pytest.mark.parametrize("side", ["server"])
@pytest.mark.parametrize("graph", ["bundled_todo", "bundled_agent"])
def test_a_bundled_graph_on_a_server_takes_turns_on_their_own_days(desk, set_day, graph):
    set_day("2031-03-03")
    thread = desk.wait(desk.submit(graph, MILK, owner=f"turns-{graph}").id)
    thread = desk.wait(desk.decide(thread.items[0].id, "approve", by="lee").thread_id)
    for day, due in [("2031-03-10", "2031-03-11"), ("2031-03-17", "2031-03-18")]:
        set_day(day)
        (item,) = sent(desk, thread, "Remind me to buy tea tomorrow").items
        assert due in str(item.data)
        desk.end(thread.id, by="lee")


@everywhere
def test_a_turn_has_the_day_on_which_it_was_sent_until_it_is_over(desk, start, world, set_day):
    set_day("2031-03-03")
    thread = start(desk, "dated", "one")
    desk.end(thread.id, by="lee")
    set_day("2031-03-10")
    thread = sent(desk, thread, "two")
    assert thread.items[0].data["question"] == "Is it 2031-03-10?"
    set_day("2031-03-12")
    world.break_("note")
    assert answered(desk, thread).status == "failed"
    world.mend("note")
    desk.retry(thread.id, by="kim")

    answered(desk, sent(desk, desk.wait(thread.id), "three"))

    assert world.effects() == [("note", "2031-03-10")] * 2 + [("note", "2031-03-12")]


@everywhere
def test_another_day_that_the_caller_gave_stays(desk, world, set_day):
    set_day("2031-03-03")
    options = {"context": {"today": "2031-03-04"}, "configurable": {"world": str(world.folder)}}
    thread = answered(desk, desk.wait(desk.submit("dated", "one", **options).id))
    set_day("2031-03-10")
    answered(desk, sent(desk, thread, "two"))
    assert world.effects() == [("note", "2031-03-04")] * 2


def test_tomorrow_counts_from_the_senders_own_day(open_desk):
    desk = open_desk(SITE / "langgraph.json")
    # These two never have the same day.
    west, east = (
        desk.as_user(Person("kim", role="reviewer", timezone=zone))
        for zone in ("Etc/GMT+12", "Etc/GMT-14")
    )
    thread = desk.wait(west.submit("todo", "Show my todos").id)
    before = east.today()

    (item,) = desk.wait(east.send(thread.id, MILK).id).items

    assert date.fromisoformat(item.data["due_date"]) - timedelta(1) in (before, east.today())


@pytest.mark.parametrize(
    ("context", "due"), [({}, "2031-03-11"), ({"today": "2020-01-01"}, "2020-01-02")]
)
def test_a_thread_of_an_earlier_version_is_judged_by_its_date(open_desk, set_day, context, due):
    desk = open_desk(SITE / "langgraph.json")
    thread = desk.wait(desk.submit("todo", "Show my todos", context=context).id)
    with Turns(desk.core.database)._write(thread.id) as connection:
        connection.execute(update(threads).values(configurable={}))
    set_day("2031-03-10")
    assert sent(desk, thread, MILK).items[0].data["due_date"] == due


def test_another_programs_todo_thread_gets_the_day_of_the_message(open_desk, outside, set_day):
    desk = open_desk(SITE / "langgraph.json")
    graph, config = outside("todo", "theirs", desk.core.catalog["todo"].graph.builder)
    graph.invoke({"messages": [("user", "Show my todos")]}, config, context={"owner": "ada"})
    set_day("2031-03-10")
    (item,) = sent(desk, desk.thread("theirs"), MILK).items
    assert (item.owner, item.data["due_date"]) == ("ada", "2031-03-11")


@both_databases
def test_a_later_turn_leaves_earlier_accounts_as_they_were(desk, start, world):
    thread = start(desk, "cosigned", "legal finance")
    beside = desk.decide(thread.items[0].id, "reply", "yes", by="lee")
    desk.end(desk.wait(thread.id).id, by="lee")
    thread = sent(desk, thread, "legal finance")
    world.break_("pay")
    answered(desk, answered(desk, thread))
    desk.end(thread.id, by="lee")
    earlier = [e.decision_id for e in desk.history(thread.id) if e.kind == "decided"]
    before = [*map(desk.decision, earlier)]
    assert (before[0].id, before[0].led_to, before[2].state) == (beside.id, "siblings", "failed")

    desk.end(sent(desk, thread, "legal").id, by="ada")
    thread = sent(desk, thread, "legal finance")
    for item in thread.items:
        desk.decide(item.id, "reply", "yes", by="ada")
    assert desk.wait(thread.id).status == "failed"
    assert desk.as_user("lee").failed_decisions() == []
    world.mend("pay")
    desk.retry(thread.id, by="ada")

    assert desk.wait(thread.id).status == "done"
    assert [*map(desk.decision, earlier)] == before


@both_databases
def test_an_edit_in_an_ended_turn_is_no_correction_of_the_next(open_desk):
    desk = open_desk(SITE / "langgraph.json")
    thread = desk.wait(desk.submit("upsert_trail", RUST).id)
    desk.decide(thread.items[0].id, "edit", {"platform": "Coursera"}, by="lee")
    desk.end(desk.wait(thread.id).id, by="lee")
    thread = sent(desk, thread, "Learning Go on Udemy for 2 weeks")
    desk.wait(desk.decide(thread.items[0].id, "approve", by="lee").thread_id)

    reports = desk.core.reports
    for decisions in (reports.decisions(), reports.of_revised_threads(None, None)):
        assert [*map(result, reviews(decisions))] == ["approved unchanged"]


def test_whoever_sent_a_message_cannot_approve_what_it_led_to(desk, start):
    thread = start(desk, "cashier", "hello", by="ada")
    kim, ada, lee = (
        desk.as_user(Person(name, role="reviewer", verified=True), self_approval=False)
        for name in ("kim", "ada", "lee")
    )
    (item,) = desk.wait(kim.send(thread.id, "buy tea").id).items

    for barred in (kim, ada):
        assert barred.next_item() is None
        with pytest.raises(Forbidden):
            barred.decide(item.id, "reply", "yes")
    assert lee.next_item() == item
    assert next(e for e in desk.history(thread.id) if e.kind == "sent").verified


@both_databases
def test_another_programs_thread_takes_no_message_until_its_context_is_known(desk, theirs, world):
    thread = desk.thread(theirs("echo", "one", context={"region": "test"}))
    with pytest.raises(Conflict, match="context that LangGraph does not keep"):
        desk.send(thread.id, "two", by="kim")

    desk.supply_context(thread.id, {"region": "staging"}, by="ada")

    assert sent(desk, sent(desk, thread, "two"), "three").status == "done"
    assert [effect[2] for effect in world.effects()] == ["test", "staging", "staging"]


def test_a_message_is_held_if_its_context_is_withdrawn_before_it_runs(open_desk, theirs, world):
    clerk = open_desk(workers=0, config={"graphs": {"echo": {"context": {"region": "eu"}}}})
    thread_id = clerk.send(theirs("echo", "one", context={"region": "eu"}), "two", by="kim").id
    desk = open_desk(config={})
    assert (desk.wait(thread_id).status, len(world.effects())) == ("failed", 1)

    desk.supply_context(thread_id, {"region": "us"}, by="ada")
    desk.retry(thread_id, by="ada")

    assert desk.wait(thread_id).status == "done"
    assert world.effects()[1:] == [("answer", "two", "us", None)]


@pytest.mark.parametrize("side", ["server"])
def test_on_a_server_a_turn_has_the_last_runs_settings_or_is_refused(desk, theirs, sdk, world):
    thread = desk.thread(theirs("echo", "one", context={"region": "test"}))
    without_runs = sdk.threads.copy(thread.id)["thread_id"]

    assert sent(desk, thread, "two").status == "done"

    assert [effect[2] for effect in world.effects()] == ["test", "test"]
    with pytest.raises(Conflict, match="no longer has the run"):
        desk.send(without_runs, "two", by="kim")


@pytest.mark.parametrize("side", ["server"])
def test_a_lost_response_causes_no_second_turn(open_desk, start, proxy):
    desk = open_desk(proxy.url)
    thread = start(desk, "echo", "one")
    proxy.after_run = lambda: None
    assert texts(sent(desk, thread, "two"))[2:] == ["two", "You said two."]


@everywhere
def test_a_message_does_not_overtake_what_another_program_has_asked_since(open_desk, theirs):
    thread_id = theirs("cashier", "hello")
    open_desk(workers=0).send(thread_id, "hello again", by="kim")
    theirs("cashier", "buy tea")

    thread = (desk := open_desk()).wait(thread_id)

    assert (thread.status, texts(thread)[-1]) == ("waiting", "buy tea")
    assert desk.history(thread_id)[-1].text.endswith("this message was not sent: “hello again”")


def test_a_removed_conversation_takes_no_message(desk, start):
    pruned, erased = start(desk, "echo", "one"), start(desk, "echo", "one", owner="ada")
    assert Maintenance(desk.core).prune(pruned.id, by="kim")
    Maintenance(desk.core).forget("ada", by="kim")
    for thread in (pruned, erased):
        with pytest.raises(Conflict, match="conversation was removed"):
            desk.send(thread.id, "two", by="kim")


@everywhere
def test_a_thread_that_was_ended_before_it_started_takes_a_message(open_desk, world):
    clerk = open_desk(workers=0)
    thread = clerk.submit("echo", "one", configurable={"world": str(world.folder)})
    clerk.end(thread.id, by="kim")
    assert texts(sent(open_desk(), thread, "two")) == ["two", "You said two."]


@everywhere
def test_a_known_id_with_another_input_is_a_conflict(open_desk, world):
    options = {"thread_id": "order-1", "configurable": {"world": str(world.folder)}}

    def check(desk):
        for same in ("one", {"messages": [HumanMessage("one")]}):
            assert desk.submit("echo", same, **options).id == "order-1"
        for other in ("two", {"messages": [("user", "one")], "verdict": "yes"}):
            with pytest.raises(Conflict, match="started with another input"):
                desk.submit("echo", other, **options)

    check(open_desk(workers=0))
    desk = open_desk()
    sent(desk, desk.wait("order-1"), "two")
    check(desk)
    assert len(world.effects()) == 2


def test_an_input_of_exact_values_is_known_again(open_desk):
    graph = StateGraph(dict).add_node("keep", lambda state: state).add_edge(START, "keep")
    desk, input = open_desk({"g": graph}), {"total": Decimal("1.50"), "tags": {"a", "b"}}
    input["order"] = {"lines": (1, 2)}
    thread = desk.wait(desk.submit("g", input, thread_id="t").id)
    assert desk.submit("g", dict(reversed(input.items())), thread_id="t") == thread
    with pytest.raises(Conflict):
        desk.submit("g", input | {"total": Decimal("1.51")}, thread_id="t")
