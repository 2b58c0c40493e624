"""The one `decide`, which every way in calls once: pages, the command and programs."""

from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import uuid4

from signoff import formats
from signoff.desk.core import Core
from signoff.domain.decisions import Decision
from signoff.domain.items import Action, Item, Verdict
from signoff.domain.people import Person
from signoff.domain.reviews import declined_calls
from signoff.domain.words import one_line
from signoff.errors import Forbidden, InvalidAnswer
from signoff.node_analysis import declared_answers, unsafe_no
from signoff.policy.permissions import Permissions
from signoff.storage.review_order import ReviewOrder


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
) -> Decision:
    """Checks the answer and stores it with its job. With no `delay`, `permissions` give one."""
    item = core.item(item_id)
    if action != "cancel" and is_barred(core, person, permissions, item):
        raise Forbidden("You submitted this, so another reviewer must answer it.")
    note = note if not isinstance(note, str) or note.strip() else None
    resume, verdict = answer(core, item, action, value, note, person.name)
    if delay is None:
        delay = permissions.delay_for(item, verdict)
    value = formats.to_store(item, None if value is ... else value)
    now = datetime.now(UTC)
    decision = Decision(
        id=str(uuid4()),
        item_id=item.id,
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
        allowed=_allowed(item, allow),
        state="stored",
        outcome=None,
        item=item,
    )
    if not core.ledger.claim(decision, resume, person.browser or ""):
        raise core.conflict(item_id)
    core.workers.wake_for(item.thread_id)
    return decision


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
