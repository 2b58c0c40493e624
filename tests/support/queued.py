"""A graph that saves a record and then asks twice, and a desk on which one thread is finance's."""

import base64
import operator
from typing import Annotated, Any, TypedDict

from langgraph.config import get_store
from langgraph.graph import START, StateGraph, add_messages

from signoff.domain.people import Person
from signoff.kit import review
from tests.support import raw_files

MARKER = "zanzibar"
QUEUES = {"finance": {"members": ["group:finance"]}, "legal": {"members": ["lex@example.com"]}}
CONFIG = {
    "queues": QUEUES,
    "rules": [{"name": "large", "when": "data.amount > 100", "queue": "finance"}],
    "graphs": {"twice": {"records": [{"namespace": ["paid", "{owner}"], "tool": "payments"}]}},
}


class State(TypedDict, total=False):
    messages: Annotated[list[Any], add_messages]
    cases: list[dict[str, Any]]
    ran: Annotated[list[Any], operator.add]


def _note(state):
    payee = state["cases"][0]["payee"]
    get_store().put(("notes", payee), payee, {"about": payee})


def _asking(number):
    def ask(state):
        case = state["cases"][number]
        if not review(case, title=f"Pay {case['payee'].lower()}"):
            return {}
        if case.get("fails"):
            raise ValueError(f"No account for {case['payee']}")
        get_store().put(("paid", case["payee"]), str(number), case)
        return {"ran": [case]}

    return ask


twice = StateGraph(State).add_sequence(
    [("note", _note), ("first", _asking(0)), ("second", _asking(1))]
)
twice.add_edge(START, "note")
GRAPHS = {"twice": twice}


def graphs():
    return GRAPHS


def case(payee, amount, **more):
    return {"payee": payee, "amount": amount, **more}


def start(desk, first, second=None, **options):
    """With a document and an image, which name the first payee."""
    payee = first["payee"]
    image = f"data:image/png;base64,{base64.b64encode(raw_files.image()).decode()}"
    content = [{"type": "text", "text": payee}, {"type": "image_url", "image_url": {"url": image}}]
    given = {"messages": [{"role": "user", "content": content}], "cases": [first, second or first]}
    document = (f"{payee}.png", raw_files.image(size=(60 + len(payee), 40)))
    return desk.wait(desk.submit("twice", given, document=document, owner=payee, **options).id)


def person(name, *groups, role="reviewer"):
    known_as = frozenset([name, *(f"group:{group}" for group in groups)])
    return Person(name, role=role, verified=True, known_as=known_as)
