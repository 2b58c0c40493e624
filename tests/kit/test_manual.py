"""The examples of docs/kit.md, run as they stand there."""

import re
from pathlib import Path
from typing import Any, TypedDict

from langgraph.graph import END, StateGraph

from signoff import Desk, kit

MANUAL = (Path(__file__).parents[2] / "docs/kit.md").read_text(encoding="utf-8")


def example(heading, language="python"):
    return re.search(rf"```{language}\n(.*?)```", MANUAL.partition(heading)[2], re.DOTALL)[1]


def test_write_your_own_runs_through_a_desk(tmp_path):
    (tmp_path / "expenses.py").write_text(example("## Write your own"))
    (tmp_path / "langgraph.json").write_text(example("## Write your own", "json"))
    with Desk.open(tmp_path / "signoff.db", tmp_path / "langgraph.json") as desk:
        thread = desk.wait(desk.submit("expenses", "shop: Acme, price: 40").id)
        for reply in ("amount is 45", "yes"):
            assert desk.store.search(("expenses",)) == []
            desk.decide(thread.items[0].id, "reply", reply, by="lee")
            thread = desk.wait(thread.id)
        assert thread.values["answer"] == "Booked 45 for Acme."
        assert [item.value["amount"] for item in desk.store.search(("expenses",))] == [45]


def test_a_loop_of_your_own_approves_only_a_valid_draft(start):
    class State(TypedDict):
        text: str
        draft: Any
        answer: Any
        intent: str

    names = {"__name__": __name__, "Clerk": kit.Clerk, "ask": kit.ask}
    exec(example("## Write your own") + example("## A loop of your own"), names)
    builder = StateGraph(State).add_sequence([names["extract"], names["show"], names["revise"]])
    builder.set_entry_point("extract").add_conditional_edges(
        "revise", lambda state: END if state["intent"] in ("approve", "cancel") else "show"
    )
    run = start(builder, {"text": "price: 40"})
    assert run.answer("yes").card["errors"] == {"vendor": "Who was paid?"}
    assert "amount" in run.decide("approve", {"vendor": "Acme", "amount": -1}).card["errors"]
    state = run.decide("approve", {"amount": 45}).state
    assert (state["intent"], state["draft"]["data"]["amount"]) == ("approve", 45)
