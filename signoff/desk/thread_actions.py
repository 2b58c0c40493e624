"""Starting, retrying, stopping and ending a thread. `Desk` documents each."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date, datetime
from typing import Any

from signoff.desk.core import Core
from signoff.desk.submitting import prepare
from signoff.domain.limits import check_json, check_name
from signoff.domain.messages import is_same_input
from signoff.domain.threads import Thread
from signoff.engines.thread_configs import FILLS_TODAY
from signoff.errors import Conflict, InvalidInput
from signoff.storage.checkpoints.saver import load_loosely
from signoff.storage.rows import Submission, ThreadConfig
from signoff.storage.turns import Turns

# How long `stop` waits for a worker to give up its locks. A frozen one does so when it wakes.
STOP_SECONDS = 5.0
# How long `end` waits for a LangGraph server to agree.
END_SECONDS = 5.0


def submit(
    core: Core,
    graph: str,
    input: Any,
    *,
    by: str | None,
    thread_id: str | None,
    today: date,
    is_hidden: Callable[[str], bool] = lambda thread_id: False,
    is_strict: bool = False,
    **settings: Any,
) -> Thread:
    """`settings` are the thread's `owner`, `context`, `configurable` and `document`.

    With `is_strict`, a known id is a `Conflict` unless all of it is known to be the same.
    """
    entry = core.catalog[graph]
    if by is not None:
        checked_name(by)
    submission = prepare(entry, input, today=today, thread_id=thread_id, **settings)
    if thread_id is not None and not core.watcher.sees_every_change:
        core.watcher.observe(thread_id)  # It may be known to the server alone.
    if not core.ledger.submit([submission], by):
        _expect_same_input(core, submission, is_hidden, is_strict)
    core.workers.wake(everyone=True)
    return core.thread(submission.thread_config.id)


def _expect_same_input(
    core: Core, submission: Submission, is_hidden: Callable[[str], bool], is_strict: bool
) -> None:
    """Repeating a submission is safe, but another input must not be dropped in silence."""
    thread = core.stored(submission.thread_config.id).thread_config
    if is_hidden(thread.id):  # Whatever its input, or one could find that out by trying.
        raise Conflict(
            f"The id {thread.id!r} cannot be used, so nothing was added: give a new one."
        )
    # The job first, since it is removed only once a checkpoint has its input.
    first = Turns(core.database).first_input(thread.id)
    if first is None:
        first = core.engine.first_input(thread)
    given = load_loosely(("msgpack", submission.input))
    kept, brought = core.documents.of(thread.id), submission.attachment
    is_other_file = kept and brought and kept.sha256 != brought.document.sha256  # Scans read alike.
    is_other = is_other_file or (first is not None and not is_same_input(first, given))
    if is_strict and first is None:
        raise Conflict(
            f"The thread {thread.id!r} exists, and its input is no longer known, so nothing was "
            "added: give a new id."
        )
    if is_strict:
        is_alike = _has_same_settings(thread, submission.thread_config)
        is_other = is_other or not is_alike or bool(kept) != bool(brought)
    if is_other:
        raise Conflict(
            f"The thread {thread.id!r} was started with another input, so nothing was added: "
            "give a new id, or send that thread a message."
        )


def _has_same_settings(stored: ThreadConfig, new: ThreadConfig) -> bool:
    """But for what Signoff has filled in: the day, or an owner that signoff.toml reads."""
    day = {"today": None} if new.configurable.get(FILLS_TODAY) else {}
    is_same_owner = stored.owner_from_file or stored.owner == new.owner
    return is_same_owner and (stored.graph, stored.context | day) == (new.graph, new.context | day)


def retry(core: Core, thread_id: str, *, by: str) -> None:
    stored = core.stored(thread_id)
    is_unfinished = stored.summary.status in ("failed", "running")
    if is_unfinished and (why_not := core.state_of(stored).bar_to_retry):
        raise Conflict(why_not)
    core.ledger.retry(thread_id, checked_name(by))
    core.workers.wake()


def reopen(core: Core, thread_id: str, *, by: str) -> None:
    checked_name(by)
    stored = core.stored(thread_id)
    if stored.summary.status == "failed":
        core.stopping.activity(thread_id).expect_stopped()
        state = core.engine.read(stored.thread_config)
        if state.held:
            raise Conflict(state.held)
        if not any(failure.asked for failure in state.failures):
            raise Conflict("This thread did not fail at its question, so retry it or end it.")
    core.ledger.reopen(thread_id, by)
    core.workers.wake()


def stop(core: Core, thread_id: str, *, by: str) -> None:
    checked_name(by)
    thread_config = core.stored(thread_id).thread_config
    state = core.engine.read(thread_config)  # If a server is away, this raises before any change.
    token = core.stopping.stop(thread_id, by, state.completed, state.current)
    core.workers.notice_stops()
    core.engine.cancel(thread_config, token)
    deadline = time.monotonic() + STOP_SECONDS
    while core.database.locks.taken("thread", [thread_id]) and time.monotonic() < deadline:
        time.sleep(0.01)


def end(core: Core, thread_id: str, *, by: str) -> None:
    stored = core.stored(thread_id)
    if (state := core.state_of(stored)).is_too_old:
        raise Conflict(state.held)
    core.ledger.end(thread_id, checked_name(by))
    core.workers.wake()
    if core.catalog.is_on_server and not core.why_no_job_runs(stored.thread_config.graph):
        with suppress(TimeoutError):  # Then its history tells, once the server has answered.
            if core.wait(thread_id, END_SECONDS).status != "cancelled":
                said = [e.text for e in core.history(thread_id) if e.kind == "refused"]
                raise Conflict(said[-1])


def supply_context(core: Core, thread_id: str, context: Mapping[str, Any], *, by: str) -> None:
    stored = core.stored(thread_id)
    if not core.remedies(stored).takes_context:
        raise Conflict("This thread lacks no context, or has work under way.")
    if not isinstance(context, Mapping):
        raise InvalidInput(f"The context must be a mapping, not {type(context).__name__}.")
    checked = check_json(context, "The context")
    core.catalog[stored.thread_config.graph].check_context(dict(checked))
    core.outside_changes.supply_context(stored.thread_config, checked, checked_name(by))
    core.watcher.observe(thread_id)


def local_today() -> date:
    return datetime.now().astimezone().date()


def checked_name(by: str) -> str:
    """The name itself, once it is checked: a copy would no longer be a `VerifiedName`."""
    check_name(by, "The name in `by`")
    return by
