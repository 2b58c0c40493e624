"""Graphs for the tests of rules. Each takes `data`, and its `ran` has what it was allowed to do."""

import operator
from decimal import Decimal
from typing import Annotated, Any, TypedDict

from langchain_core.messages import AIMessage
from langgraph.config import get_config
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

from signoff.kit import ask, review
from tests.support.flows import World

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


def _in_inbox_calls(state):
    """It takes any response for a yes."""
    asked = [{"action": name, "args": args} for name, args in state["data"]]
    answers = interrupt([{"action_request": each, "config": EVERY_ACTION} for each in asked])
    return _ran(*(c["args"] for c, a in zip(asked, answers, strict=True) if a["type"] != "ignore"))


def _choice_of(*options):
    def choose(state):
        asked = {"question": "Refund?", "data": state["data"], "options": list(options)}
        return _ran(interrupt(asked))

    return _single(choose)


def _as_declared(state):
    """What it has run is the answer that it got."""
    return _ran(interrupt({"question": "Refund?", "details": state["data"]}))


def _exact(state):
    amount = Decimal(state["data"]["amount"])
    return _ran(interrupt({"question": "Refund?", "amount": amount}))


def _failing(state):
    _in_inbox(state)
    raise RuntimeError("The bank is closed.")


def _passing_on():
    """An edit comes back at another node."""

    def first(state):
        answer = ask(state["data"], {"properties": {"amount": {}}}, title="Refund")
        return {"data": state["data"] | answer["changes"]}

    return _single(first).add_node("again", _in_kit).add_edge("ask", "again")


def _both(first, second, **options):
    graph = StateGraph(State).add_node("read", first).add_node("pay", second)
    return graph.add_edge(START, "read").add_edge(START, "pay").compile(**options)


def parallel():
    return _both(*[lambda state: {"ran": _in_inbox(state).get("ran", [])}] * 2)


def paying():
    """Its effect is outside of its checkpoints."""

    def pay(state):
        for each in state.get("ran", []):
            World.current().do("pay", each["amount"])

    return _single(_in_inbox).add_node(pay).add_edge("ask", "pay")


def _calling(tool):
    """A subgraph that stops before its tool call."""

    def propose(state):
        call = {"name": tool, "args": {"amount": 500}, "id": tool}
        return {"messages": [AIMessage("", tool_calls=[call])]}

    graph = StateGraph(MessagesState).add_sequence([propose, ("tools", lambda state: {})])
    return graph.add_edge(START, "propose").compile(interrupt_before=["tools"])


def _single(node):
    return StateGraph(State).add_node("ask", node).add_edge(START, "ask")


kit, inbox, calls, plain = map(_single, (_in_kit, _in_inbox, _as_calls, _in_words))
stopped = _single(lambda state: _ran(state["data"])).compile(interrupt_before=["ask"])
endless = _single(_in_inbox).add_edge("ask", "ask")

GRAPHS = {"kit": kit, "inbox": inbox, "calls": calls, "plain": plain, "stopped": stopped}
GRAPHS["endless"] = endless

ODD_GRAPHS = {
    "inbox_calls": _single(_in_inbox_calls),
    "choice": _choice_of("approve", "edit", "cancel"),
    "edit_only": _choice_of("edit", "cancel"),
    "declared": _single(_as_declared),
    "exact": _single(_exact),
    "failing": _single(_failing),
    "passing_on": _passing_on(),
    "parallel": parallel(),
    "two_nodes": _both(lambda state: {}, lambda state: {}, interrupt_before=["read", "pay"]),
    "two_subgraphs": _both(_calling("read"), _calling("pay")),
}


def served():
    return {"ruled_inbox": inbox, "ruled_kit": kit, "ruled_exact": ODD_GRAPHS["exact"]}


def rule(name, when="true", **effects):
    """With no spot checks, unless they are asked for."""
    unchecked = {"spot_check": 0} if effects.get("auto") == "approve" else {}
    return {"name": name, "when": when, **unchecked, **effects}


def start(desk, graph, data, **options):
    return desk.wait(desk.submit(graph, {"data": data}, **options).id)


def ran(desk, thread):
    return desk.wait(thread.id).values.get("ran", [])
