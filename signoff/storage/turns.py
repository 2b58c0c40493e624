"""Stores another turn of a thread that is over, and reads the inputs that jobs still hold."""

from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, delete, func, select

from signoff.errors import Conflict
from signoff.storage import index, job_steps
from signoff.storage.checkpoints import revisions
from signoff.storage.checkpoints.saver import load_loosely, pack
from signoff.storage.database import Repository
from signoff.storage.queries import stored_thread
from signoff.storage.rows import UNASSIGNED, JobKind, StoredThread, ThreadConfig
from signoff.storage.tables import decisions, drafts, events, jobs

TURN_OF_DECISION: ColumnElement[int] = (
    select(func.count())
    .where(events.c.thread_id == decisions.c.thread_id, events.c.kind == "sent")
    .where(events.c.at < decisions.c.at)
    .scalar_subquery()
)


class NextTurn(NamedTuple):
    """What a job of the kind "send" holds."""

    id: str
    """Its checkpoints carry this, so that a later attempt can tell whether it has begun."""
    after: str | None
    """The root checkpoint that it follows."""
    input: bytes
    words: str
    """What to find the thread by."""

    @classmethod
    def unpacked(cls, stored: bytes | None) -> "NextTurn":
        return cls(**load_loosely(("msgpack", stored or b"")))


class Turns(Repository):
    def send(
        self, thread_id: str, turn: NextTurn, revision: str, by: str, config: ThreadConfig | None
    ) -> None:
        """`revision` is the one at which it was found fit. `config` replaces the thread's own."""
        with self._write(thread_id) as connection:
            thread = stored_thread(connection, thread_id)
            assert thread is not None
            if why_not := why_not_over(thread):
                raise Conflict(why_not)
            given = thread.thread_config.contexts_given
            has_moved = revisions.head(thread.revision) != revisions.head(revision)
            if has_moved or (config and config.contexts_given != given):
                raise Conflict("This thread has changed meanwhile, so the message was not sent.")
            if config:
                # Counted, so that a watcher which has just read the old one does not put it back.
                columns = {name: value for name, value in vars(config).items() if name != "id"}
                index.set_thread(connection, thread_id, **columns | {"contexts_given": given + 1})
            job_steps.add(connection, thread_id, "send", by, input=pack(turn._asdict()))
            # The same node's next question is about something else.
            connection.execute(delete(drafts).where(drafts.c.thread_id == thread_id))
            job_steps.release(connection, thread_id, ended=False, last_decision=None)
            index.add_words(connection, thread_id, turn.words)
            index.add_act(connection, thread_id, "sent", "Message sent", by)

    def unfinished(self, thread_id: str) -> NextTurn | None:
        stored = self._input(thread_id, "send")
        return NextTurn.unpacked(stored) if stored else None

    def first_input(self, thread_id: str) -> Any:
        """None once the job of starting the thread is over."""
        stored = self._input(thread_id, "start")
        return load_loosely(("msgpack", stored)) if stored else None

    def _input(self, thread_id: str, kind: JobKind) -> bytes | None:
        stored = self._value(select(jobs.c.input).filter_by(thread_id=thread_id, kind=kind))
        return None if stored is None else bytes(stored)


def why_not_over(thread: StoredThread) -> str | None:
    """Why its status rules out another turn, if it does."""
    status = thread.summary.status
    if thread.thread_config.graph == UNASSIGNED:
        return "This thread takes no message until it is assigned to its graph."
    if thread.busy or status == "running":
        return "This thread takes no message now, because it has work under way."
    if status == "waiting":
        return "This thread takes no message while it waits for review: decide that, or end it."
    if status == "failed":
        return "This thread takes no message, because it has failed: retry it, or end it."
    return None
