"""A rule and its back-test in plain words, for the Rules page and `signoff rules`."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal

from signoff.domain.words import counted, listed
from signoff.policy import error_bound
from signoff.policy.backtest import Backtest
from signoff.policy.rules import Rule

_TEXT = r""""[^"\\]*"|'[^'\\]*'"""
_VALUE = rf"{_TEXT}|-?\d+(?:\.\d+)?|true|false|null"
_PATH = r'[a-z]+(?:\.[A-Za-z_]\w*|\["[^"\\]+"\])*'
_CLAUSE = re.compile(
    rf"\s*(?:(?P<path>{_PATH})\s*(?P<sign>[=!<>]=|[<>])\s*(?P<value>{_VALUE})"
    rf"|(?P<member>{_PATH})\s+in\s*\[\s*(?P<list>(?:{_VALUE})(?:\s*,\s*(?:{_VALUE}))*)\s*\]"
    rf"|(?P<text>{_PATH})\.(?P<method>startsWith|endsWith|contains)\((?P<part>{_TEXT})\)"
    rf"|(?P<negated>!?)(?P<flag>{_PATH}))\s*(?P<join>&&|\|\||\Z)",
    re.A,
)
_SIGNS = {"==": "is", "!=": "is not", "<=": "is at most", ">=": "is at least"}
_SIGNS |= {"<": "is under", ">": "is over"}
_METHODS = {"startsWith": "begins with", "endsWith": "ends with", "contains": "contains"}
_VARIABLES = {"graph": "the workflow", "node": "the step", "tool": "the tool"}
_VARIABLES |= {"owner": "the owner", "submitter": "the submitter"}
_UNITS = {"s": "second", "m": "minute", "h": "hour", "d": "day"}
_DID = {"approve": "approved", "cancel": "cancelled", "end": "ended"}


def sentence(rule: Rule, titles: Mapping[str, str] | None = None) -> str:
    """What it does, and when. `titles` are those of graphs."""
    effects = listed(list(_effects(rule)))
    effects = effects[0].upper() + effects[1:]
    conditions = [] if rule.when.strip() == "true" else [condition(rule.when, titles)]
    when = [each or "its condition holds" for each in conditions]
    if rule.after:
        when.append(f"it has waited {counted(int(rule.after[:-1]), _UNITS[rule.after[-1]])}")
    joint = ", and " if " or " in "".join(when) or " and " in "".join(when) else " and "
    return f"{effects} when {joint.join(when)}." if when else f"{effects}, whatever it is."


def safeguards(rule: Rule) -> list[str]:
    """What holds it back, or the note that it gives."""
    found = ["For now it only records what it would do"] if rule.shadow else []
    if rule.auto != "approve":
        return found + ([f"Its note is “{rule.note}”"] if rule.note else [])
    share = f"{rule.spot_check * 100:g}% go to a person anyway"
    found += [share if rule.spot_check else "No spot checks"]
    found += [] if rule.daily_limit is None else [f"At most {rule.daily_limit:,} a day"]
    return found + [f"At most {number(n)} in {path} a day" for path, n in rule.daily_sum.items()]


def condition(source: str, titles: Mapping[str, str] | None = None) -> str | None:
    """None unless it is plain comparisons, joined all by `&&` or all by `||`."""
    said, joins, at = list[str](), set[str](), 0
    while not said or at < len(source):
        if not (found := _CLAUSE.match(source, at)) or not (words := _clause(found, titles or {})):
            return None
        said.append(words)
        joins |= {found["join"]} - {""}
        at = found.end()
    return None if len(joins) > 1 else listed(said, "or" if "||" in joins else "and")


def summary(test: Backtest, noun: str = "past review") -> str:
    reviews, auto = counted(test.reviews, noun), test.rule.auto
    if not test.reviews:
        return "People have not decided anything yet, so there is nothing to test it against."
    took = f"It would have {_DID[auto] if auto else 'applied to'} {test.taken:,} of {reviews}."
    if (bound := test.bound) is None:
        return took
    otherwise = f"{test.errors:,} of them" if test.errors else "none of them"
    return (
        f"{took} A person decided otherwise in {otherwise}, so with 95% confidence it is wrong "
        f"at most {error_bound.percent(bound)} of the time, on items like these."
    )


def number(amount: float | Decimal) -> str:
    return f"{Decimal(str(amount)).normalize():,f}"


def _effects(rule: Rule) -> Iterator[str]:
    nouns = iter(["an item"])

    def it() -> str:
        return next(nouns, "it")

    if rule.auto:
        yield f"ends the thread of {it()}" if rule.auto == "end" else f"{rule.auto}s {it()}"
    if rule.queue:
        yield f"{'moves' if rule.after else 'sends'} {it()} to the queue “{rule.queue}”"
    if rule.priority is not None:
        yield f"gives {it()} priority {rule.priority}"
    if rule.demands_people:
        people = counted(rule.approvals or 1, "person", "different people")
        among = f" (one from {listed(rule.one_from, 'or')})" if rule.one_from else ""
        yield f"has {it()} approved by {people}{among}"


def _clause(found: re.Match[str], titles: Mapping[str, str]) -> str | None:
    path = found["path"] or found["member"] or found["text"] or found["flag"]
    if path == "supported" and found["flag"]:
        return f"{'not ' * bool(found['negated'])}every value was found in the source"
    if not (subject := _subject(path)):
        return None
    titles = titles if path == "graph" else {}
    if found["flag"]:
        return f"{subject} is {'false' if found['negated'] else 'true'}"
    if found["text"]:
        return f"{subject} {_METHODS[found['method']]} {_value(found['part'], {})}"
    if found["member"]:
        values = [_value(each, titles) for each in re.findall(_VALUE, found["list"])]
        return f"{subject} is {'one of ' * (len(values) > 1)}{', '.join(values)}"
    if (path, found["value"][1:-1]) == ("tool", "") and found["sign"] in ("==", "!="):
        return "it is no tool call" if found["sign"] == "==" else "it is a tool call"
    if found["value"] == "null" and found["sign"] in ("==", "!="):
        return f"{subject} is {'not given' if found['sign'] == '==' else 'given'}"
    titles = titles if found["sign"] in ("==", "!=") else {}
    return f"{subject} {_SIGNS[found['sign']]} {_value(found['value'], titles)}"


def _subject(path: str) -> str | None:
    root, *steps = (a or b for a, b in re.findall(r'\["([^"]+)"\]|(\w+)', path))
    if root not in ("data", "before") or not steps:
        return None if steps else _VARIABLES.get(root)
    name = ".".join(steps)
    name = name.replace("_", " ") if re.fullmatch(r"[a-z]+(_[a-z]+)*", name) else f"“{name}”"
    return f"its {name}" if root == "data" else f"its earlier {name}"


def _value(literal: str, titles: Mapping[str, str]) -> str:
    if literal[0] in "\"'":
        return f"“{titles.get(literal[1:-1], literal[1:-1])}”"
    return literal if literal.isalpha() else f"{Decimal(literal):,f}"
