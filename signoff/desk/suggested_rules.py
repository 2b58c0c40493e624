"""Suggests simple rules. Each is found in the earlier half of a history and judged on the later.

Only one candidate for each question and action meets the later half, so its bound is not the best
of many tries.
"""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import combinations, pairwise
from typing import Any, NamedTuple

from signoff.config import toml_writer
from signoff.config.signoff_toml import Config
from signoff.domain.rulings import Automatic
from signoff.domain.words import counted, one_line
from signoff.policy import backtest, error_bound, facts
from signoff.policy.backtest import Backtest, PastReview
from signoff.policy.conditions import Fault
from signoff.policy.rules import Rule, RuleBook
from signoff.subjects.masking import Masker, is_secret_field, words_of

MAX_DECISIONS = 5000
"""The newest ones, which are all that it looks at."""
MAX_BOUND = 0.05
ENOUGH = error_bound.trials_for(MAX_BOUND)
ERROR_COST = 40
"""In the search, one disagreement outweighs this many agreements."""
LUCK = 2
"""A wider rule must gain more agreements than this, which chance could have given it."""
MAX_FIELDS, MAX_CLAUSES, MAX_CHOICES = 40, 200, 12

_ROUND = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 7.5, 8, 9, 10)
_AMOUNTS = {"amount", "total", "price", "cost", "sum", "subtotal", "cents", "fee"}
_IDS = {"id", "ids", "uuid", "guid", "nonce", "hash", "digest", "trace", "key", "ref", "reference"}
_IDS |= {"number", "no", "nr", "sku", "serial", "order", "invoice", "ticket", "account", "iban"}
_IDS |= {"phone", "zip", "postcode", "timestamp", "ts", "at", "date", "time", "year"}
_PROSE = {"text", "note", "notes", "message", "body", "description", "comment", "summary", "title"}
_PROSE |= {"subject", "question", "prompt", "content", "query", "sql", "command", "explanation"}
_RESERVED = {"true", "false", "null", "in", "as", "break", "const", "continue", "else", "for"}
_RESERVED |= {"function", "if", "import", "let", "loop", "package", "namespace", "return", "var"}
_RESERVED |= {"void", "while"}

Path = tuple[str, ...]


@dataclass(frozen=True)
class Suggestion:
    test: Backtest
    """On the later half alone."""
    since: datetime
    """When that half begins."""
    found_in: int
    """The reviews of the earlier half."""

    @property
    def toml(self) -> str:
        rule = self.test.rule
        is_literal = "'" not in rule.when  # Then its quotes need no backslashes.
        when = f"'{rule.when}'" if is_literal else toml_writer.value(rule.when)
        name, auto = map(toml_writer.value, (rule.name, rule.auto))
        return f"[[rules]]\nname = {name}\nwhen = {when}\nauto = {auto}"


@dataclass(frozen=True)
class Suggestions:
    found: list[Suggestion]
    reviews: int
    most_alike: int
    """The most reviews that one tool or question has had."""

    @property
    def needed(self) -> int:
        """How many more of those it takes, at the least, before anything can be suggested."""
        return max(0, 2 * ENOUGH - self.most_alike)

    @property
    def why_none(self) -> str:
        scale = (
            f"It takes {ENOUGH} later reviews without a disagreement to put a rule's error at 5% "
            f"at most, and {error_bound.trials_for(0.02)} for 2%."
        )
        if self.needed:
            return (
                f"At least {counted(self.needed, 'more review')} of one tool or question "
                f"{'is' if self.needed == 1 else 'are'} needed: the most so far is "
                f"{self.most_alike:,}. Half are used to find a rule, and half to judge it. {scale}"
            )
        return (
            f"The last {counted(self.reviews, 'review')} bear out no simple rule that is not in "
            f"force already. {scale}"
        )


class _Scope(NamedTuple):
    graph: str
    variable: str
    """That is "tool", or "node" for a question that is no tool call."""
    name: str


class _Row(NamedTuple):
    review: PastReview
    values: list[dict[Path, Any]]
    """Of each of its calls."""
    is_open: bool
    """Whether no rule in force decides it, or demands people for it."""


class _Clause(NamedTuple):
    source: str
    rows: int
    """A bit for each row of which it is true."""
    is_cap: bool = False
    """Whether it is an upper limit of an amount."""


def suggest(reviews: Iterable[PastReview], config: Config) -> Suggestions:
    in_order = sorted(reviews, key=lambda review: review.answered_at)
    in_force = RuleBook([backtest.as_if_live(rule) for rule in config.rules if not rule.after])
    alike, of_graph = defaultdict[_Scope, list[_Row]](list), defaultdict[str, list[_Row]](list)
    for review in in_order:
        parts = facts.of(review.item, None, with_support=False)
        values = [dict(_leaves(part.get("data"))) for part in parts]
        row = _Row(review, values, _is_open(review, in_force))
        of_graph[review.item.graph].append(row)
        if len(tools := {part["tool"] for part in parts}) == 1:
            which = ("tool", tool) if (tool := tools.pop()) else ("node", review.item.node)
            alike[_Scope(review.item.graph, *which)].append(row)

    found, names = [], {rule.name for rule in config.rules}
    for scope, rows in alike.items():
        if len(rows) < 2 * ENOUGH:
            continue
        since = rows[len(rows) // 2].review.answered_at
        earlier = [row for row in rows if row.review.answered_at < since]
        later = [row for row in of_graph[scope.graph] if row.review.answered_at >= since]
        auto: Automatic
        for auto in ("approve", "cancel"):
            when = _best(scope, auto, earlier, config.of(scope.graph).volatile)
            rule = when and Rule(name=_name(scope, auto, names), when=when, auto=auto)
            if rule and (test := _borne_out(rule, later)):
                found.append(Suggestion(test, since, len(earlier)))
                names.add(rule.name)
    found.sort(key=lambda each: -each.test.taken)
    return Suggestions(found, len(in_order), max(map(len, alike.values()), default=0))


def _is_open(review: PastReview, in_force: RuleBook) -> bool:
    ruling = review.judged(in_force).item.ruling if in_force else {}
    return "automatic" not in ruling and "demanded_by" not in ruling


def _borne_out(rule: Rule, later: Sequence[_Row]) -> Backtest | None:
    """What it adds to the rules in force must hold by itself, too."""
    try:
        rule.condition.check()
    except Fault:  # Such as for names that make it too long.
        return None
    whole = backtest.run(rule, (row.review for row in later))
    is_all_new = all(row.is_open for row in later)
    new = whole if is_all_new else backtest.run(rule, (row.review for row in later if row.is_open))
    return whole if all((test.bound or 1) <= MAX_BOUND for test in (whole, new)) else None


def _name(scope: _Scope, auto: str, taken: Collection[str]) -> str:
    about = scope.name if scope.variable == "tool" else scope.graph
    stem = one_line("".join(filter(str.isprintable, f"{auto} {about}")), 90)
    numbered = (f"{stem} {number}" for number in range(2, len(taken) + 3))
    return next(name for name in (stem, *numbered) if name not in taken)


# The search, in the earlier half


def _best(scope: _Scope, auto: Automatic, rows: Sequence[_Row], volatile: list[str]) -> str | None:
    """The condition that takes the most, with next to no disagreement and as few clauses as do."""
    takes_all = Rule(name="all", when="true", auto=auto)
    kinds = [kind for _, kind, _ in backtest.outcomes(takes_all, (row.review for row in rows))]
    # A cancel is suggested only for what people cancelled, and not for what they replied to.
    wanted = "approved unchanged" if auto == "approve" else "cancelled"
    rows = [row for row, kind in zip(rows, kinds, strict=True) if kind in ("agreed", "differed")]
    gains = _bits(row.is_open and row.review.result == wanted for row in rows)
    errors = _bits(row.review.result != wanted for row in rows)
    if gains.bit_count() < ENOUGH // 2:
        return None

    def score(clauses: Sequence[_Clause]) -> float:
        taken = gains | errors
        for clause in clauses:
            taken &= clause.rows
        net = (taken & gains).bit_count() - ERROR_COST * (taken & errors).bit_count()
        return net * 0.8 ** len(clauses) if net > 0 else 0  # A clause must earn its place.

    clauses = [c for c in _clauses(rows, auto, volatile) if (c.rows & gains).bit_count() >= 10]
    caps = [each for each in clauses if each.is_cap]
    # Pairs are made of those that let the fewest errors through for what they take.
    ranked = sorted(clauses, key=lambda c: (c.rows & errors).bit_count() / c.rows.bit_count())
    kept = set(ranked[:MAX_CLAUSES])
    pairs = combinations([each for each in clauses if each in kept], 2)
    candidates: list[Sequence[_Clause]] = [(), *((each,) for each in clauses), *pairs]
    scores = [*map(score, candidates)]
    if (highest := max(scores)) <= LUCK:
        return None
    best = next(c for c, own in zip(candidates, scores, strict=True) if own >= highest - LUCK)
    if auto == "approve" and caps and len(best) < 2 and not any(each.is_cap for each in best):
        # Nothing is known of amounts above those that people have seen.
        best = [*best, max(caps, key=lambda cap: score([*best, cap]))]
    own = [f"graph == {_literal(scope.graph)}", f"{scope.variable} == {_literal(scope.name)}"]
    return " && ".join([*own, *(each.source for each in best)])


def _clauses(rows: Sequence[_Row], auto: Automatic, volatile: list[str]) -> Iterator[_Clause]:
    """Of each field's thresholds, the narrowest come first, and so win a tie."""
    of_calls = all if auto == "approve" else any
    calls = [values for row in rows for values in row.values]
    shared = [path for path in calls[0] if all(path in values for values in calls)]
    for path in shared[:MAX_FIELDS]:
        field = _field(path)
        reader = Rule(name="any", when=field, auto=auto)
        if any(map(reader.reads_field, volatile)):
            continue
        seen, own = [each[path] for each in calls], [[v[path] for v in r.values] for r in rows]
        for value in _choices(path, seen):
            bits = _bits(of_calls(each == value for each in some) for some in own)
            yield _Clause(f"{field} == {_literal(value)}", bits)
        if not _is_quantity(path, seen):
            continue
        is_amount = not _AMOUNTS.isdisjoint(words_of(path[-1]))
        highest, lowest = ([*map(pick, own)] for pick in (max, min))
        if auto != "approve":
            highest, lowest = lowest, highest
        for limit in sorted({_round(value, up=True) for value in set(seen)}):
            bits = _bits(value <= limit for value in highest)
            yield _Clause(f"{field} <= {_literal(limit)}", bits, is_amount)
        if auto == "approve" and is_amount:  # No rule should approve an amount for being large.
            continue
        for limit in sorted({_round(value, up=False) for value in set(seen)}, reverse=True):
            bits = _bits(value >= limit for value in lowest)
            yield _Clause(f"{field} >= {_literal(limit)}", bits)


def _choices(path: Path, seen: Sequence[Any]) -> list[Any]:
    """The values of a flag, or of a text that is one of a few. No id, secret or free text."""
    types, words = set(map(type, seen)), words_of(path[-1])
    if types == {bool}:
        return [False, True]
    distinct = sorted(set(seen)) if types == {str} else []
    if len(distinct) > MAX_CHOICES or not (_IDS | _PROSE).isdisjoint(words[-1:]):
        return []
    is_secret = any(is_secret_field(step, value) for step in path for value in distinct)
    return distinct if not is_secret and all(map(_is_label, distinct)) else []


def _is_label(text: str) -> bool:
    is_short = len(text) <= 40 and len(text.split()) <= 4
    return is_short and not re.search(r"\d{3}|\d\W\d", text) and Masker().possible(text) == text


def _is_quantity(path: Path, seen: Sequence[Any]) -> bool:
    types, words = set(map(type, seen)), words_of(path[-1])
    if not types <= {int, float} or not all(abs(value) < 1e15 for value in seen):
        return False
    if not _IDS.isdisjoint(words[-1:]) or any(is_secret_field(step, 0) for step in path):
        return False
    if types != {int} or not _AMOUNTS.isdisjoint(words):
        return True
    # Whatever its name, a counter or a code is an id.
    is_code = min(seen) >= 1000 and len({len(str(value)) for value in seen}) == 1
    return not is_code and not all(one < other for one, other in pairwise(seen))


def _round(value: float, *, up: bool) -> float:
    """The nearest number above or below that a person would have chosen."""
    if value <= 0:
        return -_round(-value, up=not up) if value else 0
    power = math.floor(math.log10(value))
    near = [float(f"{step}e{each}") for each in (power - 1, power) for step in _ROUND]
    limit = min(n for n in near if n >= value) if up else max(n for n in near if n <= value)
    return int(limit) if limit.is_integer() else limit


def _leaves(data: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if isinstance(data, dict) and len(path) < 3:
        for name, value in data.items():
            yield from _leaves(value, (*path, name))
    elif path and isinstance(data, str | int | float):
        yield path, data


def _bits(flags: Iterable[bool]) -> int:
    return int("0" + "".join("1" if flag else "0" for flag in flags), 2)


# Writing CEL


def _field(path: Path) -> str:
    def step(name: str) -> str:
        is_plain = name.isascii() and name.isidentifier() and name not in _RESERVED
        return f".{name}" if is_plain else f"[{_literal(name)}]"

    return "data" + "".join(map(step, path))


def _literal(value: Any) -> str:
    if not isinstance(value, str):
        return str(value).lower()
    escaped = value.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in escaped) + '"'
