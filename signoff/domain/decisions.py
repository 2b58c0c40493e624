"""A decision and a thread's history, as plain values. Times are in UTC."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, get_args

from signoff.domain.documents import Document
from signoff.domain.items import OMIT, Action, CallAnswer, Item, Question, Verdict
from signoff.domain.rulings import Approver, Grounds
from signoff.domain.words import listed

DecisionState = Literal["partial", "stored", "done", "failed", "stale", "refused", "undone"]
Act = Literal[
    "submitted", "sent", "decided", "undone", "retried", "reopened", "ended", "assigned", "stopped",
    "handed",
    "supplied", "unassigned",  # an admin's
    "pruned", "forgotten",  # an operator's
]  # fmt: skip
ACTS: tuple[Act, ...] = get_args(Act)
# An event is a person's act, or what came of one. "repeated": a node may have run twice.
EventKind = Literal[
    Act, "asked", "finished", "failed", "stale", "refused", "tool_error", "repeated"
]

LedTo = Literal[
    "end", "cancel",  # Its thread finished, as done or as cancelled.
    "same",  # Its thread finished, and said that it had nothing to change.
    "result",  # Each tool call that it let through has its result.
    "back",  # The proposal that it approved is asked again.
    "step",  # Another step of its longer review is asked.
    "again", "question",  # Its own node asks again, or another does.
    "siblings",  # Its step waits for the tasks beside it.
]  # fmt: skip
AccountKind = Literal[
    "partial", "counted", "pending", "running", "waiting",
    "took_effect", "in_part", "unchanged", "next_step", "went_on", "joined", "revised",
    "cancelled", "answered", "unconfirmed", "repeated",
    "came_back", "not_used", "tool_error", "failed", "undone",
]  # fmt: skip
Tone = Literal["good", "warn", "bad", "info", "quiet"]


@dataclass(frozen=True, kw_only=True)
class Account:
    """What has come of a decision. outcomes.py works it out."""

    kind: AccountKind
    tone: Tone
    """It is "good" only if the decision ran and took effect."""
    label: str
    """For example "Came back unsaved"."""
    sentence: str
    """With where it failed, who retried or ended its thread, and what may have run twice."""

    @property
    def is_open(self) -> bool:
        return self.kind in ("pending", "running", "waiting")

    @property
    def went_through(self) -> bool:
        """Whether the graph took the decision, and went on without a fault."""
        faults = ("partial", "counted", "came_back", "not_used", "tool_error", "failed", "undone")
        return not self.is_open and self.kind not in faults

    def after(self, did: str) -> str:
        """For example "Approved by Lee, but came back unsaved"."""
        if self.kind in ("took_effect", "in_part", "cancelled", "answered", "counted"):
            return did
        return f"{did}, {'but ' if self.tone in ('warn', 'bad') else ''}{self.label.lower()}"


_JUST_STORED = Account(kind="pending", tone="info", label="About to run", sentence="It is stored.")


@dataclass(frozen=True, kw_only=True)
class Decision:
    """A person's or a rule's answer to an item, and what came of it."""

    id: str
    item_id: str
    """If it is that of a changed proposal, `item` and `value` are still as the graph has them."""
    thread_id: str
    question: str
    """The same for the decisions on each revision of a proposal."""
    action: Action
    value: Any
    note: str | None
    by: str
    verified: bool = False
    """Whether a login vouched for `by`."""
    at: datetime
    due_at: datetime
    """When it may run. Until then it can be undone."""
    verdict: Verdict
    corrected: list[str]
    """The fields that it changed."""
    declined_calls: list[int] = field(default_factory=list)
    """Of several tool calls that were answered one by one, those that do not run, from 1."""
    state: DecisionState
    outcome: str | None
    """A sentence, once `state` is no longer "stored"."""
    item: Item = field(repr=False)
    """What the reviewer saw."""
    erased: bool = False
    """Whether `signoff forget` has taken its item's content, its value and its note."""
    allowed: list[str] = field(default_factory=list)
    """The fields that the reviewer allowed to differ when the node asks again."""
    tool_error: str | None = None
    """What a tool said, if it refused or failed a call that this let through."""
    called_with: dict[str, dict[str, Any]] | None = field(default=None, repr=False)
    """By the id of a `@task` that asked, the parts of its input that the question showed."""
    led_to: LedTo | None = None
    """What its thread did next. Earlier versions did not store that."""
    failed_at: list[str] | None = None
    """The nodes in which it last failed, also if a retry has succeeded since."""
    rule: str | None = None
    """The name of the rule that decided."""
    grounds: Grounds | None = field(default=None, repr=False)
    earlier: list[Approver] = field(default_factory=list)
    """The approvals that it completes."""
    joined: str | None = field(default=None, repr=False)
    """Of a partial approval, the decision that has completed it."""
    turn: int = field(default=0, compare=False)
    """How many messages its thread had been sent before it, besides the first."""
    account: Account = _JUST_STORED
    """What had come of it when it was read."""

    @property
    def counts(self) -> bool:
        """Whether it settles its item: it was not undone, stale or refused."""
        return self.state in ("stored", "done", "failed")

    @property
    def node(self) -> str:
        return self.item.node

    def for_graph(self) -> dict[str, Any]:
        """What a resumed graph is told of it, as `signoff_decision`."""
        verified = self.verified and all(each["verified"] for each in self.earlier)
        return {"id": self.id, "by": self.approvers, "verified": verified, "rule": self.rule}

    @property
    def approvers(self) -> list[str]:
        """All who made it, and last `by`."""
        return [*(each["by"] for each in self.earlier), self.by]

    @property
    def approved_data(self) -> Any:
        """The proposal with this decision's changes, if it approved."""
        if self.verdict != "approved":
            return None
        item = self.item
        if self.action == "reply" or not self.value:
            return item.data
        if len(item.calls) > 1:
            pairs = zip(item.data["calls"], self.value["calls"], strict=True)
            running = (pair for pair in pairs if pair[1]["action"] in ("approve", "edit"))
            return {"calls": [c | {"args": applied(c["args"], a.get("value"))} for c, a in running]}
        if item.traits.has_declared_answers and not isinstance(item.data, dict):
            return next(iter(self.value.values()))  # A single value is changed as one field.
        return applied(item.data, self.value)

    @property
    def summary(self) -> str:
        """For example "Approved by Lee"."""
        return f"{self.did} by {listed(self.approvers)}"

    @property
    def did(self) -> str:
        """For example "Approved". An edit that runs at once is an approval with changes."""
        if declined := len(self.declined_calls):
            if (total := len(self.item.calls)) > declined:
                return f"Approved {total - declined} of {total}"
            return "Answered" if self.verdict == "answered" else "Cancelled"
        if self.action in ("approve", "edit") and self.item.calls:
            return past_tense("approve", self.corrected)
        if self.action == "edit" and self.item.traits.edit_runs:
            return past_tense("approve", self.value)
        if self.action == "reply" and not self.item.traits.is_conversation and not self.item.calls:
            return {"approved": "Approved", "cancelled": "Declined"}.get(self.verdict, "Answered")
        return past_tense(self.action, self.value)


def call_answers(item: Question, value: Any) -> list[CallAnswer]:
    """One for each of an item's several calls, or none if `value` answers the item as a whole."""
    return value["calls"] if len(item.calls) > 1 and value else []


def applied(data: dict[str, Any], changes: dict[str, Any] | None) -> dict[str, Any]:
    changes = changes or {}
    return {name: value for name, value in (data | changes).items() if changes.get(name) != OMIT}


def past_tense(action: Action, value: Any) -> str:
    if action == "approve":
        return "Approved with changes" if value else "Approved"
    return {"edit": "Edited", "cancel": "Cancelled", "reply": "Answered"}[action]


@dataclass(frozen=True, kw_only=True)
class Event:
    """One entry of a thread's history. An outcome's `by` is whoever set the work off."""

    kind: EventKind
    by: str | None
    verified: bool = False
    """Whether this is an act, and a login vouched for `by`."""
    at: datetime
    text: str
    decision_id: str | None = None
    action: Action | None = None
    value: Any = None
    note: str | None = None
    account: Account | None = None
    """If it is a decision, what has come of that."""
    about: str | None = None
    """If it is one of a thread's decisions on different things, the name of its item."""

    @property
    def is_signed(self) -> bool:
        """Whether it is a named person's act, and not what came of one."""
        is_outcome = self.kind == "ended" and self.decision_id is not None
        return self.by is not None and self.kind in ACTS and not is_outcome


@dataclass(frozen=True, kw_only=True)
class Receipt:
    """All that is known of one decision."""

    decision: Decision
    sent: Any
    """The value that the graph is given."""
    ran: list[str]
    """The nodes that ran on its behalf, in order, also those that failed."""
    failed: list[str]
    """Those of them that failed, even if a retry has succeeded since."""
    events: list[Event]
    """Its own, and each stop, retry or end of its thread that bore on it."""
    document: Document | None = None
    """The one that its thread was started with."""
