"""Stores a decision under the rules: whether it is enough, who may make it, and within what limits.

All of it happens in the transaction that claims the item, so of two last approvals one wins.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, select, update

from signoff.domain.decisions import Decision
from signoff.domain.items import Item
from signoff.domain.people import Person, same_name
from signoff.domain.rulings import Approver
from signoff.errors import Conflict, Forbidden, InvalidAnswer
from signoff.policy import limits, quorum
from signoff.policy.assessment import Assessment, Entry, Past, assess
from signoff.policy.quorum import Vote
from signoff.policy.rules import RuleBook
from signoff.storage import index, job_steps, rulings
from signoff.storage.rows import Outcome, from_card
from signoff.storage.rulings import ThreadRulings
from signoff.storage.tables import decisions, items, rule_log

NO_REPLY = (
    "This needs the approval of other people, and a reply could be taken for it. "
    "Approve it, change it in the form, or cancel it."
)
_CARD = select(items.c.card).where(items.c.id == bindparam("item"))
_USES = select(rule_log.c.facts).where(
    rule_log.c.rule == bindparam("rule"),
    rule_log.c.kind == "decided",
    rule_log.c.at > bindparam("since"),
)


class Admitted(NamedTuple):
    decision: Decision
    """With its state, and its item as the rules have it."""
    columns: dict[str, Any]
    """More for its row."""


def waiting(connection: Connection, item_id: str) -> Item | None:
    """As its graph asks it."""
    card = connection.scalar(_CARD, {"item": item_id})
    return from_card(card).as_asked if card else None


def admit(
    connection: Connection, decision: Decision, person: Person, proposal: dict[str, Any] | None
) -> Admitted | None:
    """None if its item no longer waits, or its rule may no longer make it.

    `proposal` is as in `Vote`. Raises if the rules refuse a person's decision.
    """
    if (asked := waiting(connection, decision.item_id)) is None:
        return None
    book = rulings.in_force(connection)
    thread = ThreadRulings(connection, asked.thread_id, book)
    past = thread.past(asked)
    if decision.rule:
        return _by_rule(connection, decision, assess(book, asked, past, decision.at))
    open_to = [None, *book.queues_of(person)]
    if asked.queue not in open_to and person.role != "admin":  # It was moved just now.
        return None
    if person.is_token and decision.verdict != "cancelled":
        _check_needs_no_person(assess(book, asked, past, decision.at).item, past)
    if decision.verdict != "approved" or proposal:
        suspend(connection, asked, past.entries, decision.id)
    if not quorum.may_let_it_act(decision):
        return Admitted(_with_item(decision, assess(book, asked, past, decision.at)), {})

    _check_readable(book, decision)
    known_as = quorum.known_as(person, book.queues_of(person))
    action = "reply" if quorum.is_reply(decision) else decision.action
    said = (action, decision.value, decision.allowed, proposal)
    vote = Vote(decision.id, decision.by, decision.verified, known_as, *said)
    same = [each for each in past.votes if each.agrees_with(vote)]
    found = assess(book, asked, replace(past, votes=[*same, vote]), decision.at)
    if person.is_token:  # Its changes may have brought demands of their own.
        _check_needs_no_person(found.item, past)
    _check(found, vote, same)
    for each in past.votes:
        if each not in same:
            why = f"{decision.by} changed the proposal, so this approval no longer counts."
            job_steps.conclude(connection, asked.thread_id, Outcome("stale", why), each.by, each.id)
    thread.note_queue(asked, found.item.queue)
    decision = _with_item(decision, found)
    columns: dict[str, Any] = {"known_as": known_as, "proposal": proposal}
    if found.item.queue not in open_to:  # Their change has moved it. They can still withdraw that.
        columns["queue"] = asked.queue or ""
    if not found.item.approvals.are_complete:
        return Admitted(replace(decision, state="partial", due_at=decision.at), columns)
    _join(connection, same, decision.id)
    return Admitted(replace(decision, earlier=_approvers(same, decision.by)), columns)


def _check_readable(book: RuleBook, decision: Decision) -> None:
    """Raises if a value that a rule reads could change without the rule seeing it."""
    about = {"graph": decision.item.graph, "node": decision.item.node}
    if reader := book.reader_of(decision.allowed, **about):
        rule, name = reader
        raise InvalidAnswer(f"The rule “{rule.name}” reads {name}, so that may not differ.")
    if quorum.is_edit_in_words(decision) and (reader := book.reader_of(["data"], **about)):
        raise InvalidAnswer(
            f"The rule “{reader[0].name}” cannot read a change in words: make it in the form."
        )


def _check_needs_no_person(item: Item, past: Past) -> None:
    is_spot_check = any(entry.kind == "spot_check" for entry in past.entries)
    if item.ruling.get("demanded_by") or item.approvals.are_demanded or is_spot_check:
        raise Forbidden("Under the rules, only a person can give this answer. A token can cancel.")


def _check(found: Assessment, vote: Vote, earlier: Sequence[Vote]) -> None:
    if found.ban:
        reason = f" {found.ban.note}" if found.ban.note else ""
        raise InvalidAnswer(f"The rule “{found.ban.name}” lets nobody approve this.{reason}")
    if found.item.approvals.are_complete:
        return
    if vote.action == "reply" and not quorum.takes_only_replies(found.item):
        raise InvalidAnswer(NO_REPLY)
    if any(same_name(each.by) == same_name(vote.by) for each in earlier):
        raise Conflict(f"{vote.by} has approved this already, and it needs someone else.")


def _with_item(decision: Decision, found: Assessment) -> Decision:
    ruled = {
        name: getattr(found.item, name) for name in ("queue", "priority", "approvals", "ruling")
    }
    return replace(decision, item=replace(decision.item, **ruled))


def _approvers(votes: Sequence[Vote], last: str) -> list[Approver]:
    others = (vote for vote in votes if same_name(vote.by) != same_name(last))
    return [Approver(decision_id=each.id, by=each.by, verified=each.verified) for each in others]


def _join(connection: Connection, votes: Sequence[Vote], last: str | None) -> None:
    if votes:
        chosen = decisions.c.id.in_([vote.id for vote in votes])
        connection.execute(update(decisions).where(chosen).values(joined=last))


# Rules' own decisions


def _by_rule(connection: Connection, decision: Decision, found: Assessment) -> Admitted | None:
    ruling, asked = found.item.ruling, found.item.as_asked
    if (ruling.get("automatic"), ruling.get("decided_by")) != (decision.action, decision.rule):
        index.renew_items(connection, decision.thread_id)
        return None
    entries = []
    for match in found.deciding:
        rule, facts = match.rule, {"action": decision.action}
        try:
            if decision.action == "approve":
                facts |= limits.use_of(match, found.facts)
                if rule.daily_limit is not None or rule.daily_sum:
                    limits.check(rule, [*uses(connection, rule.name), facts])
        except limits.Passed as why:
            leave(connection, asked, Entry("left", rule.name, rule.version, {"why": str(why)}))
            return None
        entries.append(Entry("decided", rule.name, rule.version, facts))
    rulings.log(connection, asked, entries, decision_id=decision.id)
    return Admitted(replace(_with_item(decision, found), grounds=found.grounds()), {})


def uses(connection: Connection, rule: str) -> Sequence[Any]:
    """What counts towards a rule's limits now, whichever version of it decided."""
    since = datetime.now(UTC) - limits.WINDOW
    return connection.scalars(_USES, {"rule": rule, "since": since}).all()


def leave(connection: Connection, asked: Item, why: Entry) -> None:
    """The rule does not try this item again."""
    rulings.log(connection, asked, [why])
    index.renew_items(connection, asked.thread_id)


def suspend(
    connection: Connection, asked: Item, entries: Sequence[Entry], decision_id: str | None = None
) -> None:
    """A person has not simply approved it, so each rule that it was a spot check of has erred."""
    checked = (entry for entry in entries if entry.kind == "spot_check")
    suspended = [Entry("suspended", entry.rule, entry.version) for entry in checked]
    rulings.log(connection, asked, suspended, decision_id=decision_id)


def suspend_for_end(connection: Connection, thread_id: str) -> None:
    if book := rulings.in_force(connection):
        thread = ThreadRulings(connection, thread_id, book)
        for asked in index.asked_items(connection, thread_id):
            suspend(connection, asked, thread.past(asked).entries)


# Taking one back


def after_undo(connection: Connection, decision: Decision) -> None:
    """The approvals that it completed wait again, and the rules that it suspended go on."""
    release_joined(connection, decision)
    own = {"thread_id": decision.thread_id, "decision_id": decision.id}
    connection.execute(delete(rule_log).filter_by(kind="suspended", **own))


def release_joined(connection: Connection, last: Any) -> None:
    joined = update(decisions).filter_by(thread_id=last.thread_id, joined=last.id)
    connection.execute(joined.values(joined=None))


def still_suffice(connection: Connection, last: Any) -> bool:
    """Whether the decision in this row has enough approvals left. If so, it names only those."""
    joined = select(decisions).filter_by(thread_id=last.thread_id, joined=last.id, state="partial")
    others = [*map(rulings.to_vote, connection.execute(joined.order_by(decisions.c.at)))]
    asked, votes = from_card(last.card), [*others, rulings.to_vote(last)]
    # Its card has what was demanded when it was made.
    past = Past(submitter=None, waits_since=asked.since, votes=votes, revised=asked)
    if is_enough := assess(RuleBook(), asked, past, last.at).item.approvals.are_complete:
        job_steps.settle(connection, last.id, earlier=_approvers(others, last.by))
    return is_enough
