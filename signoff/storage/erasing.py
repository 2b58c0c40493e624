"""What `prune` and `forget` do to Signoff's tables. Nothing else changes the history."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, delete, func, select, update

from signoff.domain.decisions import ACTS
from signoff.domain.items import Item
from signoff.domain.threads import Status
from signoff.storage import index, job_steps, outbox, requests
from signoff.storage.checkpoints import revisions
from signoff.storage.database import Repository
from signoff.storage.rows import UNASSIGNED, from_card, to_card
from signoff.storage.tables import (
    decisions,
    drafts,
    events,
    jobs,
    notices,
    rule_log,
    server_cache,
    threads,
)

ERASED = "Erased"
THE_OWNER = "the owner"
FINISHED: tuple[Status, ...] = ("done", "cancelled")

_OUTCOMES = {
    "asked": "It asked a question.",
    "finished": "Finished.",
    "failed": "It failed.",
    "stale": "This decision was not used.",
    "refused": "The graph refused this answer.",
    "tool_error": "A tool did not carry out its call.",
    "repeated": "A step may have run twice.",
}


class Erasing(Repository):
    def finished_before(self, moment: datetime, others: bool) -> list[tuple[str, str]]:
        """The threads that still have checkpoints, each with its graph."""
        query = select(*threads.c["id", "graph"]).where(
            threads.c.status.in_(FINISHED),
            threads.c.updated_at < moment,
            threads.c.revision != revisions.NO_CHECKPOINTS,
            threads.c.graph != UNASSIGNED,  # With no graph to read it, one only looks finished.
        )
        if not others:
            submitted = select(events.c.thread_id).where(events.c.kind == "submitted")
            query = query.where(threads.c.id.in_(submitted))
        return self._rows(query)

    def keep_receipts(self, thread_id: str, ran: Mapping[str, list[str]]) -> None:
        with self._write(thread_id) as connection:
            for decision_id, nodes in ran.items():
                if nodes:
                    job_steps.settle(connection, decision_id, ran=nodes)

    def note_pruned(self, thread_id: str, by: str) -> None:
        with self._write(thread_id) as connection:
            connection.execute(delete(drafts).where(drafts.c.thread_id == thread_id))
            outbox.drop_content(connection, thread_id, undelivered_too=False)
            index.add_act(connection, thread_id, "pruned", "Checkpoints removed", by)
            _set(connection, thread_id, revision=revisions.NO_CHECKPOINTS, head="")

    def threads_of(self, owner: str) -> list[tuple[str, Status]]:
        return self._rows(select(*threads.c["id", "status"]).where(threads.c.owner == owner))

    def count_decisions(self, owner: str) -> int:
        theirs = select(threads.c.id).where(threads.c.owner == owner)
        return self._value(select(func.count()).where(decisions.c.thread_id.in_(theirs))) or 0

    def owners(self) -> list[str]:
        return self._column(select(threads.c.owner).where(threads.c.owner.is_not(None)).distinct())

    def stop(self, thread_id: str) -> None:
        """Nothing more of it can be decided or run. It keeps its owner, for a second try."""
        with self._write(thread_id) as connection:
            has_jobs = bool(job_steps.of_thread(connection, thread_id))
            job_steps.drop_all(connection, thread_id, _OUTCOMES["stale"])
            index.drop_items(connection, thread_id)
            status = connection.scalar(select(threads.c.status).filter_by(id=thread_id))
            is_over = status in FINISHED and not has_jobs
            status = status if is_over else "cancelled"
            _set(connection, thread_id, ended=True, error=None, status=status)
            if not is_over:
                outbox.add_over(connection, thread_id, "cancelled")

    def erase(self, thread_id: str, owner: str, by: str) -> None:
        """Leaves who did what and when, but nothing of what it was about."""
        with self._write(thread_id) as connection:
            for table in (jobs, drafts, server_cache, notices):
                connection.execute(delete(table).where(table.c.thread_id == thread_id))
            outbox.drop_content(connection, thread_id, undelivered_too=True)
            requests.erase_responses(connection, thread_id)
            _erase_rule_log(connection, thread_id)
            _erase_decisions(connection, thread_id, owner)
            _erase_events(connection, thread_id, owner)
            by = _renamed(by, owner)
            said = f"{ERASED} by {by}"
            index.add_event(connection, thread_id, kind="forgotten", text=said, by=by)
            blank: dict[str, Any] = {"owner": None, "context": {}, "configurable": {}}
            blank |= {"subject": ERASED, "search": ERASED.casefold(), "last_decision": said}
            _set(connection, thread_id, revision=revisions.NO_CHECKPOINTS, head="", **blank)


def _erase_rule_log(connection: Connection, thread_id: str) -> None:
    """What counts towards a rule's limits stays, or forgetting would raise them."""
    for row in connection.execute(select(rule_log).filter_by(thread_id=thread_id)).all():
        kept = {key: row.facts[key] for key in ("action", "calls", "sums") if key in row.facts}
        connection.execute(update(rule_log).filter_by(id=row.id).values(facts=kept))


def _erase_decisions(connection: Connection, thread_id: str, owner: str) -> None:
    for row in connection.execute(select(decisions).filter_by(thread_id=thread_id)).all():
        shown = from_card(row.card)
        kept = ("id", "thread_id", "graph", "since", "node", "interrupt_id", "checkpoint_id")
        ids = {name: getattr(shown, name) for name in kept}
        item = Item(format="plain", title=ERASED, actions=[], owner=None, **ids)
        blank: dict[str, Any] = dict.fromkeys(["value", "note", "outcome", "resume", "changed"])
        blank |= {"allowed": [], "called_with": None, "tool_error": row.tool_error and ERASED}
        blank |= {"corrected": [], "declined_calls": [], "browser": ""}
        blank |= {"card": to_card(item), "erased": True}
        blank |= {"grounds": None, "known_as": None, "proposal": None}
        blank["earlier"] = [each | {"by": _renamed(each["by"], owner)} for each in row.earlier]
        if row.state == "partial" and not row.joined:
            blank["state"] = "stale"
        job_steps.settle(connection, row.id, by=_renamed(row.by, owner), **blank)


def _erase_events(connection: Connection, thread_id: str, owner: str) -> None:
    for row in connection.execute(select(events).filter_by(thread_id=thread_id)).all():
        by = row.by and _renamed(row.by, owner)
        # An act's text is Signoff's own words and a name. An outcome's may quote anything.
        text = row.text.replace(f" by {row.by}", f" by {by}")
        text = f"{text.partition(' by ')[0]} by {by}" if row.kind == "decided" else text
        text = text if row.kind in ACTS else _OUTCOMES[row.kind]
        connection.execute(update(events).filter_by(id=row.id).values(by=by, text=text))


def _renamed(name: str, owner: str) -> str:
    return THE_OWNER if name.casefold() == owner.casefold() else name


def _set(connection: Connection, thread_id: str, **columns: Any) -> None:
    """The thread keeps its time, and so its place in the lists."""
    connection.execute(update(threads).filter_by(id=thread_id).values(columns))
