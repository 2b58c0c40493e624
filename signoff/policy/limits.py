"""A rule's `daily_limit` and `daily_sum`, which count every call that it approves."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from decimal import Decimal
from typing import Any

from signoff.policy.conditions import Facts
from signoff.policy.rules import Match, Rule

WINDOW = timedelta(hours=24)


class Passed(Exception):
    """Its text says why the item is left to a person."""


def use_of(match: Match, facts: Sequence[Facts]) -> dict[str, Any]:
    """What an approval counts for, to be stored with it."""
    sums = {}
    for path in match.rule.daily_sum:
        steps = path.split(".")
        amounts = [each for part in match.parts for each in _at(facts[part]["data"], steps)]
        if not all(map(_is_amount, amounts)):
            raise Passed(
                f"Its {path} is missing or negative, so “{match.rule.name}” cannot count it."
            )
        sums[path] = str(sum(Decimal(repr(each)) for each in amounts))
    return {"calls": len(match.parts), "sums": sums}


def total(uses: Iterable[Mapping[str, Any]]) -> tuple[int, dict[str, Decimal]]:
    """The calls, and each sum."""
    calls, sums = 0, dict[str, Decimal]()
    for use in uses:
        calls += use.get("calls", 0)
        for path, amount in use.get("sums", {}).items():
            sums[path] = sums.get(path, Decimal()) + Decimal(amount)
    return calls, sums


def check(rule: Rule, uses: Iterable[Mapping[str, Any]]) -> None:
    """`uses` are those in the window, with the one that is to be added."""
    calls, sums = total(uses)
    if rule.daily_limit is not None and calls > rule.daily_limit:
        raise Passed(f"The rule “{rule.name}” has reached its limit of {rule.daily_limit:,} a day.")
    for path, most in rule.daily_sum.items():
        if sums[path] > Decimal(repr(most)):
            raise Passed(f"It would take the rule “{rule.name}” past its daily sum of {path}.")


def _at(value: Any, steps: Sequence[str]) -> list[Any]:
    """In a list, a name is that of each entry. None stands for each value that is missing."""
    if not steps:
        return [value]
    if isinstance(value, list) and steps[0].isdecimal():
        value = {str(number): entry for number, entry in enumerate(value)}
    if isinstance(value, list) and value:
        return [found for entry in value for found in _at(entry, steps)]
    return _at(value.get(steps[0]), steps[1:]) if isinstance(value, dict) else [None]


def _is_amount(value: Any) -> bool:
    return type(value) in (int, float) and value >= 0
