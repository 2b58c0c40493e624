"""Keeps the index of threads and items in step with checkpoints, jobs, failures and ends."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from signoff.domain.decisions import ACTS, EventKind
from signoff.domain.items import Item
from signoff.domain.json_values import words_in
from signoff.domain.people import VerifiedName, same_name
from signoff.domain.words import one_line
from signoff.policy import quorum
from signoff.policy.rules import RuleBook, book_in
from signoff.storage import outbox, requests, rulings
from signoff.storage.checkpoints import revisions
from signoff.storage.rows import (
    CONFIG_COLUMNS,
    IndexUpdate,
    OutsideChange,
    ThreadConfig,
    from_card,
    to_card,
)
from signoff.storage.rulings import ThreadRulings
from signoff.storage.tables import decisions, events, items, jobs, threads

CHANGED = "This is asked again, because it had changed by the time that the answer was to run."
VOID = "Its item was settled or changed before it had all of its approvals."

_FROM_CHECKPOINTS = [name for name in CONFIG_COLUMNS if name not in ("id", "contexts_given")]
_SET_THREAD = update(threads).where(threads.c.id == bindparam("thread"))
_FACTS = select(
    *threads.c["error", "ended", "head", "search", "as_of", "first_shown"],
    *threads.c["status", "revision", "updated_at", "graph"],
    select(jobs.c.id).where(jobs.c.thread_id == threads.c.id).exists().label("has_jobs"),
    select(items.c.id).where(items.c.thread_id == threads.c.id).exists().label("has_items"),
    rulings.CONFIG.label("config"),
).where(threads.c.id == bindparam("thread"))
_DROP_ITEMS = delete(items).where(items.c.thread_id == bindparam("thread"))
_CARDS = select(items.c.card).where(items.c.thread_id == bindparam("thread"))
_DECIDED = (
    select(*decisions.c["id", "claim", "state", "changed", "by", "asked_id", "joined"])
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
    book = rulings.in_force(connection)
    ruled = (_ruled(connection, change.index_update.items, book, is_new=True) for change in changes)
    _add_items(connection, [item for some in ruled for item in some], book, are_new=True)


def set_thread(connection: Connection, thread_id: str, **columns: Any) -> None:
    connection.execute(
        _SET_THREAD, {"thread": thread_id, "updated_at": datetime.now(UTC), **columns}
    )


def add_event(connection: Connection, thread_id: str, **columns: Any) -> None:
    row = {"thread_id": thread_id, "at": datetime.now(UTC)}
    verified = isinstance(columns["by"], VerifiedName)
    connection.execute(_ADD_EVENT, {**row, "verified": verified, **columns})
    if columns["kind"] in ACTS:
        requests.note_act(connection, thread_id, columns["by"], columns.get("decision_id"))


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
        book = book_in(facts.config)
        _add_items(connection, _ruled(connection, [item], book, has_votes=True), book)
        set_thread(connection, item.thread_id, status="running" if facts.has_jobs else "waiting")


def asked_items(connection: Connection, thread_id: str) -> list[Item]:
    """Those that wait, as their graph asks them."""
    return [from_card(card).as_asked for card in connection.scalars(_CARDS, {"thread": thread_id})]


def renew_items(connection: Connection, thread_id: str, book: RuleBook | None = None) -> list[Item]:
    """Applies the rules anew to the thread's items, and returns those."""
    book = rulings.in_force(connection) if book is None else book
    ruled = _ruled(connection, asked_items(connection, thread_id), book, has_votes=True)
    drop_items(connection, thread_id)
    _add_items(connection, ruled, book)
    return ruled


def rename(connection: Connection, shown: Item, approved: Item) -> None:
    if approved.headline != shown.headline:
        search = threads.c.search + _searchable([" ", approved.headline])
        renaming = _SET_THREAD.values(subject=approved.headline, search=search)
        connection.execute(renaming, {"thread": shown.thread_id})


def add_words(connection: Connection, thread_id: str, words: str) -> None:
    """More that the thread is found by."""
    search = threads.c.search + _searchable([" ", words[:2000]])
    connection.execute(_SET_THREAD.values(search=search), {"thread": thread_id})


def write(
    connection: Connection, thread_id: str, index_update: IndexUpdate, *, is_end: bool = False
) -> list[Item]:
    """Indexes a thread, and returns its undecided items.

    What the desk knows comes first: an end, a failure, work to do.
    `is_end` follows the job of ending it: it has been listed as cancelled since that was stored.
    """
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

    if facts.has_items:
        drop_items(connection, thread_id)
    asks, ruled = bool(index_update.items) and status in ("waiting", "running"), []
    # No approval is partial where there have never been rules.
    is_read = asks or facts.config is not None
    decided = connection.execute(_DECIDED, {"thread": thread_id}).all() if is_read else []
    votes = [row for row in decided if row.state == "partial" and not row.joined]
    is_at_rest = status in ("waiting", "done", "cancelled")
    is_all = is_at_rest and (index_update.is_final or facts.ended)
    _void(connection, thread_id, votes, index_update.items if asks else [], is_all)
    if asks:
        book, undecided = book_in(facts.config), _undecided(connection, decided, index_update.items)
        is_new = facts.revision == revisions.NO_CHECKPOINTS and not decided
        ruled = _ruled(connection, undecided, book, has_votes=bool(votes), is_new=is_new)
        _add_items(connection, ruled, book)
        columns["subject"] = index_update.items[0].name
    names = (_searchable([columns.get(key)]) for key in ("subject", "owner"))
    if new := [name for name in names if name not in facts.search]:
        columns["search"] = " ".join([facts.search, *new])
    set_thread(connection, thread_id, **columns)
    if status in ("done", "cancelled", "failed") and (status != facts.status or is_end):
        known = facts if columns.get("graph", facts.graph) == facts.graph else None
        outbox.add_over(connection, thread_id, status, index_update.output, known)
    return ruled


def _ruled(
    connection: Connection,
    asked: Sequence[Item],
    book: RuleBook,
    *,
    has_votes: bool = False,
    is_new: bool = False,
) -> list[Item]:
    """One thread's items, as the rules have them."""
    if not (asked and (book or has_votes)):
        return list(asked)
    thread_id, ruled = asked[0].thread_id, []
    thread = ThreadRulings(connection, thread_id, book, is_new=is_new)
    for found in thread.apply_all(asked):
        ruled.append(found.item)
        for move in (entry.facts for entry in found.entries if entry.kind == "moved"):
            what = f"Handed to {move['queue']}" if move["queue"] else "Given another priority"
            add_act(connection, thread_id, "handed", what, move["by"])
    return ruled


def _add_items(
    connection: Connection, ruled: Sequence[Item], book: RuleBook, *, are_new: bool = False
) -> None:
    if ruled:
        connection.execute(_ADD_ITEM, [_item_row(item, is_ruled=bool(book)) for item in ruled])
        outbox.add_waiting(connection, ruled, are_new=are_new)


def _void(
    connection: Connection,
    thread_id: str,
    votes: Sequence[Any],
    asked: Sequence[Item],
    is_all: bool,
) -> None:
    """The partial approvals of what is now asked on other terms, or no longer at all."""
    by_id = {item.id: item for item in asked}
    for vote in votes:
        if item := by_id.get(vote.asked_id):
            if quorum.is_on_the_same_terms(rulings.item_of(connection, vote.id), item):
                continue
        elif not is_all:
            continue
        connection.execute(
            update(decisions).filter_by(id=vote.id).values(state="stale", outcome=VOID)
        )
        add_event(connection, thread_id, kind="stale", text=VOID, by=vote.by, decision_id=vote.id)


def _revision_columns(index_update: IndexUpdate) -> dict[str, Any]:
    return {
        "revision": index_update.revision if index_update.is_final else None,
        "head": revisions.head(index_update.revision),
    }


def _undecided(connection: Connection, decided: Sequence[Any], asked: Sequence[Item]) -> list[Item]:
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


def _item_row(item: Item, *, is_ruled: bool) -> dict[str, Any]:
    is_automatic, deadline = "automatic" in item.ruling, item.ruling.get("deadline")
    due_at = deadline and datetime.fromisoformat(deadline["at"])
    # Rules that now demand less decide nothing: any of those who approved may do so once more.
    approvers = [] if item.approvals.are_complete else item.approvals.given
    texts = [item.title, item.subject, item.owner, item.description, item.source]
    texts += [*words_in(item.state), *(d[2] for d in item.details if d[0].startswith("state."))]
    return {
        "id": item.id,
        "thread_id": item.thread_id,
        "graph": item.graph,
        "since": item.since,
        "search": _searchable([*texts, *words_in(item.data)]),
        "card": to_card(item),
        "queue": item.queue or "",
        "rank": 100 - item.priority,
        "approvers": "".join(f"\n{same_name(name)}\n" for name in approvers),
        "is_ruled": is_ruled or bool(item.approvals.given) or item.approvals.are_demanded,
        "is_automatic": is_automatic,
        "due_at": datetime.now(UTC) if is_automatic else due_at,
    }


def _searchable(texts: Iterable[str | None]) -> str:
    # SQLite's LIKE folds ASCII only, and stops at a NUL.
    return " ".join(filter(None, texts)).casefold().replace("\0", " ")
