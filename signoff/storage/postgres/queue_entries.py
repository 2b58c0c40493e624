"""Procrastinate's jobs, here called entries, which only tell a worker to look for Signoff's own.

A trigger issues one in the transaction that adds or releases a job, unless that is a decision whose
own process has a worker free. A spare entry does no harm, and a lost one only a short delay: what
runs is decided by `signoff_jobs`, under the thread's lock.
"""

import hashlib

from psycopg import AsyncConnection
from psycopg_pool import AsyncConnectionPool
from sqlalchemy import text

from signoff.storage.database import Database

TASK = "signoff.carry_out"

_DROP_LOST = text(f"""
    DELETE FROM procrastinate_jobs
    WHERE task_name = '{TASK}' AND status <> 'todo' AND NOT EXISTS (
        SELECT FROM procrastinate_workers AS worker
        WHERE worker.id = worker_id AND last_heartbeat > now() - interval '1 minute'
    )
""")


def queue(graph: str, *, starts: bool) -> str:
    """As the trigger names it. Hashed, because a channel's name has at most 63 bytes."""
    hashed = hashlib.sha256(graph.encode()).hexdigest()[:16]
    return f"signoff:{'start' if starts else 'act'}:{hashed}"


def is_for_starts(queue: str) -> bool:
    return queue.startswith("signoff:start:")


def drop_lost(database: Database) -> None:
    """Those that a worker had in hand when it died."""
    with database.read() as connection:
        connection.execute(_DROP_LOST)


def connections(conninfo: str) -> AsyncConnectionPool:
    async def configure(connection: AsyncConnection) -> None:
        await connection.set_autocommit(True)
        # These only take and drop entries. If a crash undoes that, the entry is simply back.
        await connection.execute("SET synchronous_commit = off")
        # A queue is mostly empty when its statistics are taken. The plan that suits those would
        # compare every entry with every other, at each fetch: seconds, after an import.
        await connection.execute("SET enable_sort = off; SET jit = off")

    return AsyncConnectionPool(
        conninfo,
        configure=configure,
        min_size=1,
        max_size=3,
        timeout=5,
        reconnect_timeout=5,  # Its pauses double, and would outlast a long outage.
        open=False,
    )
