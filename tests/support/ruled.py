"""Graphs for the tests of rules. Each takes `data`, and its `ran` has what it was allowed to do."""

import operator
from typing import Annotated, Any, TypedDict

from langgraph.config import get_config
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from signoff.kit import review

EVERY_ACTION = dict.fromkeys(["allow_accept", "allow_edit", "allow_respond", "allow_ignore"], True)


class State(TypedDict, total=False):
    data: Any
    ran: Annotated[list[Any], operator.add]
    told: Any


def _ran(*what):
    return {"ran": list(what), "told": get_config()["configurable"].get("signoff_decision")}


def _in_kit(state):
    verdict = review(state["data"], title="Refund")
    return _ran(verdict.data) if verdict else {}


def _in_inbox(state):
    request = {"action": "refund", "args": state["data"]}
    (answer,) = interrupt([{"action_request": request, "config": EVERY_ACTION}])
    return _ran(answer["args"]["args"]) if answer["type"] in ("accept", "edit") else {}


def _as_calls(state):
    """`data` is a list of names and arguments."""
    calls = [{"name": name, "args": args} for name, args in state["data"]]
    allowed = ["approve", "edit", "reject", "respond"]
    configs = [{"action_name": call["name"], "allowed_decisions": allowed} for call in calls]
    answers = interrupt({"action_requests": calls, "review_configs": configs})["decisions"]
    pairs = zip(calls, answers, strict=True)
    return _ran(*(a.get("edited_action", c)["args"] for c, a in pairs if a["type"] in allowed[:2]))


def _in_words(state):
    answer = interrupt({"question": "Refund?", **state["data"]})
    return _ran(state["data"]) if answer == "yes" else {}


def _for_ever(state):
    return _in_inbox(state)


def _single(node):
    return StateGraph(State).add_node("ask", node).add_edge(START, "ask")


kit, inbox, calls, plain = map(_single, (_in_kit, _in_inbox, _as_calls, _in_words))
stopped = _single(lambda state: _ran(state["data"])).compile(interrupt_before=["ask"])
endless = _single(_for_ever).add_edge("ask", "ask")

GRAPHS = {"kit": kit, "inbox": inbox, "calls": calls, "plain": plain, "stopped": stopped}
GRAPHS["endless"] = endless


def rule(name, when="true", **effects):
    """With no spot checks, unless they are asked for."""
    unchecked = {"spot_check": 0} if effects.get("auto") == "approve" else {}
    return {"name": name, "when": when, **unchecked, **effects}


def start(desk, graph, data, **options):
    return desk.wait(desk.submit(graph, {"data": data}, **options).id)


def ran(desk, thread):
    return desk.wait(thread.id).values.get("ran", [])
