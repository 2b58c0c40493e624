"""Nodes that compare their answer with words."""

from enum import StrEnum

from langchain_core.tools import tool
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt

from tests.node_analysis.nodes_base import Case, State, calling, fork, line, words
from tests.node_analysis.nodes_truth import ask_twice

AGREEING = {"y", "yes", "ok", "sure"}
SHIP, HOLD = "ship", "hold"


def equals_yes(state):
    answer = interrupt(f"Refund {state['amount']}? (yes/no)")
    if answer == "yes":
        return {"done": ["refunded"]}
    return {"status": "declined"}


def cleaned_and_in_a_constant(state):
    reply = interrupt({"question": "Send the mail?", "body": state["draft"]})
    reply = str(reply).strip().lower()
    return Command(goto="act" if reply in AGREEING else "skip")


def first_letter(state):
    if interrupt("Restart the server? [y/N]").lower().startswith("y"):
        return {"done": ["restarted"]}
    return {}


def stops_only_on_reject(state):
    verdict = interrupt({"plan": ["export", "convert", "upload"], "hint": "approve or reject"})
    if verdict == "reject":
        return Command(goto=END, update={"status": "rejected"})
    return Command(goto="act")


def stops_on_several_words(state):
    said = interrupt({"message": "The migration is about to start."})
    if str(said).casefold() in ("no", "n", "stop", "cancel"):
        return {"status": "stopped"}
    return {"done": ["migrated"]}


def matches_words(state):
    match interrupt({"ticket": state["request"], "question": "What now?"}):
        case "resolve" | "close":
            return {"done": ["resolved"]}
        case "escalate":
            return {"status": "escalated"}
        case "drop":
            return {"status": "dropped"}
        case other:
            raise ValueError(f"Unknown choice: {other}")


class Verdict(StrEnum):
    ACCEPT = "accept"
    DEFER = "defer"
    DECLINE = "decline"


def converts_to_an_enum(state):
    verdict = Verdict(interrupt({"candidate": "Ben", "role": "Editor"}))
    if verdict is Verdict.ACCEPT:
        return {"done": ["offer sent"]}
    return {"status": verdict.value}


def asks_until_valid(state):
    prompt = "Ship the parcel, or hold it?"
    while True:
        choice = interrupt(prompt)
        if choice in (SHIP, HOLD):
            break
        prompt = f"{choice!r} is neither {SHIP} nor {HOLD}. Try again."
    return {"done": ["shipped"]} if choice == SHIP else {"status": "held"}


def offers_options(state):
    picked = interrupt({"question": "Merge the branch?", "options": ["approve", "reject"]})
    if picked != "approve":
        return Command(goto="skip")
    return Command(goto="act")


class Librarian:
    NEXT = {"renew": "act", "recall": "skip"}  # noqa: RUF012

    async def review(self, state):
        wish = interrupt({"loan": "B-204", "days_overdue": 9})
        return Command(goto=self.NEXT[wish.strip()])


@tool
def book_room(room: str, nights: int) -> str:
    """Books a hotel room."""
    reply = interrupt(f"Book {room} for {nights} nights?")
    if reply.upper() == "Y" or reply.upper() == "YES":
        return f"Done: booked {room}"
    return "Not booked."


def finds_a_word_inside(state):
    comment = interrupt({"report": state["draft"], "instructions": "Say 'approve' to file it."})
    if "approve" in comment.lower():
        return {"done": ["filed"]}
    return {"status": "returned"}


def nested():
    def sign(state):
        if interrupt({"contract": "Lease 12", "question": "Signer ?"}).strip() == "oui":
            return {"done": ["signed"]}
        return {"status": "unsigned"}

    inner = StateGraph(State).add_node(sign).add_edge(START, "sign").compile()
    return StateGraph(State).add_node("legal", inner).add_edge(START, "legal").compile()


def word(name, build, yes, no, controls, **others):
    return Case(name, "word", build, yes, no, controls, **others)


CASES = [
    word("equals_yes", line(equals_yes), "yes", "no", words("yes", other=True)),
    word(
        "cleaned_and_in_a_constant",
        fork(cleaned_and_in_a_constant),
        " OK ",
        "no",
        words(("yes", "y", "ok", "sure"), other=True),
    ),
    word("first_letter", line(first_letter), "Yes", "No", words(("y", "yes"), other=True)),
    word(
        "stops_only_on_reject",
        fork(stops_only_on_reject),
        "approve",
        "reject",
        words("reject", other=True),
    ),
    word(
        "stops_on_several_words",
        line(stops_on_several_words),
        "go",
        "Stop",
        words(("no", "n", "stop", "cancel"), other=True),
    ),
    word(
        "matches_words",
        line(matches_words),
        "resolve",
        "drop",
        words(("resolve", "close"), "escalate", "drop"),
    ),
    word(
        "converts_to_an_enum",
        line(converts_to_an_enum),
        "accept",
        "decline",
        words("accept", "defer", "decline"),
    ),
    word("asks_until_valid", line(asks_until_valid), "ship", "hold", words("ship", "hold")),
    word("offers_options", fork(offers_options), "approve", "reject", words("approve", "reject")),
    word(
        "method_looks_the_word_up",
        fork(Librarian().review),
        "renew",
        "recall",
        words("renew", "recall"),
    ),
    word(
        "word_in_a_tool",
        yes="y",
        no="n",
        controls=words(("y", "yes"), other=True),
        **calling(book_room, room="Sea view", nights=2),
    ),
    word(
        "finds_a_word_inside",
        line(finds_a_word_inside),
        "Approve",
        "no",
        words("approve", other=True),
    ),
    word("word_in_a_subgraph", nested, "oui", "non", words("oui", other=True)),
    word(
        "second_of_two_questions",
        line(ask_twice),
        "WIPE",
        "no",
        words("WIPE", other=True),
        before=(True,),
    ),
]
