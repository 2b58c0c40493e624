"""`[[rules]]` and `[queues]` in signoff.toml, and which rules match an item."""
# ruff: noqa: RUF012 - Pydantic copies a default for each instance.

import hashlib
import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property, lru_cache
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, Field, model_validator
from pydantic_core import PydanticCustomError

from signoff.domain.declared_views import Declared
from signoff.domain.items import Item
from signoff.domain.people import MEMBER, Person, as_listed
from signoff.domain.rulings import Automatic
from signoff.domain.words import hint, nearest, one_line
from signoff.errors import NotFound
from signoff.policy import facts
from signoff.policy.conditions import Condition, Facts, Fault, prepared

DEFAULT_SPOT_CHECK = 0.05
MAX_APPROVALS = 20
MAX_RULES = 500
# The keys under which formats have the whole proposal.
_PROPOSALS = {"data", "before", "args", "action_request", "action_requests"}
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


def _refuse(said: str) -> PydanticCustomError:
    return PydanticCustomError("rule", "{said}", {"said": said})


def _member(entry: str) -> str:
    if not MEMBER.fullmatch(entry):
        raise _refuse(f"{entry!r} is none of name@example.com, @example.com and group:NAME")
    return as_listed(entry)


def _name(name: str) -> str:
    if not (name == name.strip() and 0 < len(name) <= 100 and name.isprintable()):
        raise _refuse("a name should be one line of 1 to 100 characters")
    return name


def _setting(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,99}", name):
        raise _refuse('it should be the name of a setting, such as "FINANCE_NOTIFY", and no URL')
    if name.upper().startswith("SIGNOFF_") and name != "SIGNOFF_NOTIFY":
        raise _refuse('names that begin with SIGNOFF_ are reserved: use one like "FINANCE_NOTIFY"')
    return name


def span_of(words: str) -> timedelta | None:
    """Of words such as "4h", or None for others."""
    found = re.fullmatch(r"([1-9]\d{0,5})([smhd])", words)
    return timedelta(seconds=int(found[1]) * _UNITS[found[2]]) if found else None


def _span(words: str) -> str:
    if not span_of(words):
        raise _refuse('it should be a whole number with s, m, h or d, such as "4h"')
    return words


Member = Annotated[str, AfterValidator(_member)]
Name = Annotated[str, AfterValidator(_name)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Queue(Declared):
    members: list[Member] = []
    """Besides the admins."""
    notify_from: Annotated[str, AfterValidator(_setting)] | None = None
    """The variable or secret that has the URLs of its notification targets."""

    def has(self, person: Person) -> bool:
        return person.role == "admin" or not person.memberships.isdisjoint(self.members)


class Rule(Declared):
    name: Name
    when: str
    auto: Automatic | None = None
    note: Annotated[str, Field(max_length=2000)] | None = None
    """The reason that it cancels with."""
    spot_check: Annotated[float, Field(ge=0, le=1)] = DEFAULT_SPOT_CHECK
    daily_limit: Annotated[int, Field(ge=0)] | None = None
    daily_sum: dict[str, Amount] = {}
    """By a dotted path in `data`."""
    shadow: bool = False
    queue: str | None = None
    priority: Annotated[int, Field(ge=0, le=100)] | None = None
    approvals: Annotated[int, Field(ge=1, le=MAX_APPROVALS)] | None = None
    one_from: list[Member] = []
    after: Annotated[str, AfterValidator(_span)] | None = None

    @model_validator(mode="after")
    def _makes_sense(self) -> "Rule":
        given = self.model_fields_set
        if self.after and self.auto == "approve":
            raise _refuse('silence never approves, so `after` cannot go with auto = "approve"')
        if self.demands_people and (self.auto or self.after):
            raise _refuse("`approvals` and `one_from` go with neither `auto` nor `after`")
        if self.auto != "approve" and given & {"spot_check", "daily_limit", "daily_sum"}:
            raise _refuse('a spot check or a limit goes only with auto = "approve"')
        if "one_from" in given and not self.one_from:
            raise _refuse("`one_from` names nobody")
        if not (self.auto or self.demands_people or self.queue or self.priority is not None):
            raise _refuse("it does nothing: give `auto`, `approvals`, `queue` or `priority`")
        return self

    @property
    def condition(self) -> Condition:
        return _condition(self.when)

    @property
    def demands_people(self) -> bool:
        return bool(self.approvals or self.one_from)

    @property
    def refuses(self) -> bool:
        return self.auto in ("cancel", "end")

    @property
    def wait(self) -> timedelta | None:
        return span_of(self.after) if self.after else None

    @cached_property
    def version(self) -> str:
        """It changes with any of the rule's text."""
        text = json.dumps(self.model_dump(exclude_defaults=True), sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:8]

    def reads_field(self, name: str) -> bool:
        """`name` is a dotted path, as `volatile` and `allow` have it. In doubt, it does."""
        steps = [step for step in name.split(".") if not step.isdecimal()]
        own = [path[1:] for path in self.condition.reads if path[0] in ("data", "before")]
        own += [tuple(path.split(".")) for path in self.daily_sum]
        if own and _PROPOSALS.issuperset(steps):
            return True
        for path in ([step for step in each if isinstance(step, str)] for each in own):
            # The name may begin at the top of the payload, above the proposal.
            tails = (steps[start:] for start in range(len(steps)))
            if any(tail[: len(path)] == path[: len(tail)] for tail in tails):
                return True
        return False


_condition = lru_cache(4 * MAX_RULES)(Condition)


class Match(NamedTuple):
    """A rule whose condition is true of some part of an item, or could not be evaluated for one."""

    rule: Rule
    parts: list[int]
    """The tool calls of which it is true, from 0. An item without calls is one part."""
    fault: str | None


class Judgement(NamedTuple):
    facts: Sequence[Facts]
    """Of each part."""
    matches: list[Match]
    """In the order of the rules."""


@dataclass(frozen=True)
class RuleBook:
    rules: Sequence[Rule] = ()
    queues: Mapping[str, Queue] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.rules or self.queues)

    def reads(self, variable: str) -> bool:
        return variable in self._variables

    def rule(self, name: str) -> Rule:
        known = {rule.name: rule for rule in self.rules}
        if name not in known:
            raise NotFound(f"There is no rule {one_line(name, 60)!r}{hint(nearest(name, known))}")
        return known[name]

    def judge(self, item: Item, submitter: str | None) -> Judgement:
        if not self.rules:
            return Judgement([], [])
        parts = facts.of(item, submitter, with_support=self.reads("supported"))
        true_of, faults = dict[int, list[int]](), dict[int, str]()  # By the rule's position.
        for index, part in enumerate(parts):
            context = prepared(part)
            for position, condition in enumerate(self._conditions):
                try:
                    if condition.holds(part, context):
                        true_of.setdefault(position, []).append(index)
                except Fault as fault:
                    faults.setdefault(position, str(fault))
        found = sorted({*true_of, *faults})
        matches = [Match(self.rules[n], true_of.get(n, []), faults.get(n)) for n in found]
        return Judgement(parts, matches)

    def reader_of(self, names: Collection[str], **known: str) -> tuple[Rule, str] | None:
        """A rule that reads one of these fields, of an item with the `known` graph or node."""
        readers = ((rule, name) for rule in self.rules for name in names if rule.reads_field(name))
        return next((each for each in readers if each[0].condition.may_hold(**known)), None)

    def queues_of(self, person: Person) -> list[str]:
        return [n for n, queue in self.queues.items() if n in person.queues or queue.has(person)]

    @cached_property
    def _conditions(self) -> list[Condition]:
        return [rule.condition for rule in self.rules]

    @cached_property
    def _variables(self) -> set[Any]:
        return {path[0] for rule in self.rules for path in rule.condition.reads}


@lru_cache(8)
def book_in(config: str | None) -> RuleBook:
    """From a signoff.toml as the database stores it."""
    content = json.loads(config or "{}")
    queues = {name: Queue.model_validate(q) for name, q in content.get("queues", {}).items()}
    return RuleBook([*map(Rule.model_validate, content.get("rules", []))], queues)
