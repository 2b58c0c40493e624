"""The engine for threads on a LangGraph server."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from itertools import pairwise
from typing import Any, cast

from langgraph.constants import START

from signoff.domain.decisions import Decision
from signoff.domain.threads import Checkpoint
from signoff.engines.attempt import before_remote_run
from signoff.engines.base import OUT_OF_STEPS, Delivery
from signoff.engines.breakpoint_stops import Stop
from signoff.engines.server import (
    changed_questions,
    dropped_questions,
    ending,
    exact_values,
    leftovers,
)
from signoff.engines.server.catalog import ServerCatalog
from signoff.engines.server.dropped_questions import EXPECTS
from signoff.engines.server.past_runs import CHECK, JOB, resume_of
from signoff.engines.server.reader import Reader
from signoff.engines.server.remote_thread import Json, RemoteThread
from signoff.engines.server.settings import submitted
from signoff.engines.server.snapshot import NO_EDITS, ServerState
from signoff.engines.server.store import ServerStore
from signoff.engines.server.tasks import Task
from signoff.engines.state import Failure, NotAsShown, ThreadState
from signoff.engines.thread_configs import FILLS_TODAY, TURN
from signoff.errors import InvalidAnswer, SignoffError, Unavailable
from signoff.langgraph_support.langgraph_private import COPY, NO_WRITES
from signoff.storage.checkpoints.saver import load_loosely
from signoff.storage.database import Database
from signoff.storage.rows import Job, ThreadConfig
from signoff.storage.server_cache import ServerCache
from signoff.storage.turns import NextTurn

# An update that writes nothing. With any update, LangGraph drops an old answer without an id.
_NO_UPDATE = {NO_WRITES: None}
_MOVED_ON = "Another client has just run this thread."


class RunFailed(SignoffError):
    """A node raised on the server."""


class ServerEngine:
    def __init__(self, catalog: ServerCatalog, database: Database, reader: Reader) -> None:
        self._catalog, self._client, self._reader = catalog, catalog.client, reader
        self._cache, self.store = ServerCache(database), ServerStore(self._client)
        self._bar_at = lru_cache(256)(self._find_bar)  # A thread's page asks at each of its runs.

    @property
    def trouble(self) -> str | None:
        return self._client.trouble

    def read(self, thread: ThreadConfig) -> ServerState:
        return self._reader.read(thread)

    def read_before(self, jobs: Sequence[Job]) -> tuple[Sequence[Job], ThreadState]:
        """After a crash or a lost response, finds the job's run instead of sending it again."""
        self._reader.config.refresh()
        job, thread = jobs[0], jobs[0].thread_config
        remote = self._remote(thread)
        # The runs first: one that arrives after this look then shows as a busy or changed thread.
        sent = job.attempt > 1 and any(r["metadata"].get(JOB) == job.token for r in remote.runs())
        record = remote.fetch()
        if record and record["status"] == "busy":
            raise Unavailable("This thread is busy with a run.")
        if sent and record and (error := remote.error_of(record)):
            raise RunFailed(error)
        now = self._reader.read_fetched(thread, record)
        if now.is_unread:
            raise Unavailable(f"This process lacks the `resume_with` of {thread.graph!r}.")
        if dropped_questions.take_back(remote, now.tasks, now.past, now.raised):
            now = self.read(thread)
        indexed = job.thread.indexed and now.revision == job.thread.revision
        stored = replace(job.thread, indexed=indexed)
        attempt = job.attempt if sent else 1
        return [replace(each, thread=stored, attempt=attempt) for each in jobs], now

    def read_outcome(self, thread: ThreadConfig, *, ran: bool) -> ThreadState:
        return self.read(thread)

    def read_for_turn(self, thread: ThreadConfig) -> ThreadState:
        return self._reader.read_for_turn(thread)

    def bar_to_turn(self, thread: ThreadConfig, now: ThreadState) -> str | None:
        assistant = cast(ServerState, now).past.metadata.get("assistant_id") or thread.graph
        try:
            return self._bar_at(thread.id, assistant, now.revision)
        except leftovers.REFUSALS:
            return leftovers.UNKNOWN

    def _find_bar(self, thread_id: str, assistant: str, revision: str) -> str | None:
        return leftovers.bar_to_turn(self._client, RemoteThread(self._client, thread_id), assistant)

    def values(self, thread: ThreadConfig, revision: str) -> Any:
        return self._cache.values(thread.id)

    def start(self, job: Job) -> None:
        thread = job.thread_config
        self._remote(thread).create(thread.graph)
        request = submitted(thread).request(self._step_limit(thread), {JOB: job.token}, {})
        self._send(thread, request | {"input": load_loosely(("msgpack", job.input or b""))})

    def first_input(self, thread: ThreadConfig) -> Any:
        remote = self._remote(thread)
        first = next(iter(remote.history(1, step=-1)), None)
        run_id = first and first["metadata"].get("run_id")
        runs = (run for run in remote.runs() if run["run_id"] == run_id)
        return next((run["kwargs"].get("input") for run in runs), None) if run_id else None

    def send(self, job: Job, turn: NextTurn, now: ThreadState) -> None:
        thread, settings = now.thread_config or job.thread_config, cast(ServerState, now).settings
        if now.checkpoint_id is None:  # It was ended before it could start.
            self._remote(thread).create(thread.graph)
            settings = submitted(thread)
        if thread.configurable.get(FILLS_TODAY):  # The last run had the day of its own turn.
            today = {"today": thread.context["today"]}
            settings = replace(settings, context=(settings.context or {}) | today)
        request = settings.request(self._step_limit(thread), {JOB: job.token, TURN: turn.id}, {})
        self._send(thread, request | {"input": load_loosely(("msgpack", turn.input))})

    def has_begun(self, thread: ThreadConfig, turn: NextTurn) -> bool:
        return bool(self._remote(thread).history(1, **{TURN: turn.id}))

    def resume(self, lead: Job, jobs: Sequence[Job], now: ThreadState, delivery: Delivery) -> None:
        """No code of Signoff's runs inside `interrupt()`, so the nodes are made to ask first."""
        now, thread = cast(ServerState, now), now.thread_config or lead.thread_config
        if now.can_ask_again:
            now = self._check(thread, now, lead)
            _note_changes(jobs, now, delivery)
        changed = [job for job in jobs if job.decision and job.interrupt_id in delivery.changed]
        decided = [(job, job.decision) for job in jobs if job.decision and job not in changed]
        pending = {item.id: item for item in now.items}
        if not all(decision.item.id in pending for _, decision in decided):
            raise Unavailable(_MOVED_ON)  # The next attempt finds what is stale.
        if not decided:
            return
        answers = {
            decision.item.interrupt_id: exact_values.left_out(pending[decision.item.id], job.resume)
            for job, decision in decided
        }
        delivery.given |= answers.keys()
        try:
            after = self._run(thread, now, _named(lead, [d for _, d in decided]), answers)
        except RunFailed as error:
            failed = {failure.task_id for failure in self.read(thread).raised}
            delivery.errors |= {id: error for id in answers if now.task_of(id).id in failed}
            raise
        finally:
            self._note_tool_results([d for _, d in decided], now, delivery)
        if after:  # Those that had changed have asked once more.
            _note_changes(changed, after, delivery)

    def continue_run(self, jobs: Sequence[Job], now: ThreadState, delivery: Delivery) -> None:
        now, thread = cast(ServerState, now), now.thread_config or jobs[0].thread_config
        before_remote_run(now.current)
        decisions = [job.decision for job in jobs if job.decision]
        metadata = _named(jobs[0], decisions)
        if any(failure.half_written for failure in now.failures):
            now = self.read(thread)  # Its step has just been copied.
        elif len(jobs) == 1 and self._answer_anew(thread, jobs[0], now, delivery):
            return
        after = self._run(thread, now, metadata, {})
        if now.breakpoint and not any(task.caller for task in now.tasks):
            self._pass_if_trapped(thread, now, metadata)
        self._note_tool_results(decisions, now, delivery)
        if after:
            _note_changes(jobs, after, delivery)

    def edit(self, job: Job, now: ThreadState, stop: Stop) -> None:
        raise InvalidAnswer(NO_EDITS)

    def repeat_step(self, thread: ThreadConfig, failure: Failure) -> None:
        namespace = failure.checkpoint["configurable"].get("checkpoint_ns", "")
        self._remote(thread).update(None, COPY, checkpoint_ns=namespace)

    def forget_errors(self, thread: ThreadConfig, now: ThreadState) -> None:
        """A server has no way to, so `read` counts only the last run's error."""

    def end(self, job: Job) -> None:
        ending.end(self._remote(job.thread_config))

    def cancel(self, thread: ThreadConfig, token: str) -> None:
        remote = self._remote(thread)
        for run in remote.runs():
            is_live = run["status"] in ("pending", "running")
            if is_live and token in (run["metadata"].get(JOB), run["metadata"].get(CHECK)):
                remote.cancel(run["run_id"])

    def erase(self, thread_id: str) -> None:
        RemoteThread(self._client, thread_id).delete()

    def has_run(self, thread: ThreadConfig, decision_id: str) -> bool:
        return any(
            run["metadata"].get("decision_id") == decision_id and resume_of(run)
            for run in self._remote(thread).runs()
        )

    def nodes_run(self, thread: ThreadConfig, decision_id: str) -> list[str]:
        try:
            steps = reversed(self._remote(thread).history(1000))
        except SignoffError:
            return []
        return [
            task["name"]
            for before, after in pairwise(steps)
            if after["metadata"].get("decision_id") == decision_id
            and after["metadata"].get("source") == "loop"
            for task in before["tasks"]
        ]

    def checkpoints(self, thread: ThreadConfig, limit: int) -> list[Checkpoint]:
        return [
            Checkpoint(
                id=step["checkpoint"]["checkpoint_id"],
                step=step["metadata"].get("step", 0),
                at=datetime.fromisoformat(step["created_at"]),
                next=step["next"],
                values=step["values"],
            )
            for step in self._remote(thread).history(limit)
        ]

    def release_loop(self) -> None:
        """Nothing runs here."""

    def _remote(self, thread: ThreadConfig) -> RemoteThread:
        return RemoteThread(self._client, thread.id)

    def _step_limit(self, thread: ThreadConfig) -> int:
        return self._catalog.config.of(thread.graph).step_limit

    def _check(
        self, thread: ThreadConfig, now: ServerState, job: Job, must_ask: Task | None = None
    ) -> ServerState:
        """Has the waiting nodes ask again, and reads what they ask."""
        now = self._run(thread, now, {CHECK: job.token}, {}, must_ask) or now
        is_last = now.past.last.get("metadata", {}).get(CHECK) == job.token
        if now.is_busy or not (is_last and dropped_questions.follows_on(now.past)):
            raise Unavailable(_MOVED_ON)
        return now

    def _answer_anew(
        self, thread: ThreadConfig, job: Job, now: ServerState, delivery: Delivery
    ) -> bool:
        """A failed node keeps its answer, whatever it asks next time, but a copy of it asks."""
        if not (job.failed_before and (decision := job.decision)):
            return False
        shown = decision.item
        if not (changed_questions.can_compare(shown) and (task := now.task_to_compare(shown))):
            return False
        if task.pauses and task.may_keep_answer(now.past):
            self._remote(thread).update(None, COPY, **task.checkpoint)
            now = self.read(thread)
        now = self._check(thread, now, job, now.task_to_compare(shown))
        asked = next((item for item in now.items if item.question_id == shown.question_id), None)
        if asked is None:
            raise SignoffError("Its step no longer asks the question that was answered.")
        id, volatile = asked.interrupt_id, self._catalog.config.of(thread.graph).volatile
        if found := changed_questions.differences(
            (shown, decision), asked, now.past.asking_run, volatile
        ):
            delivery.changed[shown.interrupt_id] = {"interrupt_id": id, "differences": found}
        else:
            answers = {id: exact_values.left_out(asked, job.resume)}
            self._run(thread, now, _named(job, [decision]), answers)
            self._note_tool_results([decision], now, delivery)
        return True

    def _run(
        self,
        thread: ThreadConfig,
        now: ServerState,
        metadata: Json,
        answers: Json,
        must_ask: Task | None = None,
        **stops: Any,
    ) -> ServerState | None:
        """Goes on from `now`. If some task was to go on waiting, reads the thread again."""
        if now.finished:  # Its settings were not looked up, and nothing is left to run.
            return None
        notes = dropped_questions.notes(now.tasks, now.past, now.raised, answers, must_ask)
        if expected := notes.get("expected"):
            metadata, stops = metadata | {EXPECTS: len(expected)}, {"interrupt_after": "*"}
        notes["answers"] = [now.task_of(id).id for id in answers]
        request = now.settings.request(self._step_limit(thread), metadata, notes) | stops
        command = {"resume": answers} if answers else {}
        command |= {"update": _NO_UPDATE} if now.past.may_have_bare_answer else {}
        self._send(thread, request | {"command": command, "strict_resume": bool(answers) or None})
        if not expected:
            return None
        after = self._reader.read(thread, now.pauses)
        if dropped_questions.take_back(self._remote(thread), after.tasks, after.past, after.raised):
            raise NotAsShown(after.raised[0].error)
        return after

    def _send(self, thread: ThreadConfig, request: Json) -> None:
        before_remote_run()
        if (error := self._remote(thread).run(request)) is None:
            return
        limit = self._step_limit(thread)
        if error.startswith("GraphRecursionError") and f" {limit} " in error:
            error = OUT_OF_STEPS.format(limit)
        raise RunFailed(error)

    def _pass_if_trapped(self, thread: ThreadConfig, before: ServerState, metadata: Json) -> None:
        """Once a state key is removed, LangGraph stops at the same breakpoint for good."""
        now = self.read(thread)
        is_same = now.breakpoint and before.breakpoint and now.breakpoint.id == before.breakpoint.id
        last = now.past.last
        is_ours = last.get("metadata", {}).get(JOB) == metadata[JOB]
        if is_same and is_ours and last.get("status") == "success":
            # A run's breakpoints replace the graph's, so this one is allowed a single step.
            self._run(thread, now, metadata, {}, interrupt_before=[START], interrupt_after="*")

    def _note_tool_results(
        self, decisions: Sequence[Decision], before: ServerState, delivery: Delivery
    ) -> None:
        """A subgraph's messages may never reach the thread's own state."""
        if not any(decision.item.call_ids for decision in decisions):
            return
        for task in (task for task in before.tasks if task.inner or task.pauses):
            inside = task.inner or task.hidden
            namespace = inside and inside["checkpoint"]["checkpoint_ns"]
            state = namespace and task.remote.state_at(checkpoint_ns=namespace)
            if state and isinstance(state["values"], dict):
                delivery.note_tools(state["values"].values())


def _named(lead: Job, decisions: Sequence[Decision]) -> Json:
    told = [decision.for_graph() for decision in decisions]
    metadata: Json = {JOB: lead.token}
    metadata |= {"decision_id": lead.decision.id} if lead.decision else {}
    metadata |= {"signoff_decisions": told} if told else {}
    return metadata | ({"signoff_decision": told[0]} if len(told) == 1 else {})


def _note_changes(jobs: Sequence[Job], now: ThreadState, delivery: Delivery) -> None:
    asked = {item.interrupt_id: item for item in now.pauses}
    for decision in (job.decision for job in jobs if job.decision):
        id = decision.item.interrupt_id
        if (item := asked.get(id)) and item.id != decision.item.id and item.changed:
            delivery.changed[id] = {"interrupt_id": id, "differences": item.changed}
