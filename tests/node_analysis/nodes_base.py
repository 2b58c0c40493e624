"""How a graph with a plain question is described, and the parts that such graphs share."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypedDict

from langchain_core.messages import AIMessage, ToolMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode


@dataclass(frozen=True)
class Control:
    """What a reviewer would need in order to give the answers that a node tells apart."""

    kind: Literal["yes/no", "words", "text", "number", "list", "echo", "form", "either"]
    words: tuple[tuple[str, ...], ...] = ()  # For each button, the words that would do for it.
    has_other: bool = False  # Any other word goes a way of its own, which needs a button too.
    keys: dict[str, "Control"] = field(default_factory=dict)
    parts: tuple["Control", ...] = ()


YES_NO = Control("yes/no")
TEXT = Control("text")
NUMBER = Control("number")
LIST = Control("list")
ECHO = Control("echo")  # A value of the payload, which is sent back as it is.


def words(*buttons, other=False):
    spellings = tuple((one,) if isinstance(one, str) else one for one in buttons)
    return Control("words", words=spellings, has_other=other)


def form(**keys):
    return Control("form", keys=keys)


def either(*parts):
    return Control("either", parts=parts)


DRAFT = "Dear Ana, 2*3*4 boxes leave on Friday."
RECORD = {"payee": "Acme", "amount": 120, "urgent": False}
INPUT = {"request": "Refund order 17", "amount": 120, "draft": DRAFT, "record": RECORD}
NO_REFUSAL = object()  # The node has no way to say no.


def has_done(final):
    return isinstance(final, dict) and bool(final.get("done"))


@dataclass(frozen=True)
class Case:
    name: str
    shape: str
    build: Callable[[], Any]  # Gives the compiled graph, with no checkpointer.
    yes: Any  # An answer after which the guarded action runs.
    no: Any  # One after which it does not, or NO_REFUSAL.
    controls: Control | None  # None where the code does not tell.
    reads_in: Literal[
        "node", "router", "helper", "later node", "only stores", "nowhere", "cannot be followed"
    ] = "node"
    start: Any = None  # The proposal, if the answer is a corrected copy of it.
    before: tuple = ()  # Answers to the questions that come before this one,
    after: tuple = ()  # and to those between it and the action.
    input: Any = field(default_factory=lambda: INPUT)
    acted: Callable[[Any], bool] = has_done  # Is given the graph's final values.


class State(TypedDict, total=False):
    request: str
    amount: float
    draft: str
    record: dict
    answer: Any
    approved: bool
    decision: str
    feedback: str
    status: str
    done: Annotated[list, operator.add]


def act(state):
    """The guarded action."""
    return {"done": ["acted"]}


def skip(state):
    return {"status": "skipped"}


def line(*nodes, state=State):
    """The nodes one after another."""

    def build():
        names = [f"step_{number}" for number in range(len(nodes))]
        builder = StateGraph(state).add_sequence(list(zip(names, nodes, strict=True)))
        return builder.add_edge(START, names[0]).compile()

    return build


def fork(node, router=None, paths=None, *, state=State):
    """The node "review", and then "act" or "skip", as its Command or the router says."""

    def build():
        builder = StateGraph(state).add_node("review", node).add_node(act).add_node(skip)
        if router:
            builder.add_conditional_edges("review", router, paths)
        return builder.add_edge(START, "review").compile()

    return build


def calling(tool, **arguments):
    """The fields of a case whose question is in a tool, which says "Done" if it has acted."""

    def model(state):
        call = {"name": tool.name, "args": arguments, "id": "call-1"}
        return {"messages": [AIMessage("", tool_calls=[call])]}

    def build():
        builder = StateGraph(MessagesState)
        builder.add_sequence([("model", model), ("tools", ToolNode([tool]))])
        return builder.add_edge(START, "model").compile()

    def acted(final):
        return any(isinstance(m, ToolMessage) and m.text[:4] == "Done" for m in final["messages"])

    messages = [{"role": "user", "content": "Please see to it."}]
    return {"build": build, "input": {"messages": messages}, "acted": acted}
