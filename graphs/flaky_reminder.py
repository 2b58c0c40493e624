"""For the samples only: a graph whose last step fails once, to show how a thread is recovered."""

from typing import Literal, TypedDict

from langgraph.config import get_config
from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime

from signoff.kit import review

_TRIED = ("_flaky_reminder",)


class State(TypedDict, total=False):
    reminder: dict[str, str]
    phase: str
    answer: str


def show(state: State) -> State:
    reminder = state["reminder"]
    verdict = review(reminder, title="Send a reminder", subject=f"Reminder to {reminder['to']}")
    if not verdict:
        return {"phase": "cancelled", "answer": "Cancelled, so nothing was sent."}
    return {"reminder": verdict.data, "phase": "approved"}


def send(state: State, runtime: Runtime[None]) -> State:
    thread_id = get_config()["configurable"]["thread_id"]
    if runtime.store is not None and runtime.store.get(_TRIED, thread_id) is None:
        runtime.store.put(_TRIED, thread_id, {})
        raise ConnectionError("The pretend mail server did not answer. It will the next time.")
    return {"phase": "answered", "answer": f"Pretended to remind {state['reminder']['to']}."}


def send_if_approved(state: State) -> Literal["send", "__end__"]:
    return "send" if state["phase"] == "approved" else "__end__"


builder = StateGraph(State).add_node(show).add_node(send)
builder.add_edge(START, "show").add_conditional_edges("show", send_if_approved)
graph = builder.compile()
