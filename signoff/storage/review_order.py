"""What each reviewer has put off or left half done."""

from dataclasses import replace
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, bindparam, delete, func, insert, select

from signoff.domain.items import Draft, DraftContent, Item
from signoff.domain.people import Person
from signoff.storage.database import Database
from signoff.storage.reservations import HELD_BY_ANOTHER
from signoff.storage.rows import from_card
from signoff.storage.tables import drafts, events, items, skips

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
_IS_ERASED = select(events.c.id).where(
    events.c.thread_id == bindparam("thread"), events.c.kind == "forgotten"
)


class ReviewOrder:
    def __init__(self, database: Database, person: Person) -> None:
        self._database, self._person, self._name = database, person.key, person.name
        # A draft under the bare name goes to the first nameless browser that changes it.
        self._draft_keys = {person.key, replace(person, browser=None).key}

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

    def draft(self, item: Item) -> Draft | None:
        """What this person typed for the item, or for the question that it replaced."""
        query = select(*drafts.c["item_id", "typed"]).where(*self._drafts_for(item))
        with self._database.read() as connection:
            row = connection.execute(query.order_by(drafts.c.item_id != item.id)).first()
        return Draft(item_id=row.item_id, typed=row.typed) if row else None

    def draft_left_on(self, item_id: str) -> Draft | None:
        query = select(drafts.c.typed).where(drafts.c.person.in_(self._draft_keys))
        with self._database.read() as connection:
            typed = connection.scalar(query.where(drafts.c.item_id == item_id))
        return Draft(item_id=item_id, typed=typed) if typed else None

    def save_draft(self, item: Item, typed: DraftContent) -> None:
        """Nothing typed removes the draft."""
        with self._database.write() as connection:
            connection.execute(delete(drafts).where(*self._drafts_for(item)))
            # A page that is still open must not bring back what `forget` has erased.
            if typed and not connection.scalar(_IS_ERASED, {"thread": item.thread_id}):
                row = {"person": self._person, "thread_id": item.thread_id, "item_id": item.id}
                connection.execute(
                    insert(drafts), row | {"question": item.question_id, "typed": typed}
                )

    def _drafts_for(self, item: Item) -> list[ColumnElement[bool]]:
        # Not by the item's id alone: a changed question has another, and its draft must be found.
        same = (drafts.c.item_id == item.id) | (drafts.c.question == item.question_id)
        # Format 0001 knew a question only by its node, which a waiting sibling may share.
        of_another = select(items.c.id).where(items.c.id == drafts.c.item_id).exists()
        same |= (drafts.c.question == item.node) & ~of_another
        is_mine = drafts.c.person.in_(self._draft_keys)
        return [is_mine, drafts.c.thread_id == item.thread_id, same]
