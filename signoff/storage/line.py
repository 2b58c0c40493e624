"""What each reviewer has put off or left half done."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import delete, insert, select

from signoff.items import Draft, Item
from signoff.storage.database import Database
from signoff.storage.rows import from_card
from signoff.storage.tables import drafts, items, skips


class Line:
    def __init__(self, database: Database, person: str) -> None:
        self._database, self._person = database, person

    def next_item(self) -> Item | None:
        """The oldest that this person has not skipped, or else the one skipped longest ago."""
        mine = (skips.c.item_id == items.c.id) & (skips.c.person == self._person)
        fresh = select(items.c.card).where(~select(skips).where(mine).exists())
        skipped = select(items.c.card).join_from(skips, items, mine)
        with self._database.read() as connection:
            card = connection.scalar(fresh.order_by(items.c.since, items.c.id).limit(1))
            card = card or connection.scalar(skipped.order_by(skips.c.at).limit(1))
        return from_card(card) if card else None

    def skip(self, item_id: str) -> None:
        row = {"person": self._person, "item_id": item_id}
        with self._database.write() as connection:
            gone = ~select(items).where(items.c.id == skips.c.item_id).exists()
            again = skips.c.item_id == item_id
            connection.execute(delete(skips).where(skips.c.person == self._person, gone | again))
            connection.execute(insert(skips), row | {"at": datetime.now(UTC)})

    def draft(self, item: Item) -> Draft | None:
        """What this person typed for the item, or for the question that it replaced."""
        query = select(*drafts.c["item_id", "typed"]).filter_by(**self._key(item))
        with self._database.read() as connection:
            row = connection.execute(query).first()
        return Draft(item_id=row.item_id, typed=row.typed) if row else None

    def save_draft(self, item: Item, typed: dict[str, Any]) -> None:
        """Nothing typed removes the draft."""
        with self._database.write() as connection:
            connection.execute(delete(drafts).filter_by(**self._key(item)))
            if typed:
                row = self._key(item) | {"item_id": item.id, "typed": typed}
                connection.execute(insert(drafts), row)

    def _key(self, item: Item) -> dict[str, Any]:
        # Not the item's id: a changed question has another, and its draft must be found again.
        return {"person": self._person, "thread_id": item.thread_id, "node": item.node}
