"""The events that webhooks have yet to take: which are next, and what came of sending them."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, exists, func, select, update

from signoff.domain.webhooks import OutboxEvent, Webhook
from signoff.domain.words import one_line
from signoff.errors import InvalidInput, NotFound
from signoff.storage.database import Repository
from signoff.storage.outbox import add_deliveries
from signoff.storage.tables import deliveries, outbox


class Delivery(NamedTuple):
    id: int
    url: str
    attempts: int
    failing_since: datetime | None
    due_at: datetime | None
    """None once it is given up."""
    error: str | None
    event: OutboxEvent


class Failure(NamedTuple):
    error: str
    again_at: datetime | None
    """None gives it up."""


_WITH_EVENT = select(
    *deliveries.c[Delivery._fields[:-1]],
    outbox.c.id.label("event_id"),
    *outbox.c["type", "at", "data", "content"],
).join_from(deliveries, outbox, deliveries.c.event == outbox.c.number)
_EARLIER = deliveries.alias()
_DUE = (
    _WITH_EVENT.where(deliveries.c.url == bindparam("url"), deliveries.c.due_at <= bindparam("now"))
    .where(
        ~exists().where(
            _EARLIER.c.thread_id == deliveries.c.thread_id,
            _EARLIER.c.event < deliveries.c.event,
            # Concatenated, so that the database walks the thread's rows, and not the webhook's.
            _EARLIER.c.url + "" == deliveries.c.url,
            _EARLIER.c.due_at.is_not(None),
        )
    )
    .order_by(deliveries.c.due_at)
    .limit(bindparam("limit"))
)
_IS_PENDING = deliveries.c.due_at.is_not(None)


class Deliveries(Repository):
    def due(self, url: str, now: datetime, limit: int) -> list[Delivery]:
        """At most one of each thread: the oldest that is not given up."""
        return [*map(_to_delivery, self._rows(_DUE, url=url, now=now, limit=limit))]

    def settle(
        self, tried: Sequence[Delivery], failures: Mapping[int, Failure], now: datetime
    ) -> None:
        """Removes those of one webhook that have arrived. `failures` has the others, by id."""
        url, arrived = tried[0].url, [each.id for each in tried if each.id not in failures]
        with self._write(url) as connection:
            connection.execute(delete(deliveries).where(deliveries.c.id.in_(arrived)))
            for each in (each for each in tried if each.id in failures):
                error, again_at = failures[each.id]
                noted: dict[str, Any] = {"attempts": each.attempts + 1, "error": error}
                noted |= {"failing_since": each.failing_since or now, "due_at": again_at}
                connection.execute(update(deliveries).filter_by(id=each.id).values(noted))
                if again_at:  # Or those behind it would be passed over at every look.
                    own = {"url": url, "thread_id": each.event.data["thread_id"]}
                    behind = update(deliveries).filter_by(**own).where(_IS_PENDING)
                    connection.execute(behind.values(due_at=again_at))

    def make_due(self, url: str, now: datetime) -> None:
        with self._write(url) as connection:
            later = update(deliveries).filter_by(url=url).where(deliveries.c.due_at > now)
            connection.execute(later.values(due_at=now))

    def counts(self) -> dict[str, tuple[int, int]]:
        """By URL, how many are pending and how many are given up."""
        query = select(deliveries.c.url, func.count(deliveries.c.due_at), func.count())
        found = self._rows(query.group_by(deliveries.c.url))
        return {url: (pending, total - pending) for url, pending, total in found}

    def failures(self, limit: int) -> list[Delivery]:
        """The newest first."""
        query = _WITH_EVENT.where(deliveries.c.attempts > 0).order_by(deliveries.c.id.desc())
        return [*map(_to_delivery, self._rows(query.limit(limit)))]

    def resend(self, event_id: str, webhooks: Sequence[Webhook]) -> bool:
        """To each that takes it, arrived or not. False if it lacks content that one asks for."""
        with self._write() as connection:
            event = connection.execute(select(outbox).filter_by(id=event_id)).first()
            if event is None:
                raise NotFound(f"There is no event {one_line(event_id, 60)!r}.")
            if not (urls := _urls_for(event, webhooks)):
                raise InvalidInput(f"No webhook takes {event.type} of the graph {event.graph}.")
            _send_again(connection, event, urls)
        return bool(event.content) or not any(w.content for w in webhooks if w.url in urls)

    def resend_failed(self, webhooks: Sequence[Webhook]) -> int:
        """Those that have failed, and those for a URL that is gone. Counts the events.

        The latter go to each webhook that takes them now, since the address may have moved.
        """
        current = [each.url for each in webhooks]
        is_stuck = (deliveries.c.attempts > 0) | deliveries.c.url.not_in(current)
        query = select(*outbox.c["number", "type", "thread_id", "graph"], deliveries.c.url)
        query = query.join_from(deliveries, outbox, deliveries.c.event == outbox.c.number)
        sent = set()
        with self._write() as connection:
            for row in connection.execute(query.where(is_stuck).order_by(outbox.c.number)).all():
                if urls := [row.url] if row.url in current else _urls_for(row, webhooks):
                    _send_again(connection, row, urls, instead_of=row.url)
                    sent.add(row.number)
        return len(sent)


def _urls_for(event: Any, webhooks: Sequence[Webhook]) -> list[str]:
    return [each.url for each in webhooks if each.takes(event.type, event.graph)]


def _send_again(connection: Connection, event: Any, urls: list[str], instead_of: str = "") -> None:
    own = (deliveries.c.thread_id == event.thread_id, deliveries.c.event == event.number)
    connection.execute(delete(deliveries).where(*own, deliveries.c.url.in_([*urls, instead_of])))
    add_deliveries(connection, event.number, event.thread_id, urls)
    of_thread = (deliveries.c.thread_id == event.thread_id, deliveries.c.url.in_(urls), _IS_PENDING)
    connection.execute(update(deliveries).where(*of_thread).values(due_at=datetime.now(UTC)))


def _to_delivery(row: Any) -> Delivery:
    event = OutboxEvent(
        id=row.event_id, type=row.type, at=row.at, data=row.data, content=row.content
    )
    return Delivery._make([*(getattr(row, name) for name in Delivery._fields[:-1]), event])
