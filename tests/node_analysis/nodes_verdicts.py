"""Nodes that read a verdict under a key: `{"approved": true}`, `{"action": "send"}` and others."""

from enum import Enum
from typing import Literal

from langchain_core.tools import tool
from langgraph.func import entrypoint
from langgraph.graph import END
from langgraph.types import Command, interrupt
from pydantic import BaseModel

from tests.node_analysis.nodes_base import (
    DRAFT,
    NUMBER,
    TEXT,
    YES_NO,
    Case,
    calling,
    fork,
    form,
    line,
    words,
)


def approved_by_index(state):
    if interrupt({"transfer": state["record"]})["approved"]:
        return {"done": ["transferred"]}
    return {"status": "declined"}


def approved_with_feedback(state):
    review = interrupt({"question": "Is the letter ready?", "letter": state["draft"]})
    approved = review.get("approved", False)
    feedback = review.get("feedback", "")
    if approved:
        return Command(goto="act")
    return Command(goto="skip", update={"feedback": feedback})


def approved_unless_said(state):
    reply = interrupt({"notice": "The newsletter goes out next."}) or {}
    if not reply.get("approved", True):
        return {"status": "held", "feedback": reply.get("reason", "none given")}
    return {"done": ["sent"]}


def stops_only_on_approved_false(state):
    result = interrupt({"type": "quiz_review", "quiz": state["draft"]})
    if isinstance(result, dict) and result.get("approved") is False:
        return {"status": "discarded"}
    return {"done": ["published"]}


class Review(BaseModel):
    approved: bool
    comment: str = ""


def validates_a_model(state):
    review = Review.model_validate(interrupt({"expense": state["record"]}))
    if not review.approved:
        return {"feedback": review.comment}
    return {"done": ["reimbursed"]}


@tool
async def refund(order: str, amount: float) -> str:
    """Refunds an order."""
    response = interrupt({"order": order, "amount": amount, "message": "Allow this refund?"})
    if response.get("approved"):
        return f"Done: refunded {float(response.get('amount', amount))}"
    return f"Refused: {response.get('reason')}"


class Gate:
    def __init__(self, label):
        self.label = label

    def __call__(self, state):
        outcome = interrupt(self._question(state))
        return Command(goto="act" if self._passes(outcome) else "skip")

    def _question(self, state):
        return {"gate": self.label, "request": state["request"]}

    def _passes(self, outcome):
        return outcome.get("approved") is True


@entrypoint()
async def ordering(inputs):
    answer = interrupt({"basket": ["toner", "paper"], "total": inputs["amount"]})
    approved, note = answer["approved"], answer.get("note")
    return {"done": ["ordered"] if approved else [], "note": note}


def three_actions(state):
    response = interrupt({"question": "Send this reply?", "reply": state["draft"]})
    action = response["action"]
    if action == "approve":
        return Command(goto="act")
    if action == "edit":
        return Command(goto="act", update={"draft": response["text"]})
    if action == "reject":
        return Command(goto="skip", update={"feedback": response.get("reason", "")})
    raise ValueError(f"Unknown action: {action}")


def options_but_a_key(state):
    answer = interrupt({"question": "Run the query?", "options": ["approve", "reject"]})
    return Command(goto="act" if answer["action"] == "approve" else "skip")


def labelled_options_but_a_key(state):
    options = [{"id": "start", "label": "Start now"}, {"id": "cancel", "label": "Leave it"}]
    picked = interrupt({"type": "plan_review", "plan": state["request"], "options": options})
    if picked.get("action") == "cancel":
        return Command(goto=END)
    return Command(goto="act")


def action_defaults_to_approve(state):
    reply = interrupt({"command": "rm -r build", "folder": "site"})
    action = reply.get("action", "approve").lower()
    if action == "reject":
        return {"status": "rejected"}
    return {"done": ["ran"]}


def matches_mappings(state):
    match interrupt({"quote": state["record"]}):
        case {"decision": "accept"}:
            return {"done": [state["amount"]]}
        case {"decision": "counter", "price": int(price) | float(price)}:
            return {"amount": price, "status": "countered"}
        case {"decision": "decline"}:
            return {"status": "declined"}
    raise ValueError("The answer is none of accept, counter and decline.")


class Step(Enum):
    MERGE = "merge"
    CLOSE = "close"


async def compares_with_enum_values(state):
    data = interrupt({"pull_request": 88, "title": "Trim the logs"})
    if (step := data.get("decision")) == Step.MERGE.value:
        return {"done": ["merged"]}
    if step == Step.CLOSE.value:
        return {"status": "closed"}
    return {}


class Ruling(BaseModel):
    action: Literal["grant", "deny"]
    days: int = 30


def unpacks_into_a_model(state):
    raw = interrupt({"user": "ben", "wants": "access to billing"})
    ruling = Ruling(**raw)
    return {"done": [ruling.days]} if ruling.action == "grant" else {"status": "denied"}


DECISIONS = ("approve", "revise", "abandon")


def asks_until_the_decision_is_known(state):
    error = None
    while True:
        reply = interrupt({"design": state["draft"], "error": error})
        if isinstance(reply, dict) and reply.get("decision") in DECISIONS:
            break
        error = f"The decision must be one of {DECISIONS}."
    if reply["decision"] == "approve":
        return {"done": ["built"]}
    return {"status": reply["decision"], "feedback": reply.get("notes", "")}


@tool
def send_mail(to: str, body: str) -> str:
    """Sends a mail."""
    choice = interrupt({"action": "send_mail", "to": to, "body": body})
    if choice.get("action") != "send":
        return "The mail was not sent."
    return f"Done: sent {choice.get('body', body)} to {choice.get('to', to)}"


def reviewing(subject, then):
    def review(state):
        decision = interrupt({"subject": subject, "details": state["record"]})
        targets = {"continue": then, "abort": "skip"}
        return Command(goto=targets.get(decision["action"], "skip"))

    return review


def reviews_each_item(state):
    deleted = []
    for file in ("a.log", "b.log"):
        reply = interrupt({"file": file, "question": "Delete it?"})
        if reply["decision"] == "stop":
            return {"status": "stopped"}
        if reply["decision"] == "delete":
            deleted.append(file)
    return {"done": deleted}


def confirmed_key(state):
    if interrupt({"type": "confirmation", "booking": "Table for 6"}).get("confirmed"):
        return {"done": ["booked"]}
    return {}


def status_key(state):
    outcome = interrupt({"claim": state["record"]})
    if outcome["status"] in ("denied", "withdrawn"):
        return {"status": outcome["status"]}
    return {"done": ["settled"]}


def verdict_two_keys_deep(state):
    review = interrupt({"paper": state["draft"]})["review"]
    return {"done": ["accepted"]} if review["passed"] else {"feedback": review.get("why", "")}


def veto_key(state):
    reply = interrupt({"change": "Raise the limit to 500"})
    return {"status": "vetoed"} if reply.get("rejected") else {"done": ["raised"]}


def approved(name, build, controls, **others):
    yes, no = {"approved": True}, {"approved": False}
    return Case(name, "approved key", build, yes, no, form(approved=YES_NO, **controls), **others)


def action(name, build, yes, no, controls, **others):
    return Case(name, "action key", build, yes, no, controls, **others)


CASES = [
    approved("approved_by_index", line(approved_by_index), {}),
    approved("approved_with_feedback", fork(approved_with_feedback), {"feedback": TEXT}),
    approved("approved_unless_said", line(approved_unless_said), {"reason": TEXT}),
    approved("stops_only_on_approved_false", line(stops_only_on_approved_false), {}),
    approved("validates_a_model", line(validates_a_model), {"comment": TEXT}),
    approved(
        "approved_in_an_async_tool",
        controls={"amount": NUMBER, "reason": TEXT},
        start={"amount": 40.5},
        **calling(refund, order="17", amount=40.5),
    ),
    approved("callable_object", fork(Gate("finance")), {}, reads_in="helper"),
    approved("approved_in_an_entrypoint", lambda: ordering, {"note": TEXT}),
    action(
        "three_actions",
        fork(three_actions),
        {"action": "approve"},
        {"action": "reject"},
        form(action=words("approve", "edit", "reject"), text=TEXT, reason=TEXT),
        start={"text": DRAFT},
    ),
    action(
        "options_but_a_key",
        fork(options_but_a_key),
        {"action": "approve"},
        {"action": "reject"},
        form(action=words("approve", "reject")),
    ),
    action(
        "labelled_options_but_a_key",
        fork(labelled_options_but_a_key),
        {"action": "start"},
        {"action": "cancel"},
        form(action=words("cancel", other=True)),
    ),
    action(
        "action_defaults_to_approve",
        line(action_defaults_to_approve),
        {"action": "approve"},
        {"action": "reject"},
        form(action=words("reject", other=True)),
    ),
    action(
        "matches_mappings",
        line(matches_mappings),
        {"decision": "accept"},
        {"decision": "decline"},
        form(decision=words("accept", "counter", "decline"), price=NUMBER),
    ),
    action(
        "compares_with_enum_values",
        line(compares_with_enum_values),
        {"decision": "merge"},
        {"decision": "close"},
        form(decision=words("merge", "close")),
    ),
    action(
        "unpacks_into_a_model",
        line(unpacks_into_a_model),
        {"action": "grant"},
        {"action": "deny"},
        form(action=words("grant", "deny"), days=NUMBER),
    ),
    action(
        "asks_until_the_decision_is_known",
        line(asks_until_the_decision_is_known),
        {"decision": "approve"},
        {"decision": "abandon"},
        form(decision=words(*DECISIONS), notes=TEXT),
    ),
    action(
        "action_in_a_tool",
        yes={"action": "send"},
        no={"action": "cancel"},
        controls=form(action=words("send", other=True), to=TEXT, body=TEXT),
        start={"to": "ana@example.com", "body": DRAFT},
        **calling(send_mail, to="ana@example.com", body=DRAFT),
    ),
    action(
        "node_from_a_factory",
        fork(reviewing("Payment", then="act")),
        {"action": "continue"},
        {"action": "abort"},
        form(action=words("continue", "abort")),
    ),
    action(
        "reviews_each_item",
        line(reviews_each_item),
        {"decision": "delete"},
        {"decision": "stop"},
        form(decision=words("delete", "stop", other=True)),
        after=({"decision": "keep"},),
    ),
    Case(
        "confirmed_key",
        "other key",
        line(confirmed_key),
        {"confirmed": True},
        {"confirmed": False},
        form(confirmed=YES_NO),
    ),
    Case(
        "status_key",
        "other key",
        line(status_key),
        {"status": "granted"},
        {"status": "denied"},
        form(status=words(("denied", "withdrawn"), other=True)),
    ),
    Case(
        "verdict_two_keys_deep",
        "other key",
        line(verdict_two_keys_deep),
        {"review": {"passed": True}},
        {"review": {"passed": False, "why": "Too long"}},
        form(review=form(passed=YES_NO, why=TEXT)),
    ),
    Case(
        "veto_key",
        "other key",
        line(veto_key),
        {"rejected": False},
        {"rejected": True},
        form(rejected=YES_NO),
    ),
]
