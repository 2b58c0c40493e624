"""Checks a declaration against its graph: at the start, for each question, and for each Cancel.

A declaration wins over what is read from the code, unless the code shows that a refusal would act.
"""

from dataclasses import replace
from functools import lru_cache
from typing import Any

from signoff.config.declarations import Declaration, Steps, data_slots, fill
from signoff.domain.items import Item, Question
from signoff.domain.words import hint, nearest
from signoff.errors import InvalidAnswer, InvalidInput
from signoff.formats import declared, plain
from signoff.formats.merging import part_of
from signoff.node_analysis import GraphCode, Usage, with_choices
from signoff.node_analysis.answer_shapes import SOME_TEXT

_SEVERAL = "its node asks several questions, and `proposal` names no part that only one of them has"
_LATER = "this is not its node's first question, and no `proposal` tells which one they are for"


def check(
    graph: str, node: str, declaration: Declaration, nodes: list[str] | None, code: GraphCode | None
) -> None:
    """Raises if the declaration cannot work. `nodes` are the graph's, or None if unknown."""
    if nodes is not None and node not in nodes:
        said = f"Answers are declared for {node!r}, which is no node of the graph {graph!r}"
        raise InvalidInput(said + hint(nearest(node, nodes)))
    if code is None:
        return
    about = f"The answers that are declared for {node!r} of the graph {graph!r}"
    if code.questions(node) and node not in code.askers:
        inner = (each for each in code.askers if {*code.questions(each)} & {*code.questions(node)})
        meant = hint(next(inner, None))
        raise InvalidInput(f"{about} name a subgraph, and not the node in it that asks{meant}")
    if fault := _review(code, node, declaration.model_dump_json(exclude_none=True))[0]:
        raise InvalidInput(f"{about} are not safe: {fault}.")


def suits(declaration: Declaration, code: GraphCode, node: str) -> bool:
    """Whether `check` would accept it, and it would be offered for the node's questions."""
    return not any(_review(code, node, declaration.model_dump_json(exclude_none=True)))


def question_for(
    question: Question,
    payload: Any,
    declaration: Declaration | None,
    code: GraphCode | None,
    node: str,
    *,
    repeats: bool,
    cut: bool,
    state: Any = None,
) -> Question:
    """With its declared answers if they are plainly meant for it, else with those in the code."""
    if declaration and question.traits.node_reads_answer:
        if not (why := _why_not(declaration, payload, code, node, repeats)):
            made = declared.declare(question, payload, declaration)
            return declared.without_data(made) if cut else made
        notice = f"The answers that signoff.toml declares are not offered here: {why}."
        question = replace(question, notice=notice)
    return question if cut else with_choices(question, payload, code, node, state)


def check_cancel(item: Item, sent: Any, code: GraphCode | None) -> None:
    """A reviewer's reason is part of the answer, and may be the very word that the node acts on."""
    payload = item.payload or item.data
    usage = code.usage(item.node, payload) if code else None
    if isinstance(usage, Usage):
        approvals = _approvals(item.wire["answers"], usage, payload, tuple(item.wire["at"]))
        if _goes_on(usage, sent, approvals):
            raise InvalidAnswer(
                "The node would take this Cancel for an approval, so nothing was sent: "
                "reword the reason, or end the thread."
            )


def _why_not(
    declaration: Declaration, payload: Any, code: GraphCode | None, node: str, repeats: bool
) -> str | None:
    if lacking := declared.misfit(declaration, payload):
        return f"this question has no {lacking!r}"
    sites = code.questions(node) if code else []
    if code and sites:  # The code may have changed since the file was loaded.
        fault, are_several = _review(code, node, declaration.model_dump_json(exclude_none=True))
        if fault or are_several:
            return fault or _SEVERAL
    is_unknown = not sites or None in sites
    return _LATER if repeats and is_unknown and not declaration.at else None


@lru_cache(maxsize=256)
def _review(code: GraphCode, node: str, as_json: str) -> tuple[str | None, bool]:
    """Why its Cancel would act, and whether it fits several questions that read it differently."""
    declaration = Declaration.model_validate_json(as_json)
    answers, readings, faults = declaration.answers, set(), []
    for site in code.questions(node):
        if not (site and _may_have(site.sketch, declaration.at)):
            continue
        if usage := site.usage(site.sketch):
            known = usage, site.sketch, declaration.at
            approvals = _approvals(answers, *known)
            notes = ("", SOME_TEXT) if "cancel" in answers else ()
            cancels = [sample(answers["cancel"], *known, note) for note in notes]
            readings.add(tuple(_reading(usage, each) for each in (*approvals, *cancels)))
            acting = [each for each in cancels if _goes_on(usage, each, approvals)]
            # The node may only have refused the text that stands in for the proposal.
            if any(map(data_slots, answers.values())):
                acting = [each for each in acting if usage.way_of(each).is_taken]
            if acting or any(_is_taken_for_a_yes(usage, each) for each in cancels):
                faults.append(_expected(usage))
            elif unread := _unread_changes(usage, answers, *known[1:]):
                faults.append(f"the node never uses {unread} of `edit`, so a change would be lost")
    return (None, True) if len(readings) > 1 else (next(iter(faults), None), False)


def _may_have(sketch: Any, at: Steps) -> bool:
    """A part that the code does not spell out is None, and may hold anything."""
    parts = (part_of(sketch, at[:depth]) for depth in range(len(at)))
    return part_of(sketch, at) is not ... or any(part is None for part in parts)


def sample(answer: Any, usage: Usage, payload: Any, at: Steps, note: str = "") -> Any:
    """What a declared answer might send. `payload` has None where the code does not tell."""
    echoes = (use.echoes for use in usage.shape.uses.values() if use.echoes is not None)
    repeated = {tuple(map(str, place)) for place in echoes}  # These must equal the payload's.

    def part(steps: Steps) -> Any:
        found = part_of(payload, place := (*at, *steps))
        return SOME_TEXT if found is ... or (found is None and place not in repeated) else found

    return fill(answer, part, SOME_TEXT, note)


def _approvals(answers: dict[Any, Any], usage: Usage, payload: Any, at: Steps) -> list[Any]:
    given = (answers[action] for action in ("approve", "edit") if action in answers)
    return [sample(each, usage, payload, at) for each in given]


def _reading(usage: Usage, answer: Any) -> tuple[Any, ...]:
    try:
        return usage.way_of(answer).fails, usage.verdict(answer)
    except Exception:  # This answer leads into code that cannot be followed.
        return ()


def _goes_on(usage: Usage, cancel: Any, approvals: list[Any]) -> bool:
    """Whether the code, which tells some answers apart, does the same as for the first approval."""
    if not approvals or usage.only_stores:
        return False
    try:
        way, approved = usage.way_of(cancel), usage.way_of(approvals[0])
        known = (plain.filled(c, dict.fromkeys(c["needs"], SOME_TEXT)) for c in usage.choices)
        others = [usage.way_of(each) for each in known]
        if usage.verdict(cancel) == "cancelled":  # It is the approval that does nothing.
            return False
    except Exception:  # This answer leads into code that cannot be followed.
        return False
    is_followed = not (way.lost or approved.lost)
    return is_followed and way == approved and any(other != way for other in others)


def _is_taken_for_a_yes(usage: Usage, cancel: Any) -> bool:
    """Also where no approval is declared to compare it with."""
    try:
        way = usage.way_of(cancel)
        is_yes = any(option.says and option.way == way for option in usage.options)
        return is_yes and not way.lost and usage.verdict(cancel) is None
    except Exception:  # This answer leads into code that cannot be followed.
        return False


def _unread_changes(usage: Usage, answers: dict[Any, Any], payload: Any, at: Steps) -> str | None:
    """The part of `edit` that holds the reviewer's changes, if the node goes on without any."""
    places = [*data_slots(answers.get("edit"))]
    try:
        way = usage.way_of(sample(answers["edit"], usage, payload, at)) if places else None
    except Exception:  # This answer leads into code that cannot be followed.
        return None
    if not way or not way.is_taken or way.lost or any(way.places_of(tuple(p)) for p in places):
        return None
    return f"`{'.'.join(map(str, places[0]))}`" if places[0] else "the value"


def _expected(usage: Usage) -> str:
    said = "the node does the same for `cancel` as for an approval"
    forms = {each["verdict"]: plain.spelt(each) for each in reversed(usage.choices)}
    if "cancelled" in forms:
        return f"{said}, and takes {forms['cancelled']} for a refusal"
    takes = " or ".join(forms.values())
    return f"{said}, and takes only {takes}, so leave `cancel` out"
