"""An item that needs several people, as one of them meets it. Nothing here draws."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from signoff import formats
from signoff.desk.user import UserDesk
from signoff.domain.decisions import Decision
from signoff.domain.items import Action, Item
from signoff.domain.people import same_name
from signoff.formats import revisions
from signoff.policy.quorum import known_as, takes_only_replies


def has_approved(user: UserDesk, item: Item) -> bool:
    """By name, as the desk counts them. Once relaxed rules need nobody else, they may again."""
    is_among = same_name(user.person.name) in map(same_name, item.approvals.given)
    return is_among and not item.approvals.are_complete


def own_approval(user: UserDesk, item: Item) -> Decision | None:
    """The one that this person can withdraw."""
    return next(filter(user.has_made, user.decisions(item.approvals.decision_ids)), None)


def undoable(user: UserDesk, decisions: Sequence[Decision]) -> list[Decision]:
    """An approval can be withdrawn until the delay of the one that completes it has passed."""
    joined = [each.joined for each in decisions if each.state == "partial" and each.joined]
    open_ids = {None, *(d.id for d in (user.decisions(joined) if joined else ()) if _is_delayed(d))}
    return [
        each
        for each in decisions
        if _is_delayed(each) or (each.state == "partial" and each.joined in open_ids)
    ]


def _is_delayed(decision: Decision) -> bool:
    return decision.state == "stored" and decision.due_at > datetime.now(UTC)


def without_refused_replies(user: UserDesk, item: Item) -> Item:
    """The desk refuses a reply that could pass for an approval, where that would not be enough."""
    if item.traits.reply_is_result or takes_only_replies(item):
        return item
    if not item.revision and _is_enough_alone(user, item):
        return item
    # The kit's options are only ready-made words.
    offered = [] if item.traits.is_conversation else item.options
    return replace(
        item,
        actions=_without_reply(item.actions),
        choices=[],  # Each of them is sent as a reply.
        options=[each for each in offered if formats.verdict(item, "reply", each) == "cancelled"],
        calls=[call | {"actions": _without_reply(call["actions"])} for call in item.calls],
    )


def _without_reply(actions: Sequence[Action]) -> list[Action]:
    return [action for action in actions if action != "reply"]


def _is_enough_alone(user: UserDesk, item: Item) -> bool:
    if not item.approvals.are_demanded:
        return True
    entries = {*known_as(user.person, user.queues())}
    return item.approvals.needed == 1 and not any(map(entries.isdisjoint, item.approvals.one_from))


def current_id(user: UserDesk, item_id: str) -> str:
    """A proposal has another id once an approver changes it, and its first if they withdraw that.

    This follows those steps to the item that waits, or else to the last that was decided.
    """
    decided: list[str] = []
    while item_id not in decided and user.item(item_id) is None:
        if (decision := user.decision_on(item_id)) is None:
            return decided[-1] if decided else item_id
        decided.append(item_id)
        if decision.counts or decision.erased or not decision.item.approvals.given:
            break
        item_id = (revisions.proposal(decision) or {}).get("id", decision.item.id)
        # Withdrawn changes stay only if another approver has agreed to them.
        if decision.state == "undone" and user.item(item_id) is None:
            item_id = decision.item.id
    return item_id


def changed_proposal(user: UserDesk, item_id: str) -> Item | None:
    """What waits in the place of an item that is gone."""
    current = current_id(user, item_id)
    return user.item(current) if current != item_id else None
