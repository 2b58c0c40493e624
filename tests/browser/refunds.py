"""A support team's program, which has never heard of Signoff. Run it in a folder of its own."""

import sqlite3
import sys
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.runtime import Runtime
from langgraph.store.sqlite import SqliteStore
from langgraph.types import Command, interrupt

HERE = Path(__file__).parent
ANSWERS = dict.fromkeys(["allow_accept", "allow_edit", "allow_ignore"], True)


@dataclass
class Deployment:
    ledger: str = "production"


def refund(state, config, runtime: Runtime[Deployment]):
    order = state["messages"][-1].text.split()[-1]
    args = {
        "order": order,
        "amount": Decimal((HERE / f"price-{order}").read_text()),
        "account": 2**53 + 1,
        "due": date(2027, 1, 31),
        "scan": b"\x89PNG\xff",
    }
    request = {"action_request": {"action": "refund", "args": args}, "config": ANSWERS}
    (answer,) = interrupt([request])
    if answer["type"] != "ignore":
        place = ("refunds", runtime.context.ledger, config["configurable"]["customer"])
        earlier = runtime.store.get(place, order)
        paid = [*(earlier.value["paid"] if earlier else []), repr(answer["args"]["args"])]
        runtime.store.put(place, order, {"paid": paid})
    return {"messages": [("assistant", "That is settled.")]}


def connect(name):
    return sqlite3.connect(HERE / name, check_same_thread=False, isolation_level=None)


store = SqliteStore(connect("books.db"))
store.setup()
builder = StateGraph(MessagesState, context_schema=Deployment).add_node(refund)
graph = builder.add_edge(START, "refund").compile(SqliteSaver(connect("threads.db")), store=store)


def turn(thread, customer, given):
    config = {"configurable": {"thread_id": thread, "customer": customer}}
    config["metadata"] = {"graph_id": "refunds"}
    graph.invoke(given, config, context=Deployment(ledger="staging"))


def ask(thread, customer, order):
    (HERE / f"price-{order}").write_text("19.90")
    turn(thread, customer, {"messages": [("user", f"Please refund {order}")]})


if __name__ == "__main__":
    for line in sys.stdin:
        match line.split():
            case ["ask", thread, customer, order]:
                ask(thread, customer, order)
            case ["decline", thread, customer]:
                turn(thread, customer, Command(resume=[{"type": "ignore", "args": None}]))
    assert "signoff" not in sys.modules
