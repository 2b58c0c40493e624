"""Queues, priorities and deadlines."""

import pytest
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

from signoff import Desk, InvalidInput, NotFound
from signoff.domain.people import Person
from tests.support.ruled import ran, rule, start
from tests.support.waiting import until

QUEUES = {"finance": {}, "legal": {}}


def test_the_highest_priority_comes_first_and_the_first_queue_counts(ruled):
    desk = ruled(
        rule("unsure", "data.risk > 1", queue="legal", priority=99),
        rule("large", "data.amount > 100", queue="finance", priority=80),
        rule("huge", "data.amount > 1000", queue="legal", priority=90),
        queues=QUEUES,
    )
    for amount in (1, 500, 2, 5000):
        start(desk, "inbox", {"amount": amount} | ({"risk": 0} if amount == 1 else {}))
    assert [(item.data["amount"], item.queue, item.priority) for item in desk.waiting()] == [
        (5000, "finance", 90),
        (500, "finance", 80),
        (1, None, 50),
        (2, "legal", 50),
    ]
    assert [item.data["amount"] for item in desk.waiting(queue="legal")] == [2]
    with pytest.raises(NotFound, match="finance"):
        desk.waiting(queue="finanse")


def test_an_item_stays_in_the_queue_that_it_was_handed_to_also_once_it_is_edited(ruled):
    desk = ruled(rule("all", queue="finance"), queues=QUEUES)
    thread = start(desk, "kit", {"amount": 5})
    with pytest.raises(InvalidInput, match="no queue"):
        desk.hand_over(thread.items[0].id, "sales", by="Ana")
    desk.hand_over(thread.items[0].id, "legal", by="Ana", note="Check the terms")
    desk.decide(thread.items[0].id, "edit", {"amount": 6}, by="Lee")
    (item,) = desk.wait(thread.id).items
    assert (item.queue, item.ruling["handover"]) == (
        "legal",
        {"by": "Ana", "note": "Check the terms"},
    )


def test_deadlines_act_in_turn_and_once_also_after_a_restart(ruled):
    rules = [
        rule("late", after="1s", queue="legal", priority=90),
        rule("over", after="9d", auto="end"),
    ]
    with ruled(*rules, queues=QUEUES) as first:
        thread = start(first, "inbox", {"amount": 5})
    desk, _ = (ruled(*rules, queues=QUEUES) for _ in range(2))
    (item,) = until(lambda: desk.waiting(queue="legal"))
    assert (item.priority, item.ruling["deadline"]["auto"]) == (90, "end")
    desk.hand_over(item.id, "finance", by="Ana")
    desk.core.rule_actions.renew(thread.id)
    assert desk.waiting()[0].queue == "finance"
    moves = [event.text for event in desk.history(thread.id) if event.kind == "handed"]
    assert moves == ["Handed to legal by rule:late", "Handed to finance by Ana"]


@pytest.mark.parametrize(("auto", "said"), [("cancel", "Cancelled"), ("end", "Ended")])
def test_what_nobody_answers_is_not_approved(ruled, auto, said):
    desk = ruled(rule("late", after="1s", auto=auto))
    thread = start(desk, "inbox", {"amount": 5})
    until(lambda: desk.thread(thread.id).status in ("done", "cancelled"))
    assert (ran(desk, thread), desk.thread(thread.id).last_decision) == ([], f"{said} by rule:late")


@pytest.mark.parametrize(("said", "queue"), [(["Refund Ann"], "finance"), ([], None)])
def test_a_later_question_does_not_take_a_queues_conversation_out_of_it(db, said, queue):
    builder = StateGraph(MessagesState).add_edge(START, "large").add_edge("large", "other")
    for name in ("large", "other"):
        builder.add_node(name, lambda state: interrupt("Go on?") and None)
    config = {"queues": QUEUES, "rules": [rule("large", 'node == "large"', queue="finance")]}
    with Desk.open(db, {"two": builder}, config=config) as desk:
        thread = desk.wait(desk.submit("two", {"messages": said}).id)
        desk.decide(thread.items[0].id, "reply", "yes", by="Ana")
        assert [(item.node, item.queue) for item in desk.wait(thread.id).items] == [
            ("other", queue)
        ]
        outsider = desk.as_user(Person("Bo", role="reviewer"))
        assert len(outsider.waiting()) == (queue is None)
