"""Who has which item open. A reservation only steers others away: it never stops a decision."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, bindparam, delete, insert, select

from signoff.domain.people import Person
from signoff.storage.database import Database
from signoff.storage.tables import items, reservations

_IS_LIVE = reservations.c.until > bindparam("now")
_IS_MINE = reservations.c.person == bindparam("me")
_ON_ITEM = (reservations.c.item_id == items.c.id) & _IS_LIVE
HELD_BY_ANOTHER = select(reservations).where(_ON_ITEM, ~_IS_MINE).exists()

_HOLDER = (
    select(*reservations.c["person", "name", "until"])
    .outerjoin_from(items, reservations, _ON_ITEM)
    .where(items.c.id == bindparam("item"))
)
_OTHERS = (
    select(*reservations.c["item_id", "name"])
    .join_from(reservations, items, _ON_ITEM)
    .where(~_IS_MINE)
)
_MAKE_ROOM = delete(reservations).where(_IS_MINE | ~_IS_LIVE)
_ADD = insert(reservations)


class Reservations:
    """One person's. They have one item at a time: the last that they opened."""

    def __init__(self, database: Database, person: Person, seconds: float) -> None:
        self._database, self._person = database, person
        self._span = timedelta(seconds=seconds)

    def reserve(self, item_id: str) -> str | None:
        """Takes or renews the reservation, or else names the person who has it."""
        with self._database.read() as connection:
            holder, is_due = self._standing(connection, item_id, datetime.now(UTC))
        if not is_due:  # As nearly always, since an open page asks every few seconds.
            return holder
        with self._database.write() as connection:
            now, me = datetime.now(UTC), self._person
            holder, is_due = self._standing(connection, item_id, now)
            if is_due:
                connection.execute(_MAKE_ROOM, {"me": me.key, "now": now})
                row = {"person": me.key, "name": me.name, "item_id": item_id}
                connection.execute(_ADD, row | {"until": now + self._span})
        return holder

    def release(self, item_id: str) -> None:
        with self._database.write() as connection:
            mine = delete(reservations).filter_by(person=self._person.key, item_id=item_id)
            connection.execute(mine)

    def of_others(self) -> dict[str, str]:
        """By a waiting item's id, the name of the person who has it."""
        with self._database.read() as connection:
            rows = connection.execute(_OTHERS, {"me": self._person.key, "now": datetime.now(UTC)})
            return {row.item_id: row.name for row in rows}

    def _standing(
        self, connection: Connection, item_id: str, now: datetime
    ) -> tuple[str | None, bool]:
        """The other person who has the item, and whether a reservation is to be written."""
        row = connection.execute(_HOLDER, {"item": item_id, "now": now}).first()
        if row is None:
            return None, False
        if row.person not in (None, self._person.key):
            return row.name, False
        return None, bool(self._span) and (row.until is None or row.until - now < self._span / 2)
