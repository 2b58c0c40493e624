"""Which item a reviewer is shown next, and which ones they have skipped."""

from datetime import UTC, datetime

from sqlalchemy import bindparam, delete, func, insert, select

from signoff.domain.items import Item
from signoff.domain.people import Person
from signoff.storage.database import Database
from signoff.storage.reservations import HELD_BY_ANOTHER
from signoff.storage.rows import from_card
from signoff.storage.tables import events, items, skips

_SKIPPED_BY_ME = (skips.c.item_id == items.c.id) & (skips.c.person == bindparam("me"))
_FREE = select(items.c.card).where(~HELD_BY_ANOTHER).limit(1)
_IN_TURN = (
    _FREE.where(~select(skips).where(_SKIPPED_BY_ME).exists()).order_by(items.c.since, items.c.id),
    _FREE.join_from(skips, items, _SKIPPED_BY_ME).order_by(skips.c.at),
)
# By name alone: what was submitted from the command line under a person's name is theirs too.
_MY_SUBMISSIONS = select(events.c.id).where(
    events.c.kind == "submitted", func.lower(events.c.by) == func.lower(bindparam("name"))
)
_IS_OWN = _MY_SUBMISSIONS.where(events.c.thread_id == items.c.thread_id).exists()
_IN_TURN_BUT_OWN = tuple(query.where(~_IS_OWN) for query in _IN_TURN)
_SUBMITTED = _MY_SUBMISSIONS.where(events.c.thread_id == bindparam("thread"))


class ReviewOrder:
    def __init__(self, database: Database, person: Person) -> None:
        self._database, self._person, self._name = database, person.key, person.name

    def next_item(self, *, own_too: bool) -> Item | None:
        """The oldest that this person has not skipped, or else the one skipped longest ago.

        It passes over those that others have reserved.
        """
        fresh, skipped = _IN_TURN if own_too else _IN_TURN_BUT_OWN
        asking = {"me": self._person, "name": self._name, "now": datetime.now(UTC)}
        with self._database.read() as connection:
            card = connection.scalar(fresh, asking) or connection.scalar(skipped, asking)
        return from_card(card) if card else None

    def has_submitted(self, thread_id: str) -> bool:
        with self._database.read() as connection:
            found = connection.scalar(_SUBMITTED, {"name": self._name, "thread": thread_id})
        return found is not None

    def skip(self, item_id: str) -> None:
        row = {"person": self._person, "item_id": item_id}
        with self._database.write() as connection:
            gone = ~select(items).where(items.c.id == skips.c.item_id).exists()
            again = skips.c.item_id == item_id
            connection.execute(delete(skips).where(skips.c.person == self._person, gone | again))
            connection.execute(insert(skips), row | {"at": datetime.now(UTC)})
