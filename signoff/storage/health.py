"""Whether anyone is carrying out jobs, and how far behind they are."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import delete, func, insert, select

from signoff.storage.database import Database
from signoff.storage.tables import heartbeats, jobs

HEARTBEAT_SECONDS = 5.0
_SILENCE = timedelta(seconds=3 * HEARTBEAT_SECONDS)


@dataclass(frozen=True, kw_only=True)
class Health:
    ok: bool
    workers: int
    """Those alive, in every process on this database."""
    stuck: int
    """Those of them whose job has long stored nothing."""
    jobs: int
    """Those that are due or running. Delayed ones and a failed thread's do not count."""
    oldest_job_seconds: float | None


class Heartbeats:
    def __init__(self, database: Database) -> None:
        self._read, self._write, self._check = database.read, database.write, database.check

    def beat(self, process: str, workers: int, stuck: int) -> None:
        now = datetime.now(UTC)
        with self._write("") as connection:  # Of no thread, so it holds up no decision.
            outdated = (heartbeats.c.process == process) | (heartbeats.c.at < now - _SILENCE)
            connection.execute(delete(heartbeats).where(outdated))
            if workers:
                row = {"process": process, "workers": workers, "stuck": stuck, "at": now}
                connection.execute(insert(heartbeats), row)

    def health(self) -> Health:
        self._check()
        now = datetime.now(UTC)
        sums = (func.coalesce(func.sum(column), 0) for column in heartbeats.c["workers", "stuck"])
        alive = select(*sums).where(heartbeats.c.at >= now - _SILENCE)
        due = select(func.count(), func.min(jobs.c.since)).where(~jobs.c.held, jobs.c.since <= now)
        with self._read() as connection:
            workers, stuck = connection.execute(alive).one()
            count, oldest = connection.execute(due).one()
        age = round((now - oldest).total_seconds(), 1) if oldest else None
        return Health(
            ok=workers > stuck, workers=workers, stuck=stuck, jobs=count, oldest_job_seconds=age
        )
