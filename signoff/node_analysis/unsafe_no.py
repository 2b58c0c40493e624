"""Keeps an answer that reads as a no from a node that would not take it for one."""

from collections.abc import Callable
from typing import Any

from signoff.domain import yes_no
from signoff.domain.items import Choice, Item, Verdict
from signoff.domain.json_values import json_text
from signoff.domain.words import one_line
from signoff.errors import InvalidAnswer
from signoff.formats import plain
from signoff.node_analysis.graph_code import GraphCode
from signoff.node_analysis.usage import Usage


def verdict(item: Item, sent: Any, code_of: Callable[[str], GraphCode | None]) -> Verdict | None:
    """What the node makes of the resume value, if that is known. Raises for a no that would act.

    A process without the graph's code goes by the item's choices alone.
    """
    if not item.traits.node_reads_answer:
        return None
    code = code_of(item.graph)
    payload, facts = item.payload or item.data, item.wire.get("state")
    usages = code.candidates(item.node, payload, facts) if code else []
    found = {_by_code(usage, sent, payload) for usage in usages if usage} if all(usages) else set()
    if not found and "takes_a_no" in item.wire:
        found = {_listed(item, sent)}
    if found == {None}:
        choices = item.choices or (usages[0].choices if len(usages) == 1 and usages[0] else [])
        raise InvalidAnswer(_expected(choices, sent))
    is_option = item.traits.options_decide and not item.choices
    return None if is_option or len(found) != 1 else found.pop()


def _by_code(usage: Usage, sent: Any, payload: Any) -> Verdict | None:
    try:
        return usage.verdict(sent, payload)
    except Exception:  # This answer leads into code that cannot be followed.
        return None if yes_no.reads_as_no(sent) and usage.choices else "answered"


def means_the_same(shown: Item, asked: Item, sent: Any) -> bool:
    """Whether an answer to the item as it was shown is still what it was meant as."""
    if "takes_a_no" not in asked.wire or _verdicts(shown) == _verdicts(asked):
        return True
    now = _listed(asked, sent)
    return now is not None and ("takes_a_no" not in shown.wire or now == _listed(shown, sent))


def _verdicts(item: Item) -> list[Any]:
    listed = [[each["value"], each["verdict"]] for each in item.choices]
    return [item.wire.get("takes_a_no"), listed]


def _listed(item: Item, sent: Any) -> Verdict | None:
    found = next((each for each in item.choices if plain.is_made_from(each, sent)), None)
    if yes_no.reads_as_no(sent) and not item.wire["takes_a_no"]:
        return "cancelled" if found and found["verdict"] == "cancelled" else None
    is_plain = found and (found["verdict"] == "cancelled" or not found["fields"])
    return found["verdict"] if found and is_plain else "answered"


def _expected(choices: list[Choice], sent: Any) -> str:
    given = one_line(json_text(sent), 80)
    said = f"The node would not take {given} for a refusal, so nothing was sent."
    refusals = [each for each in choices if each["verdict"] == "cancelled"]
    if refusals:
        return f"{said} To refuse, answer {' or '.join(map(plain.spelt, refusals[:3]))}."
    takes = " or ".join(map(plain.spelt, choices[:3]))
    return f"{said} {f'It takes {takes}. ' if takes else ''}To refuse, end the thread."
