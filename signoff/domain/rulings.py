"""What the rules in signoff.toml make of an item, as plain values. Times are in UTC."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict

Automatic = Literal["approve", "cancel", "end"]
DEFAULT_PRIORITY = 50
RULE_PREFIX = "rule:"
"""A rule acts under its name, after this."""


@dataclass(frozen=True, kw_only=True)
class Approvals:
    """How many different people must approve an item, and who has."""

    needed: int = 1
    given: list[str] = field(default_factory=list)
    one_from: list[list[str]] = field(default_factory=list)
    """Each list names people and groups, of whom one must be among those who approve."""
    lacking: list[list[str]] = field(default_factory=list)
    """Those of `one_from` from which nobody has yet."""
    reply: Any = None
    """If the item takes only replies, the one that was given, as `{"value": ...}`.

    It has `"allowed"` too, if fields were allowed to differ with it.
    """
    decision_ids: list[str] = field(default_factory=list, repr=False, compare=False)
    """Of the approvals that were given."""

    @property
    def are_demanded(self) -> bool:
        """Whether one approval from anyone is not enough."""
        return self.needed > 1 or bool(self.one_from)

    @property
    def are_complete(self) -> bool:
        return len(self.given) >= self.needed and not self.lacking


class Revision(TypedDict):
    """A proposal as someone changed it when they approved. Its graph has not been told yet."""

    by: str
    action: str
    value: Any
    """With `action`, the answer to the item that the graph asks."""
    allowed: list[str]
    asked: dict[str, Any]
    """The fields in which that item differs, such as `id` and `data`."""


class Deadline(TypedDict):
    rule: str
    at: str
    """In ISO 8601."""
    auto: Automatic | None
    queue: str | None
    priority: int | None


class Handover(TypedDict):
    """How an item came into its queue, if no rule put it there from the start."""

    by: str
    note: str | None


class Ruling(TypedDict, total=False):
    """What else the rules say of an item. A key is there only if it has something to say."""

    rules: list[str]
    """Those that apply, without any in shadow."""
    faults: dict[str, str]
    """By a rule's name, why its condition could not be evaluated."""
    demanded_by: list[str]
    """The rules that demand people."""
    may_not_differ: list[str]
    """Of the fields that have differed, those that a rule reads."""
    automatic: Automatic
    """What a rule is about to do."""
    decided_by: str
    """That rule."""
    left: str
    """Why a rule that matches has left it to a person, in a sentence."""
    is_spot_check: bool
    deadline: Deadline
    """The next one."""
    handover: Handover


class Grounds(TypedDict):
    """Why a rule decided as it did."""

    version: str
    when: str
    values: list[dict[str, Any]]
    """For each tool call, or else for the item: what the conditions read, by path."""
    also: list[str]
    """The other rules that decided the same."""


class Approver(TypedDict):
    """An earlier approval of the same proposal."""

    decision_id: str
    by: str
    verified: bool
