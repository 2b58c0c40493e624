"""Stores an event for programs, with its deliveries, in the transaction that makes it true."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, exists, insert, select, update
from uuid_utils import uuid7

from signoff.domain import as_json, outcomes
from signoff.domain.decisions import Decision
from signoff.domain.items import Item
from signoff.domain.json_values import to_json
from signoff.domain.threads import Status
from signoff.domain.webhooks import EventType, webhooks_in
from signoff.storage import decision_outcomes, rulings
from signoff.storage.rows import UNASSIGNED
from signoff.storage.tables import deliveries, outbox, threads

_ADD_EVENT, _ADD_DELIVERY = insert(outbox), insert(deliveries)
_CONFIG = select(rulings.CONFIG)
_THREAD = select(*threads.c["graph", "error", "ended"], rulings.CONFIG.label("config")).where(
    threads.c.id == bindparam("thread")
)
_EARLIER = (
    select(*outbox.c["type", "asked_id", "queue", "data"])
    .where(outbox.c.thread_id == bindparam("thread"))
    .order_by(outbox.c.number)
)


class _New(NamedTuple):
    type: EventType
    thread_id: str
    graph: str
    data: dict[str, Any]
    content: Callable[[], dict[str, Any]]
    item: Item | None = None


def add_waiting(connection: Connection, items: Sequence[Item], *, are_new: bool = False) -> None:
    """For those that begin to wait for a person. Unless their threads `are_new`, they have one."""
    fresh = [item for item in items if "automatic" not in item.ruling]
    if fresh and not are_new:
        known = _known_to_wait(connection, fresh[0].thread_id)
        fresh = [item for item in fresh if known.get(item.as_asked.id) != (item.id, item.queue)]
    if fresh:
        _add(connection, connection.scalar(_CONFIG), map(_waiting, fresh))


def add_decided(connection: Connection, decision: Decision) -> None:
    decision = replace(decision, account=outcomes.of(decision))
    item, thread_id = decision.item, decision.thread_id
    data = {"item_id": decision.item_id, "decisions": [as_json.verdict(decision)]}

    def content() -> dict[str, Any]:
        return {"item": as_json.item(item), "decisions": [as_json.decision(decision)]}

    new = _New("item.decided", thread_id, item.graph, data, content, item)
    _add(connection, connection.scalar(_CONFIG), [new])


def add_decided_once(connection: Connection, decision: Decision) -> None:
    earlier = connection.execute(_EARLIER, {"thread": decision.thread_id}).all()
    told = (row.data["decisions"][0]["id"] for row in earlier if row.type == "item.decided")
    if decision.id not in told:
        add_decided(connection, decision)


def add_over(
    connection: Connection, thread_id: str, status: Status, output: Any = None, known: Any = None
) -> None:
    """For a thread that has just become done, cancelled or failed.

    `known` is its row with the columns of `_THREAD`, if that has been read already.
    """
    thread = known or connection.execute(_THREAD, {"thread": thread_id}).one()
    if thread.graph == UNASSIGNED:
        return
    # One that has yet to run may still be undone.
    ran = [d for d in decision_outcomes.of_last_turn(connection, thread_id) if d.state != "stored"]
    data = {"status": status, "decisions": [*map(as_json.verdict, ran)]}

    def content() -> dict[str, Any]:
        answer = None if thread.ended else as_json.answer(status, output)
        return {"decisions": [*map(as_json.decision, ran)], "answer": answer, "error": thread.error}

    type: EventType = "thread.failed" if status == "failed" else "thread.finished"
    _add(connection, thread.config, [_New(type, thread_id, thread.graph, data, content)])


def drop_content(connection: Connection, thread_id: str, *, undelivered_too: bool) -> None:
    dropping = update(outbox).filter_by(thread_id=thread_id).values(content=None)
    is_pending = exists().where(
        deliveries.c.thread_id == thread_id, deliveries.c.event == outbox.c.number
    )
    connection.execute(dropping if undelivered_too else dropping.where(~is_pending))


def add_deliveries(connection: Connection, number: int, thread_id: str, urls: list[str]) -> None:
    row = {"event": number, "thread_id": thread_id, "due_at": datetime.now(UTC), "attempts": 0}
    connection.execute(_ADD_DELIVERY, [row | {"url": url} for url in urls])


def _waiting(item: Item) -> _New:
    data: dict[str, Any] = {"item_id": item.id, "queue": item.queue, "decisions": []}

    def content() -> dict[str, Any]:
        return {"item": as_json.item(item)}

    return _New("item.waiting", item.thread_id, item.graph, data, content, item)


def _known_to_wait(connection: Connection, thread_id: str) -> dict[str, tuple[str, str | None]]:
    """What its events have told so far. By the id that the graph asks: the id shown, and queue."""
    known: dict[str, tuple[str, str | None]] = {}
    for row in connection.execute(_EARLIER, {"thread": thread_id}):
        if row.type == "item.waiting":
            known[row.asked_id] = (row.data["item_id"], row.queue or None)
        elif row.type == "item.decided":
            known.pop(row.asked_id, None)
        else:
            known.clear()
    return known


def _add(connection: Connection, config: str | None, events: Iterable[_New]) -> None:
    unsent = []  # Inserted together, since a first indexing may bring thousands.
    for new in events:
        webhooks = [each for each in webhooks_in(config) if each.takes(new.type, new.graph)]
        row = {
            "id": f"evt_{uuid7().hex}",  # In order of time, so that its index grows at the end.
            "type": new.type,
            "thread_id": new.thread_id,
            "graph": new.graph,
            "asked_id": new.item and new.item.as_asked.id,
            "queue": new.item and (new.item.queue or ""),
            "at": datetime.now(UTC),
            "data": {"thread_id": new.thread_id, "graph": new.graph} | new.data,
            "content": to_json(new.content()) if any(w.content for w in webhooks) else None,
        }
        if webhooks:
            number = connection.scalars(_ADD_EVENT.returning(outbox.c.number), row).one()
            add_deliveries(connection, number, new.thread_id, [each.url for each in webhooks])
        else:
            unsent.append(row)
    if unsent:
        connection.execute(_ADD_EVENT, unsent)
