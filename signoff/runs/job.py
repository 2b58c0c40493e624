"""Carries out one job, under its thread's lock: read, compare, resume, and read again."""

import logging

from langgraph.errors import is_invalid_resume

from signoff.errors import InvalidAnswer, Unavailable, describe
from signoff.formats import breakpoint
from signoff.items import Decision
from signoff.runs.reading import Reading
from signoff.runs.seam import Home
from signoff.storage.rows import Job, Outcome, Outlook

MAX_ATTEMPTS = 3
STALE = Outcome("stale", "The question changed before this decision could run, so nothing ran.")
REPEATED = Outcome("stale", "Its node ran, but the step failed afterwards, so it was started anew.")
IGNORED = Outcome("refused", "The graph did not take this answer, and still asks.")
HIDDEN_STOP = (
    "It stopped at a breakpoint inside {} that cannot be shown. "
    "Retry passes it, and runs whatever it guards unseen."
)

log = logging.getLogger("signoff")


def carry_out(job: Job, engine: Home) -> tuple[Outcome | None, Outlook]:
    """What came of the job, and where its thread stands now. A node's error is an outcome too."""
    origin = job.thread.origin
    try:
        outcome = _run(job, engine)
    except Unavailable:
        raise
    except BaseException as error:  # A node may call sys.exit(); that must not end the worker.
        outcome = _outcome_of(error, job)
    # If the error was a lost connection, this raises too, and the job is left as after a crash.
    after = engine.read_outcome(origin, ran=outcome is None)
    if outcome is None and job.kind != "end":
        outcome = _shown_by(after, job.decision)
    return outcome, after.outlook()


def _run(job: Job, engine: Home) -> Outcome | None:
    """Returns None if the graph ran as asked."""
    origin = job.thread.origin
    if job.attempt > MAX_ATTEMPTS:
        return Outcome("failed", f"Its process died {MAX_ATTEMPTS} times while running it.")
    if job.kind == "end":
        engine.close(job)
        return None

    job, now = engine.take_up(job)
    if now.damage:
        return Outcome("failed", now.damage)
    if job.decision and job.decision.item.format == breakpoint.NAME:
        return _pass(job, job.decision, now, engine)
    if job.decision:
        return _deliver(job, job.decision, now, engine)
    if job.kind == "start" and now.checkpoint_id is None:
        engine.start(job)
        return None
    if job.kind == "reopen":
        for failure in now.failures:
            if failure.asked:
                engine.repeat_step(origin, failure)
        now = engine.read(origin)
    _go_on(job, now, engine)
    return None


def _deliver(job: Job, decision: Decision, now: Reading, engine: Home) -> Outcome | None:
    """An answer that the graph has kept is never sent again: it would answer the next question."""
    origin, item = job.thread.origin, decision.item
    ran = repeated = False
    if job.again:
        ran = engine.has_run(origin, decision.id)
        if now.checkpoint_id == item.checkpoint_id or now.decision_id == decision.id:
            repeated = _go_on(job, now, engine)
            now = engine.read(origin)
            ran = ran or not (repeated or now.asks(item.interrupt_id))
    elif not job.thread.indexed and now.trouble:
        return Outcome("failed", now.trouble)  # Another program's answer has stuck.

    if any(pending.id == item.id for pending in now.items):
        engine.forget_errors(origin, now)
        engine.resume(job, item.interrupt_id)
        return None
    if ran:
        return None
    return REPEATED if repeated else STALE


def _pass(job: Job, decision: Decision, now: Reading, engine: Home) -> Outcome | None:
    """Carries out a decision at a static breakpoint, where any resume value would mean yes."""
    origin, item = job.thread.origin, decision.item
    pending = now.breakpoint is not None and now.breakpoint.id == item.id
    wrote_head = job.again and now.decision_id == decision.id
    if decision.action == "cancel":
        if not (pending or wrote_head):
            return STALE
        engine.close(job)
        return Outcome("ended", "Cancelled, so nothing more ran.")

    begun = wrote_head or (job.again and now.checkpoint_id == item.checkpoint_id)
    if pending and job.resume:
        engine.edit(job, now.stops[0])
        now, pending, begun = engine.read(origin), False, True
    if now.stops and all(stop.edited_by == decision.id for stop in now.stops):
        # The edit may have led a router to a guarded node that the reviewer has not seen.
        pending = all(stop.guarded <= set(item.wire["nodes"]) for stop in now.stops)
        # Or to inputs that they have not seen, unless those are the very calls that they edited.
        only_calls = item.wire["has_calls"] and job.resume.keys() == {breakpoint.TOOL_CALLS}
        pending = pending and (only_calls or not any(stop.sends for stop in now.stops))
    if pending:
        engine.go_on(job)
    elif begun:
        _go_on(job, now, engine)
    return None if pending or begun else STALE


def _go_on(job: Job, now: Reading, engine: Home) -> bool:
    """Runs whatever a crash or an error left undone. Says whether a step had to be repeated."""
    origin, decision = job.thread.origin, job.decision
    broken = [failure for failure in now.failures if failure.half_written]
    for failure in broken:
        engine.repeat_step(origin, failure)
    if now.breakpoint:  # Going on would pass it unseen.
        return bool(broken)
    # A question that looks open may have been answered: only running its node again can tell.
    retried = job.failed_before or job.kind == "continue"
    in_doubt = retried or now.raised or (decision and now.asks(decision.item.interrupt_id))
    if in_doubt or not (now.finished or now.items):
        engine.forget_errors(origin, now)
        engine.go_on(job)
    return bool(broken)


def _shown_by(after: Reading, decision: Decision | None) -> Outcome:
    """No success is reported that the checkpoint does not show."""
    if after.damage:
        return Outcome("failed", after.damage)
    if decision and any(item.id == decision.item_id for item in [*after.items, *after.pauses]):
        return Outcome("failed", after.trouble) if after.trouble else IGNORED
    if after.items:
        item = after.items[0]
        return Outcome("asked", item.notice or f"Waiting for review: {item.title}")
    if after.is_busy:
        return Outcome("asked", "Another run has taken the thread on.")
    if not after.finished:
        return Outcome("failed", HIDDEN_STOP.format(", ".join(after.unpaused or after.current)))
    answer = after.field("answer")
    if isinstance(answer, str) and answer.strip() and after.field("phase"):
        return Outcome("finished", answer.strip()[:10_000])
    return Outcome("finished", "Cancelled." if after.status == "cancelled" else "Finished.")


def _outcome_of(error: BaseException, job: Job) -> Outcome:
    cause = describe(error)
    if job.decision and (is_invalid_resume(error) or isinstance(error, InvalidAnswer)):
        return Outcome("refused", f"The graph refused this answer, and still asks. {cause}")
    log.warning("Thread %s failed", job.thread.origin.id, exc_info=error)
    return Outcome("failed", cause)
