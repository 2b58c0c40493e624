"""Nodes that leave the reading of their answer to a router, a helper or a later node."""

import operator
from typing import Annotated

from langgraph.graph import END
from langgraph.types import Command, interrupt
from pydantic import BaseModel

from tests.node_analysis.nodes_base import TEXT, YES_NO, Case, either, fork, form, line, words


def stores_approved(state):
    return {"approved": interrupt({"question": "Renew the contract?", "cost": state["amount"]})}


def route_on_approved(state):
    if state.get("approved"):
        return "act"
    return END


def stores_a_cleaned_word(state):
    decision = interrupt({"query": "DELETE FROM carts WHERE age > 90"})
    return {"decision": str(decision).strip().lower()}


def route_on_decision(state):
    if state["decision"] == "run":
        return "act"
    if state["decision"] == "rewrite":
        return "review"
    return "skip"


def stores_the_word(state):
    return {"decision": interrupt("Publish the page, or shelve it?")}


def stores_the_mapping(state):
    answer = interrupt({"items": ["stapler", "desk"], "problems": []})
    return {"answer": answer, "status": "reviewed"}


def route_on_its_action(state):
    answer = state.get("answer") or {}
    return "skip" if answer.get("action") == "reject" else "act"


class Claim(BaseModel):
    request: str = ""
    verdict: str | None = None
    remark: str = ""
    status: str = ""
    done: Annotated[list, operator.add] = []


def stores_two_keys(state: Claim):
    reply = interrupt({"claim": state.request})
    return {"verdict": reply["verdict"], "remark": reply.get("remark", "")}


def route_a_claim(state: Claim):
    match state.verdict:
        case "valid":
            return "act"
        case "invalid":
            return "skip"
    return "review"


def changes_the_state_in_place(state):
    state["feedback"] = interrupt({"essay": state["draft"], "ask": "Write ok, or your remarks."})
    return state


def has_no_remarks(state):
    return state["feedback"].lower() == "ok"


def stores_a_status(state):
    granted = interrupt({"leave": "3 to 7 May", "for": "Ben"})
    return {"status": "granted" if granted else "refused"}


def is_yes(text):
    return isinstance(text, str) and text.strip().lower() in {"yes", "y"}


def hands_it_to_a_helper(state):
    answer = interrupt({"question": "Cancel the subscription?"})
    return Command(goto="act" if is_yes(answer) else "skip")


def parse_review(raw):
    if not isinstance(raw, dict):
        return "reject", "The answer could not be read."
    return raw.get("decision", "reject"), raw.get("comment", "")


def unpacks_a_helpers_result(state):
    decision, comment = parse_review(interrupt({"patch": state["draft"]}))
    if decision == "approve":
        return {"done": ["applied"]}
    return {"feedback": comment}


def asks_for_the_next_node(state):
    return {"answer": interrupt({"question": "Charge the card?", "amount": state["amount"]})}


def charge(state):
    if state["answer"] != "confirm":
        return {"status": "not charged"}
    return {"done": ["charged"]}


def stored(name, build, yes, no, controls, reads_in="router", **others):
    return Case(name, "stored", build, yes, no, controls, reads_in, **others)


CASES = [
    stored("router_tests_truth", fork(stores_approved, route_on_approved), True, False, YES_NO),
    stored(
        "router_compares_words",
        fork(stores_a_cleaned_word, route_on_decision),
        "Run",
        "no",
        words("run", "rewrite", other=True),
    ),
    stored(
        "paths_name_the_words",
        fork(stores_the_word, lambda state: state["decision"], {"publish": "act", "shelve": END}),
        "publish",
        "shelve",
        words("publish", "shelve"),
    ),
    stored(
        "router_stops_only_on_reject",
        fork(stores_the_mapping, route_on_its_action),
        {"action": "approve"},
        {"action": "reject"},
        form(action=words("reject", other=True)),
    ),
    stored(
        "router_of_pydantic_state",
        fork(stores_two_keys, route_a_claim, state=Claim),
        {"verdict": "valid"},
        {"verdict": "invalid", "remark": "No receipt"},
        form(verdict=words("valid", "invalid"), remark=TEXT),
        input={"request": "A broken window"},
    ),
    stored(
        "router_returns_a_bool",
        fork(changes_the_state_in_place, has_no_remarks, {True: "act", False: "skip"}),
        "OK",
        "Cut the ending",
        either(words("ok"), TEXT),
    ),
    stored(
        "router_reads_a_derived_status",
        fork(stores_a_status, lambda state: "act" if state["status"] == "granted" else "skip"),
        True,
        False,
        YES_NO,
        "node",
    ),
    stored(
        "hands_it_to_a_helper",
        fork(hands_it_to_a_helper),
        "yes",
        "no",
        words(("yes", "y"), other=True),
        "helper",
    ),
    stored(
        "unpacks_a_helpers_result",
        line(unpacks_a_helpers_result),
        {"decision": "approve"},
        {"decision": "reject", "comment": "It breaks the build"},
        form(decision=words("approve", other=True), comment=TEXT),
        "helper",
    ),
    stored(
        "next_node_compares",
        line(asks_for_the_next_node, charge),
        "confirm",
        "no",
        words("confirm", other=True),
        "later node",
    ),
]
