"""Compares what a server's nodes ask now with what reviewers were shown.

Every run has all waiting nodes ask again. A question that differs only as it may keeps its item's
id, so that open cards and stored decisions stay good. Any other is a new item.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import UTC, datetime

from signoff.domain.decisions import Decision
from signoff.domain.items import Difference, Item
from signoff.engines.server.remote_thread import Json
from signoff.formats import comparing
from signoff.formats.comparing import Span
from signoff.storage.index import CHANGED

Shown = tuple[Item, Decision | None]


def recognised(
    items: Iterable[Item], shown: Iterable[Shown], run: Json | None, volatile: Collection[str]
) -> list[Item]:
    """`shown` has the newest decisions first. `run` is the one that asked last."""
    earlier: dict[str, list[Shown]] = {}
    for card, decision in shown:
        earlier.setdefault(card.interrupt_id, []).append((card, decision))
    return [_recognised(item, earlier.get(item.interrupt_id, []), run, volatile) for item in items]


def differences(
    shown: Shown, item: Item, run: Json | None, volatile: Collection[str]
) -> list[Difference]:
    """Empty if all of them are allowed."""
    (card, decision), ran = shown, Span(item.since, datetime.now(UTC))
    if run:
        ran = Span(*(datetime.fromisoformat(run[key]) for key in ("created_at", "updated_at")))
    then = Span(card.since, decision.at if decision else ran.start)
    found = comparing.differences(card, comparing.asked(item), then, ran)
    return comparing.that_count(found, volatile, decision.allowed if decision else ())


def can_compare(card: Item) -> bool:
    return not card.traits.is_breakpoint and comparing.asked(card) is not ...


def _recognised(
    item: Item, earlier: list[Shown], run: Json | None, volatile: Collection[str]
) -> Item:
    if same := next((card for card, _ in earlier if card.id == item.id), None):
        return _with_changes(item, same.changed)
    changed: list[Difference] = []
    for card, decision in earlier:
        if can_compare(card) and (card.context, card.held) == (item.context, item.held):
            if not (found := differences((card, decision), item, run, volatile)):
                return _with_changes(replace(item, id=card.id), card.changed)
            changed = changed or (found if decision else [])
    return _with_changes(item, changed)


def _with_changes(item: Item, changed: list[Difference]) -> Item:
    return replace(item, changed=changed, notice=item.notice or CHANGED) if changed else item
