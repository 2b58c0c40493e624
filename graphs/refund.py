"""For the demo's sample history only: asks about a given refund, and pays nothing."""

from typing import Any, TypedDict

from langgraph.graph import START, StateGraph

from signoff.kit import review


class State(TypedDict, total=False):
    refund: dict[str, Any]
    phase: str
    answer: str


def ask(state: State) -> State:
    refund = state["refund"]
    subject = f"Sample refund of order {refund['order']}"
    verdict = review(refund, title="Refund an order", subject=subject)
    if not verdict:
        return {"phase": "cancelled", "answer": "Cancelled, so nothing was refunded."}
    said = f"Pretended to refund {verdict.data['amount']:.2f}."
    return {"refund": verdict.data, "phase": "answered", "answer": said}


graph = StateGraph(State).add_node(ask).add_edge(START, "ask").compile()
