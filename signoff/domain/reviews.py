"""Groups decisions into reviews: a proposal, its revisions, and the decision that ended it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, Literal, NamedTuple, TypeVar

from signoff.domain.decisions import Decision, DecisionState, LedTo, call_answers
from signoff.domain.items import Item, Verdict
from signoff.domain.words import one_line

Result = Literal["approved unchanged", "edited", "partly approved", "cancelled", "answered"]


class Judgement(NamedTuple):
    """As much of a `Decision` as it takes to count its review."""

    turn: int
    thread_id: str
    graph: str
    question: str
    verdict: Verdict
    state: DecisionState
    tool_error: str | None
    led_to: LedTo | None
    corrected: list[str]
    declined_calls: list[int]


J = TypeVar("J", Decision, Judgement)


def reviews(decisions: Iterable[J]) -> Iterator[list[J]]:
    """The settled reviews in `decisions`, which come thread by thread and in order."""
    for _, of_turn in groupby(decisions, key=lambda decision: (decision.thread_id, decision.turn)):
        open_at: dict[str, list[J]] = {}
        for decision in of_turn:
            open_at.setdefault(decision.question, []).append(decision)
            if decision.verdict != "revised":
                yield open_at.pop(decision.question)
            elif decision.led_to == "step":  # What is asked next is another proposal.
                del open_at[decision.question]


def result(review: Sequence[Decision | Judgement]) -> Result:
    verdict = review[-1].verdict
    if verdict == "cancelled" or verdict == "answered":
        return verdict
    if review[-1].declined_calls:
        return "partly approved"
    return "edited" if corrected(review) else "approved unchanged"


def corrected(review: Sequence[Decision | Judgement]) -> list[str]:
    return list(dict.fromkeys(name for decision in review for name in decision.corrected))


def declined_calls(item: Item, value: Any) -> list[int]:
    """The numbers of the calls that an answer by call cancels, or answers in the tool's place."""
    answers = call_answers(item, value)
    return [n for n, answer in enumerate(answers, 1) if answer["action"] in ("cancel", "reply")]


def differences(old: Any, new: Any) -> list[str]:
    """The fields of `new` whose value is not that in `old`."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return []
    return [name for name, value in new.items() if old.get(name) != value]


def as_approved(decision: Decision) -> Item:
    """Its item, renamed for the changes that it was approved with: no later question does that."""
    item = decision.item
    if not item.traits.subject_leads or decision.action != "approve" or not item.subject:
        return item
    if not decision.counts and decision.state != "partial":
        return item
    quotes_source = item.subject == one_line(item.source or "")
    changes = () if quotes_source else differences(item.data, decision.value)
    renames = {
        old: new
        for old, new in ((item.data.get(name), decision.value[name]) for name in changes)
        # Only where the subject is plainly made of this field, and of no other.
        if isinstance(old, str) and isinstance(new, str) and old.strip() and new.strip()
        if [*item.data.values()].count(old) == item.subject.count(old) == 1
    }
    if not renames:
        return item
    whole = rf"(?<!\w)(?:{'|'.join(map(re.escape, renames))})(?!\w)"
    return replace(item, subject=one_line(re.sub(whole, lambda old: renames[old[0]], item.subject)))


def in_hindsight(
    decision: Decision, led_to: LedTo | None, asked_next: Sequence[Item]
) -> dict[str, Any]:
    """What only the next question tells: what a reply changed, or that an approval did not hold."""
    if led_to == "back":
        return {"verdict": "revised"}
    again = next((each for each in asked_next if each.question_id == decision.question), None)
    if again and led_to == "again" and (decision.verdict, decision.action) == ("revised", "reply"):
        return {"corrected": differences(decision.item.data, again.data)}
    return {}
