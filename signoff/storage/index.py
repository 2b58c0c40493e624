"""Keeps the index of threads and items in step with checkpoints, jobs, failures and ends."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from signoff.domain.decisions import EventKind
from signoff.domain.items import Item
from signoff.domain.json_values import words_in
from signoff.domain.people import VerifiedName
from signoff.domain.words import one_line
from signoff.storage.checkpoints import revisions
from signoff.storage.rows import CONFIG_COLUMNS, IndexUpdate, OutsideChange, ThreadConfig, to_card
from signoff.storage.tables import decisions, events, items, jobs, threads

CHANGED = "This is asked again, because it had changed by the time that the answer was to run."

_FROM_CHECKPOINTS = [name for name in CONFIG_COLUMNS if name not in ("id", "contexts_given")]
_SET_THREAD = update(threads).where(threads.c.id == bindparam("thread"))
_FACTS = select(
    *threads.c["error", "ended", "head", "search", "as_of", "first_shown"],
    *threads.c["status", "revision", "updated_at"],
    select(jobs.c.id).where(jobs.c.thread_id == threads.c.id).exists().label("has_jobs"),
).where(threads.c.id == bindparam("thread"))
_DROP_ITEMS = delete(items).where(items.c.thread_id == bindparam("thread"))
_DECIDED = (
    select(*decisions.c["id", "claim", "state", "changed"])
    .where(decisions.c.thread_id == bindparam("thread"))
    .order_by(decisions.c.at)
)
_ADD_THREAD = insert(threads)
_ADD_ITEM = insert(items)
_ADD_EVENT = insert(events)


def add_thread(connection: Connection, thread: ThreadConfig, words: str) -> None:
    connection.execute(_ADD_THREAD, _thread_row(thread, words, datetime.now(UTC)))


def add_outside(connection: Connection, changes: Sequence[OutsideChange]) -> None:
    """Indexes many threads at once, which are new here and so have no jobs or decisions."""
    rows, now = [], datetime.now(UTC)
    for thread, index_update, words, shape in changes:
        first = next(iter(index_update.items), None)
        row = _thread_row(thread, words, first.since if first else now)
        row |= {"status": index_update.status, **_revision_columns(index_update)}
        if first:
            row |= {"subject": first.name, "search": _searchable([row["search"], first.name])}
        rows.append(row | {"shape": shape})
    if rows:
        connection.execute(_ADD_THREAD, rows)
    if found := [_item_row(item) for change in changes for item in change.index_update.items]:
        connection.execute(_ADD_ITEM, found)


def set_thread(connection: Connection, thread_id: str, **columns: Any) -> None:
    connection.execute(
        _SET_THREAD, {"thread": thread_id, "updated_at": datetime.now(UTC), **columns}
    )


def add_event(connection: Connection, thread_id: str, **columns: Any) -> None:
    row = {"thread_id": thread_id, "at": datetime.now(UTC)}
    verified = isinstance(columns["by"], VerifiedName)
    connection.execute(_ADD_EVENT, {**row, "verified": verified, **columns})


def add_act(
    connection: Connection, thread_id: str, kind: EventKind, what: str, by: str | None
) -> None:
    """An event for what a person did, such as "Retried by lee"."""
    add_event(connection, thread_id, kind=kind, text=f"{what} by {by}" if by else what, by=by)


def drop_items(connection: Connection, thread_id: str) -> None:
    connection.execute(_DROP_ITEMS, {"thread": thread_id})


def restore_item(connection: Connection, item: Item) -> None:
    facts = connection.execute(_FACTS, {"thread": item.thread_id}).one()
    if facts.error is None:
        connection.execute(_ADD_ITEM, _item_row(item))
        set_thread(connection, item.thread_id, status="running" if facts.has_jobs else "waiting")


def rename(connection: Connection, shown: Item, approved: Item) -> None:
    if approved.headline != shown.headline:
        search = threads.c.search + _searchable([" ", approved.headline])
        renaming = _SET_THREAD.values(subject=approved.headline, search=search)
        connection.execute(renaming, {"thread": shown.thread_id})


def add_words(connection: Connection, thread_id: str, words: str) -> None:
    """More that the thread is found by."""
    search = threads.c.search + _searchable([" ", words[:2000]])
    connection.execute(_SET_THREAD.values(search=search), {"thread": thread_id})


def write(connection: Connection, thread_id: str, index_update: IndexUpdate) -> None:
    """Indexes a thread. What the desk knows comes first: an end, a failure, work to do."""
    facts = connection.execute(_FACTS, {"thread": thread_id}).one()
    status = index_update.status
    if facts.ended:
        status = "cancelled"
    elif facts.error is not None:
        status = "failed"
    elif facts.has_jobs:
        status = "running"
    columns = {"status": status, **_revision_columns(index_update)}
    if (facts.revision, facts.head, facts.status) == (None, columns["head"], status):
        columns["updated_at"] = facts.updated_at  # Only the index is made anew.
    config = index_update.thread_config
    if config and config.as_of != facts.as_of:
        columns |= {name: getattr(config, name) for name in _FROM_CHECKPOINTS}
    elif config and config.first_shown and not facts.first_shown:
        columns["first_shown"] = config.first_shown

    drop_items(connection, thread_id)
    if index_update.items and status in ("waiting", "running"):
        if undecided := _undecided(connection, thread_id, index_update.items):
            connection.execute(_ADD_ITEM, [_item_row(item) for item in undecided])
        columns["subject"] = index_update.items[0].name
    names = (_searchable([columns.get(key)]) for key in ("subject", "owner"))
    if new := [name for name in names if name not in facts.search]:
        columns["search"] = " ".join([facts.search, *new])
    set_thread(connection, thread_id, **columns)


def _revision_columns(index_update: IndexUpdate) -> dict[str, Any]:
    return {
        "revision": index_update.revision if index_update.is_final else None,
        "head": revisions.head(index_update.revision),
    }


def _undecided(connection: Connection, thread_id: str, asked: Sequence[Item]) -> list[Item]:
    decided = connection.execute(_DECIDED, {"thread": thread_id}).all()
    claims = {row.claim: row for row in decided}
    changes = {r.changed["interrupt_id"]: r.changed["differences"] for r in decided if r.changed}
    found = []
    for item in asked:
        if claim := claims.get(item.id):
            if claim.state != "done":
                continue
            # Its answer was taken back with an earlier one of its node, whose question changed.
            connection.execute(update(decisions).filter_by(id=claim.id).values(claim=None))
        if changed := changes.get(item.interrupt_id):
            item = replace(item, changed=changed, notice=item.notice or CHANGED)
        found.append(item)
    return found


def _thread_row(thread: ThreadConfig, words: str, at: datetime) -> dict[str, Any]:
    return vars(thread) | {
        "ended": False,
        "status": "running",
        "revision": revisions.NO_CHECKPOINTS,
        "subject": one_line(words),
        "search": _searchable([thread.id, thread.graph, thread.owner, words[:2000]]),
        "created_at": at,
        "updated_at": at,
    }


def _item_row(item: Item) -> dict[str, Any]:
    texts = [item.title, item.subject, item.owner, item.description, item.source]
    texts += [*words_in(item.state), *(d[2] for d in item.details if d[0].startswith("state."))]
    return {
        "id": item.id,
        "thread_id": item.thread_id,
        "graph": item.graph,
        "since": item.since,
        "search": _searchable([*texts, *words_in(item.data)]),
        "card": to_card(item),
    }


def _searchable(texts: Iterable[str | None]) -> str:
    # SQLite's LIKE folds ASCII only, and stops at a NUL.
    return " ".join(filter(None, texts)).casefold().replace("\0", " ")
