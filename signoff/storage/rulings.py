"""Applies the rules in force inside the transaction that indexes or decides an item.

So no item is ever listed without its queue, and every process judges by the same rules.
"""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, Text, bindparam, insert, select, type_coerce

from signoff.domain.items import Item
from signoff.policy.assessment import Assessment, Entry, Past, assess
from signoff.policy.quorum import Vote
from signoff.policy.rules import Rule, RuleBook, book_in
from signoff.storage.rows import from_card
from signoff.storage.tables import (
    configs,
    decisions,
    documents,
    events,
    keys,
    rule_log,
    thread_queues,
)

CONFIG = (
    select(type_coerce(configs.c.content, Text))
    .order_by(configs.c.version.desc())
    .limit(1)
    .scalar_subquery()
)
"""The text of the one in force, for `book_in`."""

_IN_FORCE = select(CONFIG)
_SENDER = (
    select(*events.c["by", "at"])
    .where(events.c.thread_id == bindparam("thread"), events.c.kind.in_(["submitted", "sent"]))
    .order_by(events.c.id.desc())
    .limit(1)
)
_DECISIONS = (
    select(*decisions.c[Vote._fields], *decisions.c["asked_id", "question", "at", "state"])
    .add_columns(*decisions.c["verdict", "led_to", "joined", "rule"])
    .where(decisions.c.thread_id == bindparam("thread"))
    .order_by(decisions.c.at)
)
_CARD = select(decisions.c.card).where(decisions.c.id == bindparam("id"))
_ENTRIES = (
    select(*rule_log.c["item_id", *Entry._fields])
    .where(rule_log.c.thread_id == bindparam("thread"))
    .order_by(rule_log.c.id)
)
_STANDING = (
    select(rule_log.c.kind)
    .where(rule_log.c.rule == bindparam("rule"), rule_log.c.version == bindparam("version"))
    .where(rule_log.c.kind.in_(["suspended", "resumed"]))
    .order_by(rule_log.c.id.desc())
    .limit(1)
)
_KEY = select(keys.c.value).where(keys.c.name == "spot_checks")
_QUEUES = select(thread_queues).where(thread_queues.c.thread_id == bindparam("thread"))
_DOCUMENT = select(documents.c.name).where(documents.c.thread_id == bindparam("thread"))
_ADD_ENTRY, _ADD_QUEUE = insert(rule_log), insert(thread_queues)


def in_force(connection: Connection) -> RuleBook:
    return book_in(connection.scalar(_IN_FORCE))


def is_suspended(connection: Connection, rule: Rule) -> bool:
    standing = connection.scalar(_STANDING, {"rule": rule.name, "version": rule.version})
    return bool(standing == "suspended")


def item_of(connection: Connection, decision_id: str) -> Item:
    return from_card(connection.execute(_CARD, {"id": decision_id}).scalar_one())


def log(connection: Connection, item: Item | None, entries: Iterable[Entry], **more: Any) -> None:
    """`item` is as its graph asks it."""
    ids = {"thread_id": item.thread_id if item else "", "item_id": item.id if item else ""}
    about = {**ids, **more, "at": datetime.now(UTC)}
    if rows := [entry._asdict() | {"facts": dict(entry.facts)} | about for entry in entries]:
        connection.execute(_ADD_ENTRY, rows)


class ThreadRulings:
    """Reads once what the rules need to know of a thread."""

    def __init__(
        self, connection: Connection, thread_id: str, book: RuleBook, *, is_new: bool = False
    ) -> None:
        """A new thread has asked nothing before, so there is little to read."""
        self._connection, self._thread_id, self.book = connection, thread_id, book
        self._is_new = is_new

    def apply(self, asked: Item) -> Assessment:
        """Also stores what is new: in the log, and that the thread has had this queue."""
        found = assess(self.book, asked, self.past(asked), datetime.now(UTC))
        log(self._connection, asked, found.entries)
        self.note_queue(asked, found.item.queue)
        return found

    def apply_all(self, asked: Sequence[Item]) -> list[Assessment]:
        if len(asked) > 1 and self.book.queues:  # One may share its conversation with a later one.
            for each in asked:
                found = assess(self.book, each, self.past(each), datetime.now(UTC))
                self.note_queue(each, found.item.queue)
        return [*map(self.apply, asked)]

    def note_queue(self, asked: Item, queue: str | None) -> None:
        if queue and queue not in self._queues:
            row = {"thread_id": self._thread_id, "queue": queue, "item_id": asked.id}
            self._connection.execute(_ADD_QUEUE, row)
            self._queues[queue] = asked.id

    def _queues_shown_by(self, asked: Item) -> list[str]:
        """Those of the thread's other items, if this one shows what it has in common with them."""
        others = [queue for queue, first in self._queues.items() if first != asked.id]
        is_shared = asked.conversation or asked.source or asked.state or asked.traits.is_breakpoint
        return others if others and (is_shared or self._rows(_DOCUMENT)) else []

    def past(self, asked: Item) -> Past:
        sender = self._sender if self._decisions or self.book.reads("submitter") else None
        in_turn = [row for row in self._decisions if not sender or row.at >= sender.at]
        ran = [row for row in in_turn if row.state in ("done", "failed")]
        last = next((row for row in reversed(ran) if row.question == asked.question_id), None)
        own = [row for row in self._decisions if row.asked_id == asked.id]
        by_people = [row for row in in_turn if not row.rule and row.state != "undone"]
        return Past(
            submitter=sender.by if sender else None,
            # A node's second question has the checkpoint of its first.
            waits_since=max(asked.since, last.at) if last else asked.since,
            votes=[to_vote(row) for row in own if row.state == "partial" and not row.joined],
            entries=[Entry(*row[1:]) for row in self._entries if row.item_id == asked.id],
            revised=self._revised(asked, [row for row in ran if row.state == "done"]),
            is_touched=any(map(is_objection, by_people)) or any(not row.rule for row in own),
            has_failed=bool(last and last.state == "failed"),
            automatic=sum(bool(row.rule) for row in self._decisions),
            other_queues=self._queues_shown_by(asked) if self.book.queues else [],
            is_suspended=lambda rule: is_suspended(self._connection, rule),
            key=lambda: bytes.fromhex(self._connection.scalar(_KEY) or ""),
        )

    def _revised(self, asked: Item, done: Sequence[Any]) -> Item | None:
        """The proposal of the decision that led to this question, if that has sent it back."""
        before = [row for row in done if row.at <= asked.since][-1:]
        # An edit may come back at another node.
        sent_on = [row for row in before if (row.verdict, row.led_to) == ("revised", "question")]
        own = [row for row in done if row.question == asked.question_id]
        last = max([*sent_on, *own], key=lambda row: row.at, default=None)
        if not last or last.verdict not in ("revised", "answered"):
            return None
        if last.led_to == "step" and last.action != "edit":  # It is another proposal.
            return None
        item = item_of(self._connection, last.id)
        return None if item.traits.reply_is_result else item

    @cached_property
    def _sender(self) -> Any:
        return next(iter(self._rows(_SENDER)), None)

    @cached_property
    def _decisions(self) -> Sequence[Any]:
        return [] if self._is_new else self._rows(_DECISIONS)

    @cached_property
    def _entries(self) -> Sequence[Any]:
        return [] if self._is_new else self._rows(_ENTRIES)

    @cached_property
    def _queues(self) -> dict[str, str]:
        return {row.queue: row.item_id for row in self._rows(_QUEUES)}

    def _rows(self, query: Any) -> Sequence[Any]:
        return self._connection.execute(query, {"thread": self._thread_id}).all()


def to_vote(row: Any) -> Vote:
    return Vote(*(getattr(row, name) for name in Vote._fields))


def is_objection(decision: Any) -> bool:
    """Whether it is anything but an approval of the proposal as it was."""
    return decision.action != "approve" or bool(decision.value)
