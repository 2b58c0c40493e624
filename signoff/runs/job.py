"""Carries out a job, under its thread's lock: read, compare, resume, and read again.

Answers that are due together are several jobs, and go in one run. Each has an outcome of its own.
"""

from collections.abc import Sequence

from signoff.domain.decisions import Decision
from signoff.domain.items import Item
from signoff.engines import attempt
from signoff.engines.attempt import Stopped, keep_trying
from signoff.engines.base import Delivery, Engine
from signoff.engines.state import ThreadState
from signoff.engines.thread_configs import BEFORE_TURN
from signoff.errors import SignoffError, Unavailable
from signoff.formats import breakpoint, declared
from signoff.node_analysis import unsafe_no
from signoff.runs import job_results
from signoff.runs.job_results import OTHER_ANSWERS, OTHER_CONTEXT, OTHER_READING, REPEATED, STALE
from signoff.storage.rows import IndexUpdate, Job, Outcome
from signoff.storage.turns import NextTurn

MAX_ATTEMPTS = 3
CUT_SHORT = f"It was cut short {MAX_ATTEMPTS} times."
DIED = f"Its process died {MAX_ATTEMPTS} times while running it, or lost its database."


def carry_out(jobs: Sequence[Job], engine: Engine) -> tuple[dict[int, Outcome | None], IndexUpdate]:
    """What came of each job that was reached, by its id, and where their thread stands now."""
    run, error = _Run(jobs, engine), None
    try:
        run.go()
    except (Unavailable, Stopped):
        raise
    except BaseException as raised:  # A node may call sys.exit(); that must not end the worker.
        error = raised
    found = run.settled
    # If the error was a lost connection, this raises too, and the job is left as after a crash.
    ran = error is None and not found
    after = keep_trying(lambda: engine.read_outcome(run.thread_config, ran=ran))
    rest = [job for job in jobs if job.id not in found]
    return found | job_results.of_run(rest, run.delivery, error, after), after.index_update()


class _Run:
    def __init__(self, jobs: Sequence[Job], engine: Engine) -> None:
        self._jobs, self._engine, self.thread_config = jobs, engine, jobs[0].thread_config
        self.delivery = Delivery()
        self.settled: dict[int, Outcome | None] = {}
        """The outcomes that need no look at the thread afterwards."""

    def go(self) -> None:
        engine, job = self._engine, self._jobs[0]
        if job.unfinished >= MAX_ATTEMPTS:
            raise SignoffError(f"{CUT_SHORT} {job.cause}" if job.cause else DIED)
        if job.kind == "end":
            engine.end(job)
            self.settled[job.id] = None
            return

        self._jobs, now = engine.read_before(self._jobs)
        self.thread_config, job = now.thread_config or self.thread_config, self._jobs[0]
        self.delivery.asked_before = {pause.question_id for pause in now.pauses}
        if now.damage:
            raise SignoffError(now.damage)
        if job.is_answer:
            self._deliver(now)
        elif job.decision:
            if outcome := self._pass(job, job.decision, now):
                self.settled[job.id] = outcome
        elif job.kind == "start" and now.checkpoint_id is None:
            engine.start(job)
        elif job.kind == "send":
            self._send(job, now)
        elif job.kind == "reopen":
            self._ask_again(now)
        else:
            self._go_on(now)

    def _send(self, job: Job, now: ThreadState) -> None:
        """An input that the graph has kept is never sent again: it would be a turn of its own."""
        engine, turn = self._engine, NextTurn.unpacked(job.input)
        if job.again and engine.has_begun(self.thread_config, turn):
            self._go_on(now)
            return
        now = engine.read_for_turn(self.thread_config)
        is_next = now.checkpoint_id == turn.after or now.metadata.get(BEFORE_TURN) == turn.id
        if not is_next:  # Its input would drop what another program now asks.
            self.settled[job.id] = job_results.not_sent(turn.words)
            return
        _check_settings(now)
        engine.send(job, turn, now)

    def _ask_again(self, now: ThreadState) -> None:
        _check_settings(now)
        # A node that no longer asked has kept no answer. In a copy of its step it need not ask.
        if any(failure.no_longer_asks for failure in now.raised):
            self._engine.forget_errors(self.thread_config, now)
            self._engine.continue_run(self._jobs, now, self.delivery)
            return
        for failure in now.failures:
            if failure.asked:
                self._engine.repeat_step(self.thread_config, failure)
        self._go_on(self._engine.read(self.thread_config))

    def _deliver(self, now: ThreadState) -> None:
        """An answer that the graph has kept is never sent again: the next question would get it."""
        engine, lead = self._engine, self._jobs[0]
        decisions = [(job, job.decision) for job in self._jobs if job.decision]
        run_ids = {decisions[0][1].id, *filter(None, [lead.sent_with])}
        has_run = went_on = repeated = False
        if lead.again:
            attempt.note_completed(now.completed)
            has_run = any(engine.has_run(self.thread_config, id) for id in run_ids)
            steps = {decision.item.checkpoint_id for _, decision in decisions}
            if now.checkpoint_id in steps or now.decision_id in run_ids:
                went_on, repeated = True, self._go_on(now)
                now = engine.read(self.thread_config)
        elif not lead.thread.indexed and now.trouble:
            raise SignoffError(now.trouble)  # Another program's answer has stuck.

        pending, to_send = {item.id: item for item in now.items}, []
        for job, decision in decisions:
            id = decision.item.interrupt_id
            if id in self.delivery.changed:
                continue
            if decision.item.id in pending:
                asked_now = pending[decision.item.id]
                if outcome := _not_as_shown(decision, asked_now) or _misread(job, asked_now):
                    self.settled[job.id] = outcome
                else:
                    to_send.append(job)
            elif not (has_run or (went_on and not repeated and not now.asks(id))):
                # An item with a context also has another id once that has changed.
                asked = (each for each in now.items if each.interrupt_id == id and each.context)
                is_same = any(each.data == decision.item.data for each in asked)
                self.settled[job.id] = REPEATED if repeated else OTHER_CONTEXT if is_same else STALE
        if to_send:
            _check_settings(now)
            engine.forget_errors(self.thread_config, now)
            engine.resume(lead, to_send, now, self.delivery)

    def _pass(self, job: Job, decision: Decision, now: ThreadState) -> Outcome | None:
        """Carries out a decision at a static breakpoint, where any resume value would mean yes."""
        engine, item = self._engine, decision.item
        asked = next((each for each in now.items if each.id == item.id), None)
        wrote_head = job.again and now.decision_id == decision.id
        if decision.action == "cancel":
            if not (asked or wrote_head):
                return STALE
            engine.end(job)
            return Outcome("ended", "Cancelled, so nothing more ran.")
        if asked and (outcome := _not_as_shown(decision, asked)):
            return outcome

        pending = asked is not None
        begun = wrote_head or (job.again and now.checkpoint_id == item.checkpoint_id)
        if pending or begun:
            _check_settings(now, [decision])
        if pending and job.resume:
            engine.edit(job, now, now.raised_stops.get(item.interrupt_id) or now.stops[0])
            now, pending, begun = engine.read(self.thread_config), False, True
        if now.stops and all(stop.edited_by == decision.id for stop in now.stops):
            # The edit may have led a router to a guarded node that the reviewer has not seen.
            pending = all(stop.guarded <= breakpoint.nodes_shown(item) for stop in now.stops)
            # Or to inputs that they have not seen, unless those are the calls that they edited.
            only_calls = item.has_calls_in_data and job.resume.keys() == {breakpoint.TOOL_CALLS}
            pending = pending and (only_calls or not any(stop.sends for stop in now.stops))
        if pending:
            engine.continue_run(self._jobs, now, self.delivery)
        elif begun:
            self._go_on(now)
        return None if pending or begun else STALE

    def _go_on(self, now: ThreadState) -> bool:
        """Runs whatever a crash or an error left undone. Says whether a step had to be repeated."""
        job, decisions = self._jobs[0], [job.decision for job in self._jobs if job.decision]
        if now.bar_to_retry:
            raise SignoffError(now.bar_to_retry)
        broken = [failure for failure in now.failures if failure.half_written]
        for failure in broken:
            self._engine.repeat_step(self.thread_config, failure)
        if now.breakpoint or now.is_unread:  # Going on would pass it unseen.
            return bool(broken)
        # A question that looks open may have been answered: only running its node again can tell.
        retried = job.failed_before or job.kind == "continue"
        is_open = any(now.asks(decision.item.interrupt_id) for decision in decisions)
        if retried or now.raised or is_open or not (now.finished or now.items):
            _check_settings(now, decisions)
            self._engine.forget_errors(self.thread_config, now)
            self._engine.continue_run(self._jobs, now, self.delivery)
        return bool(broken)


def _not_as_shown(decision: Decision, asked: Item) -> Outcome | None:
    """An item's id covers its question, but not the context or what Signoff now offers for it."""
    action = declared.used(decision.action, decision.value)
    if not declared.means_the_same(decision.item, asked, action):
        return OTHER_ANSWERS
    if asked.held_for in ("context", "format"):
        return None  # The job fails with that cause, and can be retried once it is mended.
    if decision.action not in asked.actions:
        return Outcome("stale", asked.held) if asked.held else STALE
    return None if _has_context(decision.item, asked.context) else OTHER_CONTEXT


def _misread(job: Job, asked: Item) -> Outcome | None:
    """The node may ask the same, and yet have come to read its answer in another way."""
    is_meant = job.decision and unsafe_no.means_the_same(job.decision.item, asked, job.resume)
    return None if is_meant else OTHER_READING


def _has_context(shown: Item, context: dict[str, object] | None) -> bool:
    # A card of format 0001 has no question id, and said nothing of its context.
    return shown.context == context or not shown.question_id


def _check_settings(now: ThreadState, decisions: Sequence[Decision] = ()) -> None:
    if now.held:
        raise SignoffError(now.held)
    if not (now.finished or all(_has_context(d.item, now.settings.shown) for d in decisions)):
        raise SignoffError(
            "Its context is no longer the one that the reviewer saw, so nothing more ran: "
            "put that one back and retry, or end the thread."
        )
