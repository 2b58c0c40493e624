"""Procrastinate's jobs, which are tickets for Signoff's own.

A trigger issues one in the transaction that adds or releases a job, so no job is without. A spare
ticket does no harm: what runs, and whether anything does, is decided under the thread's lock.
"""

import hashlib
from typing import NamedTuple

from sqlalchemy import text

from signoff.storage.database import Database

TASK = "signoff.carry_out"

_TAKEN = text(f"""
    SELECT ticket.id, job.id, job.thread_id
    FROM procrastinate_jobs AS ticket
    LEFT JOIN signoff_jobs AS job ON job.id = (ticket.args ->> 'job')::bigint
    WHERE ticket.task_name = '{TASK}' AND ticket.status <> 'todo'
""")
_REISSUE = text("""
    WITH lost AS (DELETE FROM procrastinate_jobs WHERE id = :id AND status <> 'todo' RETURNING id)
    UPDATE signoff_jobs SET held = held WHERE id = :job AND EXISTS (SELECT FROM lost)
""")


class Ticket(NamedTuple):
    id: int
    job: int | None
    thread_id: str | None


def queue(graph: str, *, starts: bool) -> str:
    """As the trigger names it. Hashed, because a channel's name has at most 63 bytes."""
    hashed = hashlib.sha256(graph.encode()).hexdigest()[:16]
    return f"signoff:{'start' if starts else 'act'}:{hashed}"


class Tickets:
    def __init__(self, database: Database) -> None:
        self._database = database

    def taken(self) -> set[Ticket]:
        with self._database.read() as connection:
            return {Ticket(*row) for row in connection.execute(_TAKEN)}

    def reissue_if_lost(self, ticket: Ticket) -> None:
        """A worker that is alive, even a frozen one, holds the lock of its ticket's thread."""
        with self._database.locks.attempt("thread", ticket.thread_id) as is_free:
            pass
        if is_free:
            with self._database.write(ticket.thread_id or "") as connection:
                connection.execute(_REISSUE, {"id": ticket.id, "job": ticket.job})
