"""Graphs for the test server whose behaviour a test can change, as a new deployment would."""

import json
import operator
import warnings
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated, Any, TypedDict
from uuid import uuid4

from langchain_core.messages import AIMessage
from langgraph.config import get_config
from langgraph.errors import NodeInterrupt
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Send, interrupt

from graphs import agent, todo
from tests.support import agents, declared_graphs, ruled, turn_graphs
from tests.support.flows import State, World, ask, asking, doing, edit_loop, line


def deploy(world, **facts):
    (world.folder / "facts").write_text(json.dumps(facts))


def facts():
    file = World.current().folder / "facts"
    return json.loads(file.read_text()) if file.exists() else {}


def quote(name):
    """Asks about a price, with whatever else the facts say."""
    now = facts().get(name, {})
    if now.get("is_down"):
        raise RuntimeError("no prices today")
    payload = {"for": name, "price": now.get("price", 100)}
    payload |= {"request_id": uuid4().hex} if now.get("has_id") else {}
    payload |= {"at": datetime.now(UTC).isoformat()} if now.get("has_time") else {}
    answer = interrupt(payload) if now.get("asks", True) else "unasked"
    if answer != "unasked":
        World.current().do(name, payload["price"])
    return {"answers": [answer]}


def priced():
    return line(review=lambda state: quote("a"), send=doing("send"))


def priced_inside():
    return line(inner=priced().compile(), log=doing("log"))


def priced_unseen():
    box = {"inner": line(review=lambda state: quote("a"), then=asking("second")).compile()}
    return line(inner=lambda state: next(iter(box.values())).invoke({}), log=doing("log"))


def priced_last():
    return line(review=lambda state: quote("a"))


def revised_inside():
    return line(inner=edit_loop().compile())


def fanned():
    graph = StateGraph(State).add_node("review", lambda name: quote(name))
    graph.add_conditional_edges(START, lambda state: [Send("review", name) for name in "abc"])
    return graph.add_node("send", doing("send")).add_edge("review", "send")


def thrice():
    return line(review=lambda state: {"answers": ask("first") + ask("second") + ask("third")})


def thrice_inside():
    return line(inner=line(**{n: asking(n) for n in ("first", "second", "third")}).compile())


@dataclass
class Place:
    target: str = "production"


def settled():
    """Reports the settings that it has once it is answered."""

    def review(state, runtime: Runtime[Place]):
        interrupt("Go on?")
        config = get_config()
        found = {name: config["configurable"].get(name) for name in ("user", "x-customer")}
        found |= {name: config["metadata"].get(name) for name in ("assistant_id", "ticket")}
        return {"answers": [found | vars(runtime.context) | {"limit": config["recursion_limit"]}]}

    return StateGraph(State, context_schema=Place).add_node(review).add_edge(START, "review")


def importable():
    def review(state):
        interrupt({"imported": get_config()["configurable"].get("imported_by_signoff")})

    return StateGraph(State, context_schema=Place).add_node(review).add_edge(START, "review")


def looping():
    graph = line(review=asking("first"), spin=lambda state: None)
    return graph.add_conditional_edges("spin", lambda state: "spin")


def limited():
    def pay(state):
        if state["amount"] > 10:
            with warnings.catch_warnings(action="ignore"):
                raise NodeInterrupt("That is over the limit.")
        World.current().do("pay", state["amount"])

    return line(draft=lambda state: None, pay=pay)


class Wider(State, total=False):
    legacy: str


def before_pay(state=State):
    graph = StateGraph(state).add_sequence([("draft", doing("draft")), ("pay", doing("pay"))])
    return graph.add_edge(START, "draft").compile(interrupt_before=["pay"])


def guarded_unseen():
    box = {"inner": before_pay()}
    graph = line(outer=lambda state: next(iter(box.values())).invoke({}))
    return graph.compile(interrupt_before=["outer"])


def exact():
    values = {"decimal": Decimal("12.50"), "big": 2**63 + 1, "huge": "x" * 600_000 + "DROP TABLE"}

    def review(state):
        request = {"action": "pay", "args": {"amount": values[state["phase"]]}}
        config = {"allow_accept": True, "allow_edit": True, "allow_ignore": True}
        (answer,) = interrupt([{"action_request": request, "config": config}])
        if answer["type"] != "ignore":
            World.current().do("pay", repr((answer["args"] or request)["args"]["amount"]))

    return line(review=review)


def delegating():
    return agents.delegating(agents.agent([agents.PAY]))


def private_agent():
    """Its agent's messages never reach its own state."""
    inner = agents.agent([agents.PAY])

    def clerk(state):
        inner.invoke({"messages": [("user", "Settle it")]})

    return line(clerk=clerk)


class Added(TypedDict):
    messages: Annotated[list[Any], operator.add]


class Replaced(TypedDict):
    messages: list[Any]


def calling(state):
    def model(values):
        call = AIMessage("", tool_calls=[{"name": "pay", "args": {}, "id": "call-1"}])
        return {"messages": [*values["messages"], call] if state is Replaced else [call]}

    graph = StateGraph(state).add_sequence([("model", model), ("tools", doing("pay"))])
    return graph.add_edge(START, "model").compile(interrupt_before=["tools"])


def joining(name, node):
    graph = StateGraph(State).add_node("a", lambda _: {}).add_node("b", lambda _: {})
    graph.add_edge(START, "a").add_edge(START, "b")
    return graph.add_node(name, node).add_edge(["a", "b"], name)


def asks_at_a_join():
    return joining("ask", lambda _: {"answers": [interrupt("Go on?")]})


def stops_at_a_join():
    return joining("pay", lambda _: {"answers": ["paid"]}).compile(interrupt_before=["pay"])


def served():
    makers = [priced, priced_inside, fanned, thrice, thrice_inside, settled, looping, limited]
    makers += [
        before_pay,
        guarded_unseen,
        exact,
        priced_unseen,
        priced_last,
        revised_inside,
        delegating,
        private_agent,
        importable,
        asks_at_a_join,
        stops_at_a_join,
    ]
    own = {make.__name__: make() for make in makers} | {"before_pay_once": before_pay(Wider)}
    own |= {f"calling_{s.__name__}": calling(s) for s in (MessagesState, Added, Replaced)}
    own |= {"bundled_todo": todo.graph, "bundled_agent": agent.graph}
    own |= ruled.served()
    return agents.served() | declared_graphs.served() | turn_graphs.served() | own
