"""Nodes that take answers of several types, ignore their answer, or cannot be followed."""

import json
from contextlib import suppress

from langchain_core.language_models import SimpleChatModel
from langgraph.types import Command, interrupt

from tests.node_analysis.nodes_base import (
    DRAFT,
    NO_REFUSAL,
    NUMBER,
    TEXT,
    YES_NO,
    Case,
    act,
    either,
    fork,
    form,
    line,
    words,
)


def true_or_feedback(state):
    feedback = interrupt(f"Pass True to accept this plan, or say what to change:\n{state['draft']}")
    if isinstance(feedback, bool) and feedback is True:
        return Command(goto="act")
    if isinstance(feedback, str):
        return Command(goto="skip", update={"feedback": feedback})
    raise TypeError(f"An answer of type {type(feedback)} is not supported.")


def mapping_or_truth(state):
    answer = interrupt({"purchase": state["record"]})
    if isinstance(answer, dict):
        approved = bool(answer.get("approved"))
        comment = answer.get("comment", "")
    else:
        approved, comment = bool(answer), ""
    return Command(goto="act" if approved else "skip", update={"feedback": comment})


def mapping_or_word(state):
    raw = interrupt({"question": "Post it?", "post": state["draft"]})
    action = raw.get("action") if isinstance(raw, dict) else raw
    if action == "post":
        return {"done": ["posted"]}
    return {"status": "not posted"}


def three_types(state):
    reply = interrupt({"question": "Rotate the keys?"})
    go = False
    if isinstance(reply, bool):
        go = reply
    elif isinstance(reply, str):
        go = reply.strip().lower() in ("yes", "true", "approve")
    elif isinstance(reply, dict):
        go = reply.get("approve", False)
    return {"done": ["rotated"]} if go else {}


def matches_types(state):
    match interrupt({"question": "Grant this discount?", "percent": 10}):
        case True:
            return {"done": [10]}
        case False | None:
            return {"status": "refused"}
        case int(percent) | float(percent):
            return {"done": [percent]}
    raise TypeError("Answer with true, false or another percentage.")


def wraps_a_bare_word(state):
    decision = interrupt({"mail": state["draft"]})
    if isinstance(decision, str):
        decision = {"type": decision}
    if not isinstance(decision, dict):
        decision = {}
    if decision.get("type") == "discard":
        return {"status": "discarded"}
    return {"done": [decision.get("body", state["draft"])]}


def may_be_json(state):
    answer = interrupt({"invoice": state["record"]})
    if isinstance(answer, str):
        with suppress(json.JSONDecodeError):
            answer = json.loads(answer)
    if isinstance(answer, dict) and answer.get("pay"):
        return {"done": ["paid"]}
    return {"status": "unpaid"}


def only_pauses(state):
    interrupt({"message": "Load the paper, then continue."})
    return {"status": "loaded"}


def forgets_to_look(state):
    _approval = interrupt({"question": "Approve the payout?", "options": ["yes", "no"]})
    return {"approved": True, "done": ["paid"]}


class Classifier(SimpleChatModel):
    """Stands in for a model that tells whether a reply agrees."""

    @property
    def _llm_type(self):
        return "classifier"

    def _call(self, messages, *args, **kwargs):
        return "AGREES" if messages[-1].text.endswith("go for it") else "OBJECTS"


classifier = Classifier()


def a_model_decides(state):
    reply = interrupt({"question": "Shall I book the flight?"})
    label = classifier.invoke(f"Does this reply agree or object? {reply}").content
    return Command(goto="act" if label == "AGREES" else "skip")


class Commands:
    def do_archive(self):
        return {"done": ["archived"]}

    def do_leave(self):
        return {"status": "left"}


def dispatches_by_name(state):
    command = interrupt({"folder": "2019", "question": "What is to be done with it?"})
    return getattr(Commands(), f"do_{command}")()


def evaluates_a_rule(state):
    answer = interrupt({"question": "How risky is this, from 1 to 5?"})
    return Command(goto="act" if eval(state["request"], {"risk": answer}) else "skip")


def runs_configured_checks(state, config):
    answer = interrupt({"question": "Release the build?"})
    checks = config["configurable"].get("checks") or [{"release"}.__contains__]
    return Command(goto="act" if all(check(answer) for check in checks) else "skip")


def several(name, build, yes, no, *controls, **others):
    return Case(name, "several types", build, yes, no, either(*controls), **others)


def unclear(name, build, yes, no, **others):
    return Case(name, "unclear", build, yes, no, None, "cannot be followed", **others)


CASES = [
    several("true_or_feedback", fork(true_or_feedback), True, "Add a budget", YES_NO, TEXT),
    several(
        "mapping_or_truth",
        fork(mapping_or_truth),
        {"approved": True},
        False,
        form(approved=YES_NO, comment=TEXT),
        YES_NO,
    ),
    several(
        "mapping_or_word",
        line(mapping_or_word),
        "post",
        {"action": "cancel"},
        form(action=words("post", other=True)),
        words("post", other=True),
    ),
    several(
        "three_types",
        line(three_types),
        True,
        "no",
        YES_NO,
        words(("yes", "true", "approve"), other=True),
        form(approve=YES_NO),
    ),
    several("matches_types", line(matches_types), 15, False, YES_NO, NUMBER),
    several(
        "wraps_a_bare_word",
        line(wraps_a_bare_word),
        {"type": "send"},
        "discard",
        form(type=words("discard", other=True), body=TEXT),
        words("discard", other=True),
        start={"body": DRAFT},
    ),
    Case(
        "may_be_json",
        "several types",
        line(may_be_json),
        {"pay": True},
        {"pay": False},
        form(pay=YES_NO),
    ),
    Case("only_pauses", "ignored", line(only_pauses, act), "ok", NO_REFUSAL, None, "nowhere"),
    Case("forgets_to_look", "ignored", line(forgets_to_look), "yes", NO_REFUSAL, None, "nowhere"),
    unclear("a_model_decides", fork(a_model_decides), "Fine, go for it", "Rather not"),
    unclear("dispatches_by_name", line(dispatches_by_name), "archive", "leave"),
    unclear("evaluates_a_rule", fork(evaluates_a_rule), 1, 5, input={"request": "risk < 3"}),
    unclear("runs_configured_checks", fork(runs_configured_checks), "release", "wait"),
]
