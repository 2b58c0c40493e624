"""Reads the outbox in order, for a caller that polls.

A cursor is an event's id. Its number would tell how much has happened in other queues, and after
a restore it could be another event's.
"""

from collections.abc import Collection
from dataclasses import replace

from sqlalchemy import func, select

from signoff.domain.webhooks import OutboxEvent
from signoff.errors import InvalidInput
from signoff.storage.database import Database, Repository
from signoff.storage.tables import outbox
from signoff.storage.visibility import Hidden, Visibility, submitted_by

START = "0"


class EventFeed(Repository):
    def __init__(self, database: Database, visible: Visibility) -> None:
        super().__init__(database)
        self._visible, self._hidden = visible, Hidden(database, visible)

    def after(
        self, cursor: str, limit: int, graphs: Collection[str], submitter: str | None
    ) -> list[OutboxEvent]:
        """`graphs` and `submitter` narrow it, if they are given."""
        query = select(*outbox.c["id", "type", "at", "data"]).order_by(outbox.c.number)
        query = query.where(outbox.c.number > self._number_of(cursor))
        if graphs:
            query = query.where(outbox.c.graph.in_(graphs))
        if submitter:
            query = query.where(submitted_by(submitter, outbox.c.thread_id))
        if not self._visible.hides_nothing:
            (in_its_queue,) = self._visible.of_queue(outbox.c.queue)
            (of_its_thread,) = self._visible.of_status(outbox.c.thread_id)
            query = query.where(in_its_queue | (outbox.c.queue.is_(None) & of_its_thread))
        if not self._rows(query.limit(1)):
            return []
        # On Postgres, a lower number may commit later. This waits for every writer.
        with self._write() as connection:
            settled = connection.scalar(select(func.max(outbox.c.number)))
        rows = self._rows(query.where(outbox.c.number <= settled).limit(limit))
        return self._as_seen([OutboxEvent(**row._mapping) for row in rows])

    def _number_of(self, cursor: str) -> int:
        number = 0 if cursor == START else self._value(select(outbox.c.number).filter_by(id=cursor))
        if number is None:
            raise InvalidInput(
                "This database has not given that cursor, or has been restored since: "
                "start again without `after`.",
                {"after": "This is no cursor of this database."},
            )
        return int(number)

    def _as_seen(self, events: list[OutboxEvent]) -> list[OutboxEvent]:
        hidden = self._hidden.decisions([d["id"] for e in events for d in e.data["decisions"]])

        def as_seen(event: OutboxEvent) -> OutboxEvent:
            shown = [each for each in event.data["decisions"] if each["id"] not in hidden]
            return replace(event, data=event.data | {"decisions": shown})

        return [*map(as_seen, events)]
