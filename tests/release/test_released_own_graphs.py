"""What format 0001 stored about other people's graphs keeps its ids, drafts and decisions.

databases/own_graphs was made at commit 6054d04 by running this file, and is never made anew.
"""

import json
import shutil
import sys
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.config import get_config
from langgraph.graph import START, StateGraph
from langgraph.runtime import get_runtime
from langgraph.types import Send, interrupt

from signoff import Desk
from tests.support.flows import State, line

FOLDER = Path(__file__).with_name("databases") / "own_graphs"
ARGS = {"sum": Decimal("19.90"), "file": b"%PDF", "due": date(2027, 1, 31), "memo": "a"}
CONFIG = {"graphs": {"deploy": {"context": {"env": "staging"}}}}


@dataclass
class Context:
    env: str = "production"


def pay(state):
    config = {"allow_accept": True, "allow_edit": True}
    (answer,) = interrupt([{"action_request": {"action": "pay", "args": ARGS}, "config": config}])
    return {"answers": [answer["args"]["args"]]}


def deploy(state):
    interrupt("Deploy?")
    return {"answers": [get_runtime().context.env, get_config()["configurable"]["account"]]}


def one(state):
    return {"answers": [interrupt({"n": state["amount"]})]}


def graphs():
    sends = [Send("one", {"amount": n}) for n in range(2)]
    return {
        "pay": line(pay=pay),
        "deploy": StateGraph(State, Context).add_node(deploy).add_edge(START, "deploy"),
        "nested": line(inner=line(one=one).compile()),
        "parallel": StateGraph(State).add_node(one).add_conditional_edges(START, lambda _: sends),
        "guarded": line(draft=lambda _: None, send=lambda _: {"phase": "sent"}).compile(
            interrupt_before=["send"]
        ),
    }


DECISIONS = {
    "pay": ("edit", {"memo": "b"}),
    "deploy": ("reply", True),
    "nested": ("reply", "yes"),
    "parallel": ("reply", "yes"),
    "guarded": ("edit", {"amount": 2}),
}


def make(db):
    """Of each graph, threads that wait and threads with a stored decision, theirs and submitted."""
    with Desk.open(db, graphs()) as desk, SqliteSaver.from_conn_string(str(db)) as saver:
        for name, graph in graphs().items():
            graph = graph.compile() if hasattr(graph, "compile") else graph
            graph.checkpointer, context = saver, {"env": "staging"} if name == "deploy" else None
            for state in ("waiting", "decided"):
                own = {"configurable": {"account": "kim"}, "context": context}
                desk.wait(desk.submit(name, {"amount": 1}, thread_id=f"{name} {state}", **own).id)
                config = {"configurable": {"thread_id": f"their {name} {state}", "account": "kim"}}
                config["metadata"] = {"graph_id": name}
                graph.invoke({"amount": 1}, config, context=context)
    with Desk.open(db, graphs(), workers=0) as clerk:
        clerk.refresh()
        for item in clerk.waiting():
            if item.thread_id.endswith("decided"):
                clerk.decide(item.id, *DECISIONS[item.graph], by="lee")
            elif item.data != {"n": 0}:
                clerk.as_user("lee").save_draft(item, {"boxes": {"words": item.id}})
        db.with_suffix(".json").write_text(json.dumps(sorted(i.id for i in clerk.waiting())) + "\n")
        clerk.core.database.compact()


@pytest.fixture
def db(tmp_path):
    return shutil.copy(FOLDER / "0001.sqlite", tmp_path / "signoff.db")


@pytest.mark.parametrize("config", [None, CONFIG])
def test_waiting_items_keep_their_ids_and_their_own_drafts(db, config):
    with Desk.open(db, graphs(), workers=0, config=config) as desk:
        desk.refresh()
        items = desk.waiting()
        assert sorted(item.id for item in items) == json.loads((FOLDER / "0001.json").read_text())
        held = [item.thread_id for item in items if item.held]
        assert held == ([] if config else ["their deploy waiting"])
        for item in items:
            draft = desk.as_user("lee").draft(item)
            assert (draft and draft.item_id) == (None if item.data == {"n": 0} else item.id)


def test_stored_decisions_run_with_real_values_and_none_goes_stale(db):
    expected = {
        "pay": {"answers": [ARGS | {"memo": "b"}]},
        "deploy": {"answers": ["staging", "kim"]},
        "nested": {"answers": ["yes"]},
        "parallel": {"answers": ["yes", "yes"]},
        "guarded": {"amount": 2, "phase": "sent"},
    }
    with Desk.open(db, graphs(), config=CONFIG) as desk:
        for name, values in expected.items():
            for whose in ("", "their "):
                thread = desk.wait(f"{whose}{name} decided")
                assert (thread.status, thread.values | values) == ("done", thread.values)
        assert {each.state for each in desk.as_user("lee").recent_decisions(99)} == {"done"}


def test_a_stored_decision_whose_context_is_lost_is_kept_until_that_is_supplied(db):
    with Desk.open(db, graphs()) as desk:
        thread = desk.wait("their deploy decided")
        assert (thread.status, thread.values["answers"]) == ("failed", [])
        desk.supply_context(thread.id, {"env": "staging"}, by="ada")
        desk.retry(thread.id, by="ada")
        assert desk.wait(thread.id).values["answers"] == ["staging", "kim"]


if __name__ == "__main__":
    make(Path(sys.argv[1]))
