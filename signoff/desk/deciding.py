"""The one `decide`, which every way in calls once: pages, the command, programs and rules."""

from collections.abc import Collection
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any
from uuid import uuid4

from signoff import formats
from signoff.desk.core import Core
from signoff.domain import outcomes
from signoff.domain.decisions import Decision
from signoff.domain.items import Action, Item, Verdict
from signoff.domain.limits import check_name, check_text
from signoff.domain.people import Person, same_name
from signoff.domain.reviews import declined_calls
from signoff.domain.rulings import RULE_PREFIX
from signoff.domain.words import one_line
from signoff.errors import Conflict, Forbidden, InvalidAnswer, InvalidInput
from signoff.formats import revisions
from signoff.node_analysis import declared_answers, unsafe_no
from signoff.policy.permissions import Permissions
from signoff.storage.review_order import ReviewOrder

MAX_NOTE = 2000
"""Of a handover."""


def decide(
    core: Core,
    person: Person,
    permissions: Permissions,
    item_id: str,
    action: Action,
    value: Any,
    note: str | None,
    allow: Collection[str],
    delay: float | None = None,
    rule: str | None = None,
) -> Decision:
    """Checks the answer and stores it with its job. With no `delay`, `permissions` give one."""
    shown = core.item(item_id)
    if action != "cancel" and is_barred(core, person, permissions, shown):
        raise Forbidden("You submitted this, so another reviewer must answer it.")
    if not rule and same_name(person.name).startswith(RULE_PREFIX):
        raise InvalidInput(f"Only a rule can decide under a name that begins with {RULE_PREFIX}")
    person.expect_own_name()
    note = note if not isinstance(note, str) or note.strip() else None
    allowed, item = _allowed(shown, allow), shown.as_asked
    if shown.revision:
        allowed = sorted({*allowed, *shown.revision["allowed"]})
    action, value = as_asked(shown, action, value, note, person.name)
    resume, verdict = answer(core, item, action, value, note, person.name)
    if delay is None:
        delay = permissions.delay_for(item, verdict)
    value = formats.to_store(item, None if value is ... else value)
    now = datetime.now(UTC)
    decision = Decision(
        id=str(uuid4()),
        item_id=shown.id,
        thread_id=item.thread_id,
        question=item.question_id or f"/{item.node}",
        action=action,
        value=value,
        note=note,
        by=str(person.name),
        verified=person.verified,
        at=now,
        due_at=now + timedelta(seconds=delay),
        verdict=verdict,
        corrected=formats.corrections(item, action, value),
        declined_calls=declined_calls(item, value),
        allowed=allowed,
        state="stored",
        outcome=None,
        item=item,
        rule=rule,
    )
    proposal, has_worker = (
        partial(revisions.proposal, decision),
        core.workers.is_free_for(item.graph),
    )
    stored = core.ledger.claim(decision, resume, person, proposal, has_worker=has_worker)
    if stored is None:
        raise core.conflict(item_id)
    if stored.state == "partial":
        return replace(stored, account=outcomes.of(stored))
    core.workers.wake_for(item.thread_id)
    return stored


def decide_by_rule(core: Core, item_id: str, action: Action, name: str) -> Decision:
    """Raises `Conflict` unless the rules still say so when it is stored."""
    core.config.refresh()
    notes = (rule.note for rule in core.catalog.config.rules if rule.name == name)
    person, note = Person(RULE_PREFIX + name, role="reviewer"), next(notes, None)
    return decide(core, person, Permissions(), item_id, action, ..., note, (), 0, name)


def as_asked(
    shown: Item, action: Action, value: Any, note: str | None, by: str
) -> tuple[Action, Any]:
    """An answer to a proposal that an approver has changed, as one to the graph's own."""
    if shown.revision is None:
        return action, value
    # Its faults are about what was shown. Its graph may have no Approve, but only an edit.
    if action != "approve" or value not in (..., None, {}):
        formats.answer(shown, action, value, note, str(by))
    given = formats.to_store(shown, None if value is ... else value)
    action, value = revisions.as_asked(shown, action, given, note)
    return action, ... if value is None and action != "reply" else value


def hand_over(core: Core, item: Item, queue: str, note: str | None, by: str) -> None:
    check_name(queue, "The queue's name")
    note = None if note is None else check_text(note, "The note", limit=MAX_NOTE).strip() or None
    if not core.rule_actions.hand_over(item, queue, note, by):
        raise Conflict("This item has been decided or moved meanwhile.")


def is_barred(core: Core, person: Person, permissions: Permissions, item: Item) -> bool:
    """Whether they may only cancel it. A reply or an edit can amount to an approval."""
    if permissions.self_approval:
        return False
    return ReviewOrder(core.database, person).has_submitted(item.thread_id)


def answer(
    core: Core, item: Item, action: Action, value: Any, note: str | None, by: str
) -> tuple[Any, Verdict]:
    """The resume value for a decision, and what that amounts to."""
    resume = formats.answer(item, action, value, note, str(by))
    if item.traits.has_declared_answers and action == "cancel":
        declared_answers.check_cancel(item, resume, core.catalog.code_of(item.graph))
    by_code = unsafe_no.verdict(item, resume, core.catalog.code_of)  # Raises for a no that acts.
    if by_code and action == "reply":
        return resume, by_code
    return resume, formats.verdict(item, action, None if value is ... else value)


def undo(core: Core, decision: Decision, by: str) -> None:
    core.ledger.undo(decision, by)
    core.watcher.observe(decision.thread_id)


def _allowed(item: Item, names: Collection[str]) -> list[str]:
    known = {each["name"] for each in item.changed if each["can_allow"]}
    if isinstance(names, str) or not isinstance(names, Collection):
        raise InvalidAnswer("`allow` must be a list of field names.")
    for name in names:
        if not isinstance(name, str) or name not in known:
            raise InvalidAnswer(
                f"Only a field that has differed can be allowed to, not {one_line(str(name))!r} "
                f"(here: {one_line(', '.join(sorted(known)), 300) or 'none'})."
            )
    return sorted(set(names))
