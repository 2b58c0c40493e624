"""Reads decisions and histories, with the account of what came of each decision."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, bindparam, select

from signoff.domain import outcomes
from signoff.domain.decisions import Decision, Event
from signoff.storage import tables
from signoff.storage.rows import to_decision

_EVENTS = tables.events.c["kind", "by", "verified", "at", "text", "decision_id"]
# Built once, since they are on a decision's path.
_OF_THREADS = bindparam("threads", expanding=True)  # type: ignore[var-annotated]
_HISTORIES = (
    select(tables.events.c.thread_id, *_EVENTS)
    .where(tables.events.c.thread_id.in_(_OF_THREADS))
    .order_by(tables.events.c.id)
)
_DECISIONS = (
    select(tables.decisions)
    .where(tables.decisions.c.thread_id == bindparam("thread"))
    .order_by(tables.decisions.c.at)
)


def decisions(connection: Connection, rows: Sequence[Any]) -> list[Decision]:
    return _accounted(connection, rows, _events(connection, {row.thread_id for row in rows}))


def of_last_turn(connection: Connection, thread_id: str) -> list[Decision]:
    """Those that settle their items, oldest first."""
    if not (rows := connection.execute(_DECISIONS, {"thread": thread_id}).all()):
        return []
    events = _events(connection, [thread_id])
    turn = sum(event.kind == "sent" for event in events[thread_id])
    return [d for d in _accounted(connection, rows, events) if d.turn == turn and d.counts]


def history(connection: Connection, thread_id: str) -> list[Event]:
    """Each decision's event has what was decided, and what has come of it."""
    events = _events(connection, [thread_id])
    rows = connection.execute(_DECISIONS, {"thread": thread_id}).all()
    made = {decision.id: decision for decision in _accounted(connection, rows, events)}
    are_several = len({decision.question for decision in made.values()}) > 1

    def with_decision(event: Event) -> Event:
        if event.kind != "decided" or not (d := made.get(event.decision_id or "")):
            return event
        said = replace(event, action=d.action, value=d.value, note=d.note, account=d.account)
        return replace(said, about=d.item.name) if are_several and not d.erased else said

    return _with_notes(connection, thread_id, [*map(with_decision, events[thread_id])])


def _with_notes(connection: Connection, thread_id: str, events: list[Event]) -> list[Event]:
    """A handover's note is in the rules' log, which has each person's moves in the same order."""
    if not any(event.kind == "handed" for event in events):
        return events
    log = tables.rule_log
    query = select(log.c.facts).filter_by(thread_id=thread_id, kind="moved").order_by(log.c.id)
    notes: dict[str | None, list[str | None]] = {}
    for move in connection.scalars(query):
        notes.setdefault(move.get("by"), []).append(move.get("note"))
    return [
        replace(each, note=notes[each.by].pop(0))
        if each.kind == "handed" and notes.get(each.by)
        else each
        for each in events
    ]


def _accounted(
    connection: Connection, rows: Sequence[Any], histories: dict[str, list[Event]]
) -> list[Decision]:
    about = {id: own for h in histories.values() for id, own in outcomes.by_decision(h).items()}
    found = [_in_turn(to_decision(row, about.get(row.id, ())), histories) for row in rows]
    waiting = _held_up(connection, {d.thread_id for d in found if d.state == "stored"})
    return [
        replace(d, account=outcomes.held_up(d.account, waiting[d.id])) if d.id in waiting else d
        for d in found
    ]


def _in_turn(decision: Decision, histories: dict[str, list[Event]]) -> Decision:
    turn = sum(e.kind == "sent" and e.at < decision.at for e in histories[decision.thread_id])
    return replace(decision, turn=turn) if turn else decision


def _held_up(connection: Connection, thread_ids: Collection[str]) -> dict[str, str]:
    """By a decision's id, why its job does not run."""
    if not thread_ids:
        return {}
    jobs = tables.jobs.c
    is_put_off = (jobs.due_at > jobs.since) & (jobs.unfinished == 0)
    query = select(jobs.decision_id, jobs.held).where(jobs.thread_id.in_(thread_ids))
    found = connection.execute(query.where(jobs.held | is_put_off))
    return {id: outcomes.BEHIND_A_FAILURE if held else outcomes.NO_SERVER for id, held in found}


def _events(connection: Connection, thread_ids: Collection[str]) -> dict[str, list[Event]]:
    found: dict[str, list[Event]] = {id: [] for id in thread_ids}
    for id, *values in connection.execute(_HISTORIES, {"threads": [*found]}) if found else ():
        found[id].append(Event(**dict(zip(_EVENTS.keys(), values, strict=True))))
    return found
