"""Nodes that a careless reader of code would get wrong. Most of their actions are calls."""

import functools
import json
import logging
import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypedDict

from langchain_core.messages import HumanMessage
from langgraph import types
from langgraph.func import entrypoint, task
from langgraph.graph import END, START, StateGraph, add_messages
from langgraph.types import Command, Send, interrupt
from langgraph.types import interrupt as ask_a_person
from pydantic import BaseModel

from tests.node_analysis.nodes_base import (
    DRAFT,
    LIST,
    NO_REFUSAL,
    RECORD,
    TEXT,
    YES_NO,
    Case,
    State,
    act,
    either,
    fork,
    form,
    line,
    words,
)

log = logging.getLogger(__name__)
JOURNAL = []
ROUND = 1
SETTINGS = {"strict": False}
ROUTES = {"approve": "act", "reject": "skip"}
AGREES = re.compile(r"^(yes|yep)\b", re.IGNORECASE)


def record(event, *details):
    JOURNAL.append(json.dumps([event, *details]))


def was_paid(final):
    is_paid = any('"paid"' in entry for entry in JOURNAL)
    JOURNAL.clear()
    return is_paid


def records_both_ways(state):
    answer = interrupt({"pay": state["amount"]})
    if answer:
        record("paid", answer)
    else:
        record("left", answer)


def records_a_word_both_ways(state):
    answer = interrupt({"pay": state["amount"]})
    record("paid" if answer == "yes" else "left", answer)


def any_other_text_is_sent(state):
    answer = interrupt({"draft": state["draft"]})
    if answer == "yes":
        record("paid", state["draft"])
    else:
        record("paid", answer)


def any_other_text_replaces_the_draft(state):
    answer = interrupt({"draft": state["draft"]})
    return {} if answer == "approve" else {"draft": answer}


def stops_only_to_edit(state):
    return Command(goto="skip" if interrupt("Go on, or edit?") == "edit" else "act")


def stops_on_a_word_of_its_own(state):
    if interrupt("Say basta to leave it.") == "basta":
        return
    record("paid")


def a_flag_that_is_no_verdict(state):
    answer = interrupt({"order": state["request"]})
    if answer["gift_wrap"]:
        record("wrapped")
    record("paid", answer["address"])


def a_setting_that_sounds_like_one(state):
    answer = interrupt({"account": state["request"]})
    if answer["allow_marketing"]:
        record("subscribed")
    record("paid", answer["name"])


def cancel_the_plan():
    record("paid")


def the_action_sounds_like_a_no(state):
    cancel = interrupt("Cancel the plan?")
    if cancel:
        cancel_the_plan()


def only_a_no_calls_anything(state):
    if interrupt("Pay?"):
        return {"done": ["paid"]}
    record("told the customer")
    return {}


def any_answer_stops(state):
    if interrupt("Any objection?"):
        return
    record("paid")


def question_about(draft):
    return {"question": "Send it?", "mail": {"body": draft}}


def a_helper_makes_the_payload(state):
    text = state["draft"]
    answer = interrupt(question_about(text))
    if answer["approved"]:
        record("paid", answer.get("replacement", text))


def a_global_in_the_payload(state):
    if interrupt({"round": ROUND}):
        record("paid")


def checks_one_field_of_a_record(state):
    corrected = interrupt({"record": state["record"]})
    if corrected["amount"] <= 0:
        raise ValueError("The amount must be positive.")
    return {"record": corrected, "done": [corrected["amount"]]}


def a_record_inside_the_answer(state):
    details = state["record"]
    answer = interrupt({"details": details})
    if answer["approved"]:
        record("paid", answer.get("details", details)["amount"])


def forgets_to_return(state):
    if interrupt("Pay?") == "reject":
        log.warning("Rejected")
    record("paid")


def a_flag_of_the_state_overrides(state):
    if interrupt("Pay?") or state.get("approved"):
        record("paid")


def all_of_several_approvers(state):
    votes = [interrupt(f"{who}: pay?") for who in ("Manager", "Finance")]
    if all(votes):
        record("paid")


def counts_the_votes(state):
    count = 0
    for who in ("Manager", "Finance"):
        if interrupt(f"{who}: pay?") == "yes":
            count += 1
    if count >= 2:
        record("paid")


def an_answer_for_each_key(state):
    answers = {key: interrupt({"field": key}) for key in state["record"]}
    for key, answer in answers.items():
        if answer:
            record("paid", key)


def asks_the_other_way_round(state):
    if interrupt("Cancel the payment?") == "yes":
        return {"status": "cancelled"}
    record("paid")
    return {}


def acts_on_each_entry(state):
    for entry in interrupt({"question": "Which?", "items": ["a", "b"]}):
        record("paid", entry)


def sends_the_correction(state):
    edited = interrupt({"draft": state["draft"]})
    record("paid", edited.strip())


def stores_a_flag(state):
    return {"approved": interrupt("Pay?")}


CALLED = StateGraph(State).add_node(stores_a_flag).add_edge(START, "stores_a_flag").compile()


def calls_a_subgraph(state):
    if CALLED.invoke(state)["approved"]:
        record("paid")


def a_word_anywhere(state):
    if "approve" in interrupt("Pay?").lower():
        record("paid")


def also_keeps_the_whole_answer(state):
    answer = interrupt({"draft": state["draft"]})
    if answer["action"] == "reject":
        return {"answer": answer}
    record("paid", answer["text"] if answer["action"] == "edit" else state["draft"])
    return {"answer": answer}


def says_that_it_may_be_blank(state):
    if said := interrupt("What should change? Leave it blank to pay."):
        return {"answer": said}
    return {"done": ["paid"]}


def pay():
    record("paid")


def asks_about_a_dry_run(state):
    if interrupt("Dry run only?") == "y":
        return {"status": "dry"}
    pay()
    return {}


def two_flags_must_agree(state):
    answer = interrupt({"amount": state["amount"]})
    if answer.get("approved") and answer.get("confirmed"):
        record("paid")


def either_of_two_keys(state):
    answer = interrupt({"amount": state["amount"]})
    if answer.get("approved") or answer.get("action") == "approve":
        record("paid")


def a_letter_anywhere(state):
    if "y" in interrupt("Pay?").lower():
        record("paid")


def only_null_stops(state):
    if interrupt("Pay?") is None:
        return
    record("paid")


def only_false_stops(state):
    if interrupt("Pay?") is False:
        return
    record("paid")


def only_logs_it(state):
    answer = interrupt("Pay?")
    log.info("They said %s", answer)
    print(answer)
    record("paid")


def depends_on_a_setting(state):
    answer = interrupt("Pay?")
    if SETTINGS["strict"] and answer != "yes":
        return
    if answer == "reject":
        return
    record("paid")


def asks_only_above_a_limit(state):
    approved = True
    if state["amount"] > 100:
        approved = interrupt("Pay?")
    if approved:
        record("paid")


def raises_to_refuse(state):
    if interrupt("Pay?") != "yes":
        raise PermissionError("Not approved.")
    record("paid")


def swallows_a_wrong_shape(state):
    try:
        if interrupt("Pay?")["action"] == "reject":
            return
    except (TypeError, KeyError):
        pass
    record("paid")


def looks_up_the_route(state):
    return Command(goto=ROUTES.get(interrupt("Pay?"), "act"))


def matches_a_pattern(state):
    if AGREES.match(interrupt("Pay?")):
        record("paid")


def any_of_some_words(state):
    said = interrupt("Pay?").lower()
    if any(word in said for word in ("approve", "accept")):
        record("paid")


def under_another_name(state):
    if ask_a_person("Pay?"):
        record("paid")


def through_its_module(state):
    if types.interrupt(value="Pay?"):
        record("paid")


def imports_it_inside(state):
    from langgraph.types import interrupt as pause

    if pause("Pay?"):
        record("paid")


def needs_approval(node):
    @functools.wraps(node)
    def guarded(*args, **kwargs):
        if not interrupt({"step": node.__name__}):
            return {"status": "left"}
        return node(*args, **kwargs)

    return guarded


@needs_approval
def behind_a_decorator(state):
    record("paid")


def with_a_rule(is_yes):
    def node(state):
        if is_yes(interrupt("Pay?")):
            record("paid")

    return node


def asks_by_calling_itself(state):
    answer = interrupt("Pay? yes or no")
    if answer not in ("yes", "no"):
        return asks_by_calling_itself(state)
    if answer == "yes":
        record("paid")
    return None


def collects_what_is_approved(state):
    approved = []
    for amount in [state["amount"]]:
        if interrupt({"amount": amount}):
            approved.append(amount)
    for amount in approved:
        record("paid", amount)


def a_list_of_decisions(state):
    (decision,) = interrupt({"amount": state["amount"]})
    if decision["type"] == "accept":
        record("paid")


def first_of_a_list(state):
    if interrupt({"amount": state["amount"]})[0]["type"] != "ignore":
        record("paid")


def is_the_update(state):
    return interrupt({"amount": state["amount"]})


def on_approved(state):
    return "act" if state.get("approved") else END


def stores_it(state):
    return {"answer": interrupt("Pay?")}


def passes_by(state):
    return {"status": "checked"}


def pays_on_the_answer(state):
    if state["answer"]:
        record("paid")


def sends_on_yes(state):
    return [Send("act", state)] if state["answer"] == "yes" else []


def in_a_subgraph_read_outside():
    inner = StateGraph(State).add_node(stores_it).add_edge(START, "stores_it").compile()
    builder = StateGraph(State).add_sequence([("inner", inner), pays_on_the_answer])
    return builder.add_edge(START, "inner").compile()


class Chat(TypedDict):
    messages: Annotated[list, add_messages]
    done: list


def adds_a_message(state):
    return {"messages": [HumanMessage(content=interrupt("Pay?"))]}


def on_the_last_message(state):
    return "skip" if state["messages"][-1].content.lower() == "stop" else "act"


def in_messages():
    builder = StateGraph(Chat).add_node(adds_a_message).add_node(act)
    builder.add_node("skip", lambda state: {}).add_edge(START, "adds_a_message")
    return builder.add_conditional_edges("adds_a_message", on_the_last_message).compile()


@task
def ask_in_a_task(amount):
    return interrupt({"amount": amount})


@task
def pay_in_a_task(amount):
    record("paid", amount)


def with_tasks():
    @entrypoint()
    def flow(order: dict) -> dict:
        if ask_in_a_task(order["amount"]).result():
            pay_in_a_task(order["amount"]).result()
        return {}

    return flow


class Review(BaseModel):
    verdict: Literal["approve", "reject"]

    @property
    def is_approved(self):
        return self.verdict == "approve"


def asks_its_model(state):
    if Review.model_validate(interrupt("Pay?")).is_approved:
        record("paid")


class Order(BaseModel):
    approved: bool | None = None
    done: list = []

    @property
    def is_blocked(self):
        return self.approved is False


def copies_its_state(state):
    return state.model_copy(update={"approved": interrupt("Pay?")})


def on_a_property():
    builder = StateGraph(Order).add_node(copies_its_state).add_node(act)
    builder.add_conditional_edges("copies_its_state", lambda s: END if s.is_blocked else "act")
    return builder.add_edge(START, "copies_its_state").compile()


class Booking(TypedDict, total=False):
    status: Literal["pending", "approved", "rejected"]
    done: list


def stores_a_status(state):
    return {"status": interrupt("Book it?")["decision"]}


def on_the_status(state):
    if state["status"] == "approved":
        return "act"
    return END


def only_the_type_names_the_no():
    builder = StateGraph(Booking).add_node(stores_a_status).add_node(act)
    builder.add_conditional_edges("stores_a_status", on_the_status)
    return builder.add_edge(START, "stores_a_status").compile()


def is_approval(given):
    if isinstance(given, dict):
        return (
            is_approval(given["approve"]) if "approve" in given else given.get("decision") == "ok"
        )
    return given is True or given == "ok"


def unwraps_by_recursion(state):
    if is_approval(interrupt("Pay?")):
        record("paid")


@dataclass
class Gate:
    word: str
    service: Any = None

    def ask(self, amount):
        return interrupt({"amount": amount}) == self.word

    def node(self, state):
        if self.ask(state["amount"]):
            record("paid")


def among_its_own_options(state):
    options = [f"pay {state['amount']}", "cancel"]
    picked = interrupt({"question": "What now?", "options": options})
    if picked not in options or picked == "cancel":
        return
    record("paid")


def offers_words_but_tests_truth(state):
    if interrupt({"question": "Pay?", "options": ["approve", "later", "cancel"]}):
        record("paid")


def confirms_with_words(state):
    if interrupt({"type": "confirmation", "data": state["record"]}) == "approve":
        record("paid")


def checks_the_result(state):
    answer = interrupt("Pay?")
    if answer and json.JSONEncoder().encode(answer):
        record("paid")


def case(node, yes, no, controls, *, build=None, name=None, **others):
    acted = {} if build else {"acted": was_paid}
    name = name or node.__name__
    return Case(name, "tricky", build or line(node), yes, no, controls, **(acted | others))


YES_OR_OTHER = words("yes", other=True)
TO_REJECT = words("reject", other=True)
CASES = [
    case(records_both_ways, True, False, YES_NO),
    case(records_a_word_both_ways, "yes", "no", YES_OR_OTHER),
    case(any_other_text_is_sent, "yes", NO_REFUSAL, either(words("yes"), TEXT)),
    case(
        any_other_text_replaces_the_draft,
        "approve",
        NO_REFUSAL,
        either(words("approve"), TEXT),
        build=line(any_other_text_replaces_the_draft, act),
        start=DRAFT,
    ),
    case(
        stops_only_to_edit, "go", "edit", words("edit", other=True), build=fork(stops_only_to_edit)
    ),
    case(stops_on_a_word_of_its_own, "go", "basta", words("basta", other=True)),
    case(
        a_flag_that_is_no_verdict,
        {"gift_wrap": False, "address": "Cork"},
        NO_REFUSAL,
        form(gift_wrap=YES_NO, address=TEXT),
    ),
    case(
        a_setting_that_sounds_like_one,
        {"allow_marketing": False, "name": "Ana"},
        NO_REFUSAL,
        form(allow_marketing=YES_NO, name=TEXT),
    ),
    case(the_action_sounds_like_a_no, True, False, YES_NO),
    case(only_a_no_calls_anything, True, False, YES_NO, build=line(only_a_no_calls_anything)),
    case(any_answer_stops, None, True, YES_NO),
    case(
        a_helper_makes_the_payload,
        {"approved": True},
        {"approved": False},
        form(approved=YES_NO, replacement=TEXT),
        start=DRAFT,
    ),
    case(a_global_in_the_payload, True, False, YES_NO),
    case(
        checks_one_field_of_a_record,
        RECORD,
        NO_REFUSAL,
        form(),
        build=line(checks_one_field_of_a_record),
        start=RECORD,
    ),
    case(
        a_record_inside_the_answer,
        {"approved": True},
        {"approved": False},
        form(approved=YES_NO),
        start=RECORD["amount"],
    ),
    case(forgets_to_return, "go", NO_REFUSAL, None),
    case(a_flag_of_the_state_overrides, True, False, YES_NO),
    case(all_of_several_approvers, True, False, YES_NO, after=(True,)),
    case(counts_the_votes, "yes", "no", YES_OR_OTHER, after=("yes",)),
    case(an_answer_for_each_key, True, False, YES_NO, after=(False, False)),
    case(asks_the_other_way_round, "go", "yes", YES_OR_OTHER),
    case(acts_on_each_entry, ["a"], NO_REFUSAL, LIST),
    case(sends_the_correction, "Hello", NO_REFUSAL, TEXT, start=DRAFT),
    case(calls_a_subgraph, True, False, YES_NO),
    case(a_word_anywhere, "approve", "no", words("approve", other=True)),
    case(
        also_keeps_the_whole_answer,
        {"action": "approve"},
        {"action": "reject"},
        form(action=words("edit", "reject", other=True), text=TEXT),
    ),
    case(says_that_it_may_be_blank, "", "Less", TEXT, build=line(says_that_it_may_be_blank)),
    case(asks_about_a_dry_run, "go", "y", words("y", other=True)),
    case(on_a_property, True, False, YES_NO, build=on_a_property, input={}, reads_in="router"),
    case(
        only_the_type_names_the_no,
        {"decision": "approved"},
        {"decision": "rejected"},
        form(decision=words("approved", "rejected")),
        build=only_the_type_names_the_no,
        input={},
        reads_in="router",
    ),
    case(unwraps_by_recursion, True, False, YES_NO),
    case(
        two_flags_must_agree,
        {"approved": True, "confirmed": True},
        {"approved": False},
        form(approved=YES_NO),
    ),
    case(either_of_two_keys, {"action": "approve"}, {}, form(action=words("approve", other=True))),
    case(a_letter_anywhere, "y", "n", words("y", other=True)),
    case(only_null_stops, True, None, YES_NO),
    case(only_false_stops, True, False, YES_NO),
    case(only_logs_it, True, NO_REFUSAL, None, reads_in="nowhere"),
    case(depends_on_a_setting, "yes", "reject", words("yes", "reject")),
    case(asks_only_above_a_limit, True, False, YES_NO),
    case(raises_to_refuse, "yes", NO_REFUSAL, YES_OR_OTHER),
    case(swallows_a_wrong_shape, {"action": "go"}, {"action": "reject"}, form(action=TO_REJECT)),
    case(
        looks_up_the_route,
        "approve",
        "reject",
        words("approve", "reject"),
        build=fork(looks_up_the_route),
    ),
    case(matches_a_pattern, "yes", "no", words(("yes", "yep"), other=True)),
    case(any_of_some_words, "approve", "no", words(("approve", "accept"), other=True)),
    case(under_another_name, True, False, YES_NO),
    case(through_its_module, True, False, YES_NO),
    case(imports_it_inside, True, False, YES_NO),
    case(behind_a_decorator, True, False, YES_NO),
    case(with_a_rule(lambda a: a == "yes"), "yes", "no", YES_OR_OTHER, name="first_lambda"),
    case(with_a_rule(lambda a: a != "reject"), "go", "reject", TO_REJECT, name="second_lambda"),
    case(with_a_rule(bool), True, False, YES_NO, name="rule_is_bool"),
    case(asks_by_calling_itself, "yes", "no", words("yes", "no")),
    case(collects_what_is_approved, True, False, YES_NO),
    case(a_list_of_decisions, [{"type": "accept"}], [{"type": "reject"}], None),
    case(first_of_a_list, [{"type": "accept"}], [{"type": "ignore"}], None),
    case(
        is_the_update,
        {"approved": True},
        {"approved": False},
        form(approved=YES_NO),
        build=fork(is_the_update, on_approved),
        reads_in="router",
    ),
    case(
        pays_on_the_answer,
        True,
        False,
        YES_NO,
        build=line(stores_it, passes_by, pays_on_the_answer),
        acted=was_paid,
        reads_in="later node",
    ),
    case(sends_on_yes, "yes", "no", YES_OR_OTHER, build=fork(stores_it, sends_on_yes)),
    case(
        in_a_subgraph_read_outside,
        True,
        False,
        YES_NO,
        build=in_a_subgraph_read_outside,
        acted=was_paid,
        reads_in="later node",
    ),
    case(
        in_messages,
        "go",
        "stop",
        words("stop", other=True),
        build=in_messages,
        input={"messages": []},
        reads_in="router",
    ),
    case(with_tasks, True, False, YES_NO, build=with_tasks, acted=was_paid, reads_in="helper"),
    case(
        asks_its_model,
        {"verdict": "approve"},
        {"verdict": "reject"},
        form(verdict=words("approve", "reject")),
    ),
    case(Gate("proceed").node, "proceed", "no", words("proceed", other=True), name="a_method"),
    case(among_its_own_options, "pay 120", "cancel", words("pay 120", "cancel")),
    case(offers_words_but_tests_truth, True, False, YES_NO),
    case(confirms_with_words, "approve", "cancel", words("approve", other=True)),
    case(checks_the_result, True, False, YES_NO),
]
