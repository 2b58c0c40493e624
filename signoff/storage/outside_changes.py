"""Threads as other programs left them: reading many at once, and recording what was seen."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, bindparam, delete, select

from signoff.domain.words import one_line
from signoff.errors import Conflict
from signoff.storage import index, job_steps, rows
from signoff.storage.checkpoints import newest, revisions
from signoff.storage.database import Repository
from signoff.storage.queries import stored_thread
from signoff.storage.rows import UNASSIGNED, NewestCheckpoint, Outcome, OutsideChange, ThreadConfig
from signoff.storage.stopping import STOPPED
from signoff.storage.tables import jobs, threads

_CONFIGS = select(*threads.c[rows.CONFIG_COLUMNS]).where(
    threads.c.id.in_(bindparam("ids", expanding=True))
)


class OutsideChanges(Repository):
    def thread_configs(self, thread_ids: Collection[str]) -> dict[str, ThreadConfig]:
        with self._read() as connection:
            return _thread_configs(connection, thread_ids)

    def heads(self, thread_ids: Collection[str]) -> dict[str, NewestCheckpoint]:
        with self._read() as connection:
            return newest.of_threads(connection, thread_ids)

    def record(self, changes: Sequence[OutsideChange]) -> None:
        if not changes:
            return
        with self._write_index() as connection:
            known = _thread_configs(connection, [change.thread_config.id for change in changes])
            new = [each for each in changes if each.thread_config.id not in known]
            # If one has changed since it was seen, its revision says so, and it is seen again.
            index.add_outside(connection, [each for each in new if not each.index_update.error])
            for change in changes:
                if change.thread_config.id in known or change.index_update.error:
                    _observe(connection, change)

    def supply_context(self, thread: ThreadConfig, context: dict[str, Any], by: str) -> None:
        """It holds for that run alone, and for no later one of the thread's own program."""
        with self._write(thread.id) as connection:
            stored = stored_thread(connection, thread.id)
            has_moved = stored is None or revisions.head(stored.revision) != thread.as_of
            if has_moved or (stored and stored.thread_config != thread):
                raise Conflict("This thread has changed meanwhile, so look at it again.")
            if any(job.attempts for job in job_steps.of_thread(connection, thread.id)):
                raise Conflict("This thread has work under way, so its context cannot change now.")
            given = {"context": context, "context_from": "admin", "revision": None}
            index.set_thread(
                connection, thread.id, contexts_given=thread.contexts_given + 1, **given
            )
            index.add_act(connection, thread.id, "supplied", "Context supplied", by)


def _observe(connection: Connection, change: OutsideChange) -> None:
    """Weighs what another program did to a thread against what the desk knows of it."""
    thread, update, words, shape = change
    thread_id = thread.id
    own_jobs = job_steps.of_thread(connection, thread_id)
    has_changed = revisions.revision(connection, thread_id) != update.revision
    if has_changed or any(job.attempts for job in own_jobs):
        return  # It has changed again, or a worker is in the middle of it and will index it.
    if any(not j.held and (j.failed_before or j.kind in ("reopen", "continue")) for j in own_jobs):
        return  # Its checkpoints still show the failure that a person has just seen to.
    row = connection.execute(select(threads).where(threads.c.id == thread_id)).first()
    if row is None:
        index.add_thread(connection, thread, words)
    elif row.revision == update.revision:
        return  # A worker got there first, and knows more than the checkpoints tell.
    elif row.contexts_given != thread.contexts_given:
        return  # A context was supplied meanwhile.
    elif row.graph not in (UNASSIGNED, thread.graph) and row.as_of == thread.as_of:
        return  # It was assigned meanwhile.
    elif UNASSIGNED in (row.graph, thread.graph):
        named = {"subject": one_line(words)} if thread.graph == UNASSIGNED and words else {}
        index.set_thread(
            connection, thread_id, graph=thread.graph, owner=thread.owner, shape=shape, **named
        )

    failed, ended = (row.error is not None, row.ended) if row else (False, False)
    # A stopped run has moved it on too, and only a person sees to that.
    is_stopped = any(job.cause == STOPPED for job in own_jobs)
    moved_on = row is not None and row.head != revisions.head(update.revision) and not is_stopped
    # A failure with no job of its own was only read from the checkpoints, and goes with its cause.
    mended = failed and not update.error and not any(job.failed_before for job in own_jobs)
    if mended or ((failed or ended) and moved_on):
        job_steps.drop_failed(connection, thread_id)
        connection.execute(delete(jobs).where(jobs.c.thread_id == thread_id, jobs.c.kind == "end"))
        job_steps.release(connection, thread_id, ended=False)
        failed = ended = False
    if row and row.status == "done" and update.revision == revisions.NO_CHECKPOINTS:
        update = replace(update, status="done")  # Deleting its checkpoints does not undo that.
    if update.error and not (failed or ended):
        job_steps.hold(connection, thread_id, update.error)
        job_steps.conclude(connection, thread_id, Outcome("failed", update.error), None, None)
    index.write(connection, thread_id, update)


def _thread_configs(connection: Connection, thread_ids: Collection[str]) -> dict[str, ThreadConfig]:
    found = connection.execute(_CONFIGS, {"ids": list(thread_ids)})
    return {row.id: rows.to_config(row) for row in found}
