"""Which threads have saved each record in the store, so that it is hidden along with them."""

import hashlib
import json
from collections.abc import Iterable, Sequence

from langgraph.store.base import Item as Record
from sqlalchemy import bindparam, delete, exists, insert, select

from signoff.policy.rules import book_in
from signoff.storage.database import Repository
from signoff.storage.rulings import CONFIG
from signoff.storage.tables import record_writers, thread_queues
from signoff.storage.visibility import Visibility

RecordId = tuple[tuple[str, ...], str]
"""Its namespace and key."""

_BATCH = 500
_MATTERS = select(CONFIG, exists().where(thread_queues.c.thread_id == bindparam("thread")))


class RecordWriters(Repository):
    def note(self, thread_id: str, records: Iterable[RecordId]) -> None:
        """Before they are saved. Every writer stays, since the next may keep what it wrote."""
        ((config, has_queue),) = self._rows(_MATTERS, thread=thread_id)
        if not (has_queue or book_in(config).queues):
            return
        with self._write(thread_id) as connection:
            for digest in {_digest(*each) for each in records}:
                row = {"record": digest, "thread_id": thread_id}
                if connection.execute(select(record_writers).filter_by(**row)).first() is None:
                    connection.execute(insert(record_writers), row)

    def forget(self, record: RecordId) -> None:
        """Once it is deleted."""
        with self._write() as connection:
            connection.execute(delete(record_writers).filter_by(record=_digest(*record)))

    def shown(self, records: Sequence[Record], visible: Visibility) -> list[Record]:
        """Those that no hidden thread has saved."""
        digests, hidden = [_digest(each.namespace, each.key) for each in records], set()
        by_hidden = select(record_writers.c.record).where(visible.hides(record_writers.c.thread_id))
        for start in range(0, len(digests), _BATCH):
            chosen = record_writers.c.record.in_(digests[start : start + _BATCH])
            hidden.update(self._column(by_hidden.where(chosen)))
        return [each for each, digest in zip(records, digests, strict=True) if digest not in hidden]


def _digest(namespace: Sequence[str], key: str) -> str:
    """A key is often a person's name, which is not to be kept in one more place."""
    return hashlib.sha256(json.dumps([*namespace, str(key)]).encode()).hexdigest()[:32]
