"""Gives a question the answers that its node's code takes."""

from dataclasses import replace
from typing import Any

from signoff.domain import yes_no
from signoff.domain.items import Choice, Question
from signoff.domain.words import humanize
from signoff.formats import choice, plain
from signoff.node_analysis import choices
from signoff.node_analysis.following import facts_of
from signoff.node_analysis.graph_code import GraphCode
from signoff.node_analysis.trials import Option
from signoff.node_analysis.usage import Usage

ON_A_SERVER = "A LangGraph server does not show its graphs' code"
LOST = "What the node makes of the answer depends on code that could not be followed"
ANY_VALUE = "The node passes the answer on, and nothing in its code tells what kind it should be"


def with_choices(
    question: Question, payload: Any, code: GraphCode | None, node: str, state: Any = None
) -> Question:
    """`state` is the one that the node is given, if that is known."""
    if not question.traits.node_reads_answer:
        return question
    usage = code.usage(node, payload) if code else ON_A_SERVER
    wire = dict(question.wire)
    if code and isinstance(usage, Usage) and usage.unsure and isinstance(state, dict):
        wire["state"] = facts_of(state)
        usage = code.usage(node, payload, wire["state"])
    if isinstance(usage, str):
        return replace(question, unread=usage)
    wire |= {"takes_a_no": usage.only_stores or usage.is_lost}
    if not usage.choices:
        return replace(question, unread=LOST if usage.is_lost else ANY_VALUE, wire=wire)
    if question.traits.has_answer_schema:  # Its own schema says what it takes.
        return replace(question, choices=usage.choices, wire=wire)
    if restored := choices.exact_parts(usage.shape, usage.fields, payload):
        wire["restored"] = restored
    known = replace(
        question,
        answer_schema=usage.schema,
        choices=usage.choices,
        form=choices.form(usage.shape, usage.fields, payload),
        wire=wire,
    )
    return _with_options(known, usage) if question.traits.options_decide else known


def _with_options(question: Question, usage: Usage) -> Question:
    """Each option sends what the node reads, which may be `{"action": option}` or a boolean."""
    offered = [*usage.offered] or [
        option.value
        for option in usage.options
        if not option.path and option.value in choice.ACTIONS  # Of a bare "confirmation".
    ]
    found = {word: _choice_for(word, usage) for word in offered}
    usable = {word: each for word, each in found.items() if each}
    if usage.only_stores and all(each["value"] == word for word, each in usable.items()):
        return replace(question, choices=[], form=None) if usage.offered else question
    sent = {word: plain.filled(each, plain.starts(question.form)) for word, each in usable.items()}
    edit = question.wire.get("edit", "edit")
    takes_a_sentence = () in usage.fields.values() and sent.get(edit) == edit
    offering = choice.offering(question, sent, can_edit=takes_a_sentence)
    values = [each["value"] for each in usable.values()]
    said = {each["verdict"] for each in usable.values()} - {"answered"}
    others = (c for c in question.choices if c["value"] not in values and c["verdict"] not in said)
    return replace(offering, choices=[*usable.values(), *others])


def _choice_for(word: str, usage: Usage) -> Choice | None:
    """None if the node has no answer that means it."""
    says, label = yes_no.polarity(word), humanize(word)
    same_word = (option for option in usage.options if option.value == word)
    same_sense = (option for option in usage.options if says is not None and option.says is says)
    for option in (*same_word, *same_sense):
        if says is not False or option.says is False or usage.only_stores:
            return choices.choice(usage.trials, replace(option, label=label), usage.options)
    way = usage.way_of(word)
    is_taken = not way.fails and (says is not False or usage.only_stores)
    # To `if answer:`, an option such as "later" would be a yes.
    is_misread = says is None and any(o.says and o.way == way for o in usage.options)
    if not is_taken or is_misread:
        return None
    option = Option(label, (), word, True if says and usage.is_ignored else None, way)
    return choices.choice(usage.trials, option, usage.options)
