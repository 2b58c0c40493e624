"""Applies the rules to one item: its queue, the people that it needs, and what happens by itself.

Every rule that matches applies, and the strictest wins. Nothing is read or stored here.
"""

import hashlib
import hmac
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, NamedTuple

from signoff.domain.items import Item
from signoff.domain.rulings import (
    DEFAULT_PRIORITY,
    RULE_PREFIX,
    Automatic,
    Deadline,
    Grounds,
    Handover,
    Ruling,
)
from signoff.policy import quorum
from signoff.policy.conditions import Facts
from signoff.policy.quorum import Vote
from signoff.policy.rules import Match, Rule, RuleBook

MAX_AUTOMATIC = 100
"""Decisions by rules in one thread. After that it goes to a person, or is ended."""

EntryKind = Literal[
    "matched", "fault",  # Its condition was true, or could not be evaluated.
    "shadow",  # It would have applied.
    "spot_check", "left",  # It left the item to a person.
    "decided",  # It approved, cancelled or ended.
    "moved",  # To another queue or priority, by a deadline or a person.
    "suspended", "resumed",
]  # fmt: skip


class Entry(NamedTuple):
    """One line in the log of what rules did."""

    kind: EntryKind
    rule: str
    version: str
    facts: Mapping[str, Any] = {}


@dataclass(frozen=True, kw_only=True)
class Past:
    """What has happened to an item and its thread."""

    submitter: str | None
    waits_since: datetime
    votes: Sequence[Vote] = ()
    entries: Sequence[Entry] = ()
    """The item's own, oldest first."""
    revised: Item | None = None
    """The proposal that it comes back for."""
    is_touched: bool = False
    """Whether a person has decided it before, or has edited, replied or cancelled in this turn."""
    has_failed: bool = False
    """Whether an answer to its question has, in this turn."""
    automatic: int = 0
    """How many decisions rules have made in its thread."""
    other_queues: Collection[str] = ()
    """Of its thread's other items, whose conversation, source or state it shows."""
    is_suspended: Callable[[Rule], bool] = lambda rule: False
    key: Callable[[], bytes] = bytes
    """For the draw of spot checks."""


@dataclass
class Assessment:
    item: Item
    """As it is to be shown."""
    entries: list[Entry] = field(default_factory=list)
    """What is new for the log."""
    deciding: list[Match] = field(default_factory=list)
    """The rules that are about to decide."""
    facts: Sequence[Facts] = ()
    ban: Rule | None = None
    """One that cancels the proposal, as asked or as changed, so that nobody may approve it."""

    def grounds(self) -> Grounds:
        first, *others = (match.rule for match in self.deciding)
        values = [
            {path: v for m in self.deciding for path, v in m.rule.condition.values(part).items()}
            for part in self.facts
        ]
        also = [rule.name for rule in others]
        return Grounds(version=first.version, when=first.when, values=values, also=also)


def assess(book: RuleBook, asked: Item, past: Past, now: datetime) -> Assessment:
    """`asked` is the item as its graph asks it. Approvals with changes make another of it."""
    proposed = book.judge(asked, past.submitter)
    changed = quorum.as_changed(asked, past.votes)
    current = book.judge(changed, past.submitter) if changed else proposed
    found = Assessment(asked, facts=current.facts)
    both = [*current.matches, *(proposed.matches if changed else ())]
    found.entries = [_entry(match) for match in proposed.matches]
    live, own = ([m for m in some if not m.rule.shadow] for some in (both, current.matches))
    at_once = [match for match in live if not match.rule.after]

    ruling = Ruling(
        rules=_names(match for match in live if match.parts),
        faults={match.rule.name: match.fault for match in live if match.fault},
        demanded_by=_names(match for match in at_once if match.rule.demands_people),
        may_not_differ=[
            each["name"]
            for each in asked.changed
            if book.reader_of([each["name"]], graph=asked.graph, node=asked.node)
        ],
    )
    overdue, ruling_deadline = _deadlines(live, past, now)
    found.entries += [_move(m.rule) for m in overdue if not m.rule.auto]
    logged = {entry[:3] for entry in past.entries}
    found.entries = [*{e[:3]: e for e in found.entries if e[:3] not in logged}.values()]
    queue, priority, handover = _route(book, at_once, [*past.entries, *found.entries], past.revised)
    queue = queue or next((name for name in book.queues if name in past.other_queues), None)
    was_in = _first_queue([m for m in proposed.matches if not (m.rule.shadow or m.rule.after)])
    goes_to = _first_queue([match for match in own if not match.rule.after])
    rerouted = goes_to if goes_to != was_in else None
    approvals = quorum.approvals([m.rule for m in at_once], past.revised, past.votes, rerouted)

    bans = [match for match in at_once if match.parts and match.rule.refuses]
    found.ban = bans[0].rule if bans else None
    automatic: Automatic | None = None
    if refusing := bans or [match for match in overdue if match.rule.refuses]:
        if automatic := _refusal(asked, refusing, past):
            found.deciding = refusing
        else:
            ruling["left"] = f"The rule “{refusing[0].rule.name}” could not end its thread."
    elif approving := _approving(own, len(current.facts)):
        is_demanded = bool(ruling["demanded_by"]) or approvals.are_demanded
        ruling["left"] = _bar(asked, live, past, is_demanded) or _distrust(found, approving, past)
        if ruling["left"]:
            kinds = {entry.kind for entry in [*past.entries, *found.entries]}
            ruling["is_spot_check"] = "spot_check" in kinds
        else:
            found.deciding, automatic = approving, "approve"
    if automatic:
        ruling |= Ruling(automatic=automatic, decided_by=found.deciding[0].rule.name)
    ruling |= Ruling(deadline=ruling_deadline) if ruling_deadline else Ruling()
    ruling |= Ruling(handover=handover) if handover else Ruling()
    said: Any = {key: value for key, value in ruling.items() if value}
    ruled = {"queue": queue, "priority": priority, "approvals": approvals, "ruling": said}
    found.item = replace(quorum.as_shown(asked, past.votes), **ruled)
    return found


def _entry(match: Match) -> Entry:
    rule = match.rule
    if not match.parts:
        return Entry("fault", rule.name, rule.version)
    return Entry("shadow" if rule.shadow else "matched", rule.name, rule.version)


def _names(matches: Any) -> list[str]:
    return [*dict.fromkeys(match.rule.name for match in matches)]


# Queues, priorities and deadlines


def _first_queue(matches: Sequence[Match]) -> str | None:
    """That of a rule which could not be evaluated counts only if no other's truly matched."""
    in_turn = sorted(matches, key=lambda match: not match.parts)
    return next((match.rule.queue for match in in_turn if match.rule.queue), None)


def _route(
    book: RuleBook, matches: Sequence[Match], entries: Sequence[Entry], revised: Item | None
) -> tuple[str | None, int, Handover | None]:
    """The last move counts before any rule, and a revision stays where its proposal was."""
    queue, handover = _first_queue(matches), None
    given = [m.rule.priority for m in matches if m.parts and m.rule.priority is not None]
    if revised:
        handover = revised.ruling.get("handover")
        is_kept = handover or not any(m.parts and m.rule.queue for m in matches)
        queue = revised.queue if is_kept and revised.queue in book.queues else queue
        given += [revised.priority] if revised.priority != DEFAULT_PRIORITY else []
    priority = max(given, default=DEFAULT_PRIORITY)
    for move in (entry.facts for entry in entries if entry.kind == "moved"):
        priority = priority if move.get("priority") is None else move["priority"]
        if move.get("queue") in book.queues:
            queue, handover = move["queue"], Handover(by=move["by"], note=move.get("note"))
    return queue, priority, handover


def _move(rule: Rule) -> Entry:
    facts = {"queue": rule.queue, "priority": rule.priority, "by": RULE_PREFIX + rule.name}
    return Entry("moved", rule.name, rule.version, facts | {"note": rule.note})


def _deadlines(
    matches: Sequence[Match], past: Past, now: datetime
) -> tuple[list[Match], Deadline | None]:
    """Those that have passed, earliest first, and the next one."""
    timed = [(past.waits_since + m.rule.wait, m) for m in matches if m.parts and m.rule.wait]
    timed.sort(key=lambda pair: pair[0])
    overdue = [match for at, match in timed if at <= now]
    if len(overdue) == len(timed):
        return overdue, None
    at, (rule, *_) = timed[len(overdue)]
    effects: dict[str, Any] = {"auto": rule.auto, "queue": rule.queue, "priority": rule.priority}
    return overdue, Deadline(rule=rule.name, at=at.isoformat(), **effects)  # type: ignore[typeddict-item]


# Automatic decisions


def _refusal(item: Item, refusing: Sequence[Match], past: Past) -> Automatic | None:
    """If a rule's cancel has not stopped the graph from asking, the thread is ended.

    None if that has been tried too, as on a server that refuses, or nothing may be written to it.
    """
    if item.held_for == "format" or any(e.facts.get("action") == "end" for e in past.entries):
        return None
    refusers = {(match.rule.name, match.rule.version) for match in refusing}
    was_tried = any(e.kind in ("decided", "left") and e[1:3] in refusers for e in past.entries)
    can_cancel = "cancel" in item.actions and not was_tried and past.automatic < MAX_AUTOMATIC
    return "cancel" if can_cancel and all(m.rule.auto == "cancel" for m in refusing) else "end"


def _approving(matches: Sequence[Match], parts: int) -> list[Match]:
    """None, unless each of the item's calls has a rule that approves it."""
    found = [match for match in matches if match.parts and match.rule.auto == "approve"]
    return found if len({part for match in found for part in match.parts}) == parts else []


def _bar(item: Item, matches: Collection[Match], past: Past, is_demanded: bool) -> str:
    """Why no rule may approve the item, if so."""
    if unsure := next((m.rule for m in matches if m.fault and m.rule.refuses), None):
        return f"The rule “{unsure.name}” might cancel it, and could not be evaluated."
    kinds = {entry.kind for entry in past.entries}
    reasons = {
        "Another rule asks for a person.": is_demanded,
        "It has errors.": item.errors,
        "It is held.": item.held,
        "Its question has changed since it was answered.": item.changed,
        "It has no declared way to approve.": "approve" not in item.actions,
        "A person has had a say in this turn.": past.is_touched or past.votes,
        "It has been handed on.": "moved" in kinds,
        "An answer to it has failed, and it is asked again.": past.has_failed,
        "A rule has approved it before, and it is asked again.": "decided" in kinds,
        f"Rules have decided {MAX_AUTOMATIC} times in this thread.": past.automatic
        >= MAX_AUTOMATIC,
    }
    return next((reason for reason, holds in reasons.items() if holds), "")


def _distrust(found: Assessment, approving: Sequence[Match], past: Past) -> str:
    """What was once left to a person stays so. This adds the reason to the log."""
    rules = [match.rule for match in approving]
    versions = {(rule.name, rule.version) for rule in rules}
    for entry in past.entries:
        is_own = (entry.rule, entry.version) in versions
        if entry.kind == "spot_check" or (entry.kind == "left" and is_own):
            return str(entry.facts["why"])
    if rule := next(filter(past.is_suspended, rules), None):
        why = f"The rule “{rule.name}” is suspended."
        found.entries.append(Entry("left", rule.name, rule.version, {"why": why}))
        return why
    if any(rule.spot_check for rule in rules):
        drawn = draw(past.key(), found.item.id)
        if any(drawn < rule.spot_check for rule in rules):
            why = f"This is a spot check of the rule “{rules[0].name}”."
            found.entries += [Entry("spot_check", r.name, r.version, {"why": why}) for r in rules]
            return why
    return ""


def draw(key: bytes, item_id: str) -> float:
    """From 0 up to 1. It is the same at every try, and a graph cannot foresee it."""
    digest = hmac.digest(key, item_id.encode(), hashlib.sha256)
    return int.from_bytes(digest[:6]) / 2**48
