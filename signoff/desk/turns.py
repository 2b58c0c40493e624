"""Another turn on a thread that is over. `Desk.send` documents it."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, timedelta
from typing import Any
from uuid import uuid4

from signoff.desk.core import Core
from signoff.desk.submitting import next_input
from signoff.desk.thread_actions import END_SECONDS, checked_name
from signoff.domain.messages import request
from signoff.domain.threads import Thread
from signoff.engines.state import ThreadState
from signoff.engines.thread_configs import FILLS_TODAY
from signoff.errors import Conflict, Unavailable
from signoff.storage.checkpoints import revisions
from signoff.storage.checkpoints.saver import load_loosely
from signoff.storage.rows import StoredThread, ThreadConfig
from signoff.storage.turns import NextTurn, Turns, why_not_over

GONE = "This thread takes no message, because its conversation was removed: start a new one."
NOT_OVER = "This thread takes no message, because a step of its last turn is still pending."
UNREAD = "This thread takes no message here, because this process lacks its `resume_with`."
OTHER_GRAPH = "This thread takes no message here, because this process lacks its graph."


def send(core: Core, thread_id: str, input: Any, *, by: str, today: date) -> Thread:
    checked_name(by)
    stored = _once_ended(core, core.stored(thread_id))
    if why_not := why_not_over(stored):
        raise Conflict(why_not)
    entry = core.catalog.entry_of(stored.thread_config) or core.catalog[stored.thread_config.graph]
    now = core.engine.read_for_turn(stored.thread_config)
    if why_not := _bar(core, stored, now):
        raise Conflict(why_not)
    packed, words = next_input(entry, input, now.values)
    turn = NextTurn(str(uuid4()), now.checkpoint_id, packed, words)
    thread = now.thread_config or stored.thread_config
    dated = _dated(core, thread, today) if "today" in entry.context_fields else None
    Turns(core.database).send(thread_id, turn, now.revision, by, dated)
    core.workers.wake()
    return core.thread(thread_id)


def bar_to_sending(core: Core, thread_id: str) -> str | None:
    """Why `send` would refuse any input just now, if it would."""
    stored = core.stored(thread_id)
    if why_not := why_not_over(stored) or core.trouble_for(stored.thread_config):
        return why_not
    try:
        return _bar(core, stored, core.engine.read_for_turn(stored.thread_config))
    except Unavailable as error:
        return str(error)


def on_its_way(core: Core, thread: Thread) -> str | None:
    """The words of a message that is stored, and not yet in `thread.values`."""
    turn = Turns(core.database).unfinished(thread.id)
    if turn is None:
        return None
    has_begun = revisions.head(core.queries.revision(thread.id)) != (turn.after or "")
    words = request(load_loosely(("msgpack", turn.input)))
    return None if has_begun and request(thread.values) == words else words


def _once_ended(core: Core, stored: StoredThread) -> StoredThread:
    """A thread is cancelled a moment before a worker has dropped its tasks."""
    thread = stored.thread_config
    is_ending = stored.busy and stored.summary.status == "cancelled"
    if not is_ending or core.why_no_job_runs(thread.graph):
        return stored
    with suppress(TimeoutError):
        core.wait(thread.id, END_SECONDS)
    return core.stored(thread.id)


def _bar(core: Core, stored: StoredThread, now: ThreadState) -> str | None:
    if now.is_unread:
        return UNREAD if core.catalog.entry_of(stored.thread_config) else OTHER_GRAPH
    if now.damage:
        return f"This thread takes no message, because it cannot be read. {now.damage}"
    if now.checkpoint_id is None:
        return None if _never_ran(core, stored.thread_config.id) else GONE
    if not now.finished:
        return NOT_OVER
    return now.held or core.engine.bar_to_turn(now.thread_config or stored.thread_config, now)


def _dated(core: Core, thread: ThreadConfig, today: date) -> ThreadConfig | None:
    """Its config for a turn on that day, unless its `today` is somebody's own choice."""
    context = thread.context | {"today": today.isoformat()}
    if thread.context_from is None:  # Used only where Signoff would take the day from the state.
        return replace(thread, context=context)
    if thread.context_from == "submit" and _fills_today(core, thread):
        marked = thread.configurable | {FILLS_TODAY: True}
        return replace(thread, context=context, configurable=marked)
    return None


def _fills_today(core: Core, thread: ThreadConfig) -> bool:
    if FILLS_TODAY in thread.configurable:
        return bool(thread.configurable[FILLS_TODAY])
    # An earlier version did not note it, and filled in the day of the submitter's time zone.
    submitted = (e.at for e in core.queries.history(thread.id) if e.kind == "submitted")
    moments = (at.astimezone(UTC) + timedelta(hours=h) for at in submitted for h in (-12, 0, 14))
    return thread.context.get("today") in [None, *(at.date().isoformat() for at in moments)]


def _never_ran(core: Core, thread_id: str) -> bool:
    """Whether it was submitted here, and ended before it had a conversation to lose."""
    kinds = {event.kind for event in core.queries.history(thread_id)}
    return "submitted" in kinds and kinds.isdisjoint({"asked", "finished", "pruned", "forgotten"})
