"""Which item a reviewer is shown next: what they have skipped, and what others have open.

A reservation only steers others away: it never stops a decision.
"""

from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, bindparam, delete, func, insert, select

from signoff.domain.items import Item
from signoff.domain.people import Person, same_name
from signoff.storage.database import Database, Repository
from signoff.storage.rows import from_card
from signoff.storage.tables import events, items, reservations, skips
from signoff.storage.visibility import EVERYTHING, Visibility

_IS_LIVE = reservations.c.until > bindparam("now")
_IS_MINE = reservations.c.person == bindparam("me")
_ON_ITEM = (reservations.c.item_id == items.c.id) & _IS_LIVE
_HELD_BY_ANOTHER = select(reservations).where(_ON_ITEM, ~_IS_MINE).exists()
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
_RESERVE = insert(reservations)

_SKIPPED_BY_ME = (skips.c.item_id == items.c.id) & (skips.c.person == bindparam("me"))
_IS_FOR_ME = ~items.c.is_automatic & (
    func.replace(items.c.approvers, bindparam("approver"), "") == items.c.approvers
)
_FREE = select(*items.c["rank", "since", "id", "card"]).where(~_HELD_BY_ANOTHER, _IS_FOR_ME)
_FREE = _FREE.where(items.c.id != bindparam("besides")).limit(1)
_IN_TURN = (
    _FREE.where(~select(skips).where(_SKIPPED_BY_ME).exists()).order_by(
        *items.c["rank", "since", "id"]
    ),
    _FREE.join_from(skips, items, _SKIPPED_BY_ME).order_by(skips.c.at),
)
# By name alone: what was submitted from the command line under a person's name is theirs too.
# Any message of a conversation can lead to what is asked, so each sender counts.
_MY_SUBMISSIONS = select(events.c.id).where(
    events.c.kind.in_(["submitted", "sent"]),
    func.lower(events.c.by).in_([func.lower(bindparam("name")), func.lower(bindparam("address"))]),
)
_IS_OWN = _MY_SUBMISSIONS.where(events.c.thread_id == items.c.thread_id).exists()
_IN_TURN_BUT_OWN = tuple(query.where(~_IS_OWN) for query in _IN_TURN)
_SUBMITTED = _MY_SUBMISSIONS.where(events.c.thread_id == bindparam("thread"))


class ReviewOrder(Repository):
    """One person's. They reserve one item at a time: the last that they opened."""

    def __init__(self, database: Database, person: Person, reserve_seconds: float = 0) -> None:
        super().__init__(database)
        self._person, self._name = person.key, person.name
        self._names = {"name": person.name, "address": person.claimed_address or person.name}
        self._span = timedelta(seconds=reserve_seconds)

    def next_item(
        self, *, own_too: bool, besides: str = "", visible: Visibility = EVERYTHING
    ) -> Item | None:
        """The first that this person has not skipped, or else the one skipped longest ago.

        It passes over those that others have reserved, or that this person has approved.
        """
        fresh, skipped = _IN_TURN if own_too else _IN_TURN_BUT_OWN
        asking = {"me": self._person, "now": datetime.now(UTC), **self._names}
        asking |= {"besides": besides, "approver": f"\n{same_name(self._name)}\n"}
        # Each queue's first, by its index. One list of all would have to be sorted.
        queues = visible.queues
        lists = [fresh] if queues is None else [fresh.where(items.c.queue == q) for q in queues]
        with self._read() as connection:
            firsts = [row for each in lists for row in connection.execute(each, asking)]
            if not firsts:
                skipped = skipped.where(*visible.of_queue(items.c.queue + ""))
                firsts = [*connection.execute(skipped, asking)]
        return from_card(min(firsts, key=lambda row: row[:3]).card) if firsts else None

    def has_submitted(self, thread_id: str) -> bool:
        return self._value(_SUBMITTED, thread=thread_id, **self._names) is not None

    def skip(self, item_id: str) -> None:
        row = {"person": self._person, "item_id": item_id}
        with self._write() as connection:
            gone = ~select(items).where(items.c.id == skips.c.item_id).exists()
            again = skips.c.item_id == item_id
            connection.execute(delete(skips).where(skips.c.person == self._person, gone | again))
            connection.execute(insert(skips), row | {"at": datetime.now(UTC)})

    def reserve(self, item_id: str) -> str | None:
        """Takes or renews the reservation, or else names the person who has it."""
        with self._read() as connection:
            holder, is_due = self._standing(connection, item_id, datetime.now(UTC))
        if not is_due:  # As nearly always, since an open page asks every few seconds.
            return holder
        with self._write() as connection:
            now = datetime.now(UTC)
            holder, is_due = self._standing(connection, item_id, now)
            if is_due:
                connection.execute(_MAKE_ROOM, {"me": self._person, "now": now})
                row = {"person": self._person, "name": self._name, "item_id": item_id}
                connection.execute(_RESERVE, row | {"until": now + self._span})
        return holder

    def release(self, item_id: str) -> None:
        with self._write() as connection:
            connection.execute(delete(reservations).filter_by(person=self._person, item_id=item_id))

    def holders(self, visible: Visibility = EVERYTHING) -> dict[str, str]:
        """By a waiting item's id, the name of the other person who has it."""
        others = _OTHERS.where(*visible.of_queue(items.c.queue + ""))
        return dict(self._rows(others, me=self._person, now=datetime.now(UTC)))

    def _standing(
        self, connection: Connection, item_id: str, now: datetime
    ) -> tuple[str | None, bool]:
        """The other person who has the item, and whether a reservation is to be written."""
        row = connection.execute(_HOLDER, {"item": item_id, "now": now}).first()
        if row is None:
            return None, False
        if row.person not in (None, self._person):
            return row.name, False
        return None, bool(self._span) and (row.until is None or row.until - now < self._span / 2)
