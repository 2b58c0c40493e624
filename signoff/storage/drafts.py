"""What a reviewer has typed for an item and not yet sent."""

from dataclasses import replace

from sqlalchemy import ColumnElement, bindparam, delete, insert, select

from signoff.domain.items import Draft, DraftContent, Item
from signoff.domain.people import Person
from signoff.storage.database import Database
from signoff.storage.tables import drafts, events, items

_IS_ERASED = select(events.c.id).where(
    events.c.thread_id == bindparam("thread"), events.c.kind == "forgotten"
)


class Drafts:
    def __init__(self, database: Database, person: Person) -> None:
        self._database, self._person = database, person.key
        # A draft under the bare name goes to the first nameless browser that changes it.
        self._draft_keys = {person.key, replace(person, browser=None).key}

    def find(self, item: Item) -> Draft | None:
        """What this person typed for the item, or for the question that it replaced."""
        query = select(*drafts.c["item_id", "typed"]).where(*self._drafts_for(item))
        with self._database.read() as connection:
            row = connection.execute(query.order_by(drafts.c.item_id != item.id)).first()
        return Draft(item_id=row.item_id, typed=row.typed) if row else None

    def left_on(self, item_id: str) -> Draft | None:
        query = select(drafts.c.typed).where(drafts.c.person.in_(self._draft_keys))
        with self._database.read() as connection:
            typed = connection.scalar(query.where(drafts.c.item_id == item_id))
        return Draft(item_id=item_id, typed=typed) if typed else None

    def save(self, item: Item, typed: DraftContent) -> None:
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
