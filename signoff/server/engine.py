"""The seam's far side: threads on a LangGraph server."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from typing import Any
from uuid import NAMESPACE_URL, UUID, uuid5

from signoff.configuring import ConfigInForce
from signoff.errors import InvalidAnswer, NotFound, SignoffError, Unavailable
from signoff.items import Checkpoint
from signoff.runs.attempt import before_remote_run
from signoff.runs.breakpoints import Stop
from signoff.runs.failures import Failure
from signoff.runs.reading import Reading
from signoff.runs.seam import Delivery
from signoff.server import reading
from signoff.server.catalog import ServerCatalog
from signoff.server.link import Broken
from signoff.server.reading import Json
from signoff.server.store import ServerStore
from signoff.storage import marks
from signoff.storage.database import Database
from signoff.storage.mirror import Mirror
from signoff.storage.rows import Job, Origin
from signoff.storage.saver import load_loosely
from signoff.values import humanize

OWN_ID = "signoff_thread_id"
_BREAKPOINTS = ("interrupt_before", "interrupt_after")


class RunFailed(SignoffError):
    """A node raised on the server."""


class ServerEngine:
    def __init__(self, catalog: ServerCatalog, database: Database, config: ConfigInForce) -> None:
        self._link, self._mirror = catalog.link, Mirror(database)
        self.store, self.config = ServerStore(self._link), config

    @property
    def trouble(self) -> str | None:
        return self._link.trouble

    def fetch(self, thread_id: str) -> Json | None:
        with suppress(NotFound), self._link.ask() as client:
            return dict(client.threads.get(_id(thread_id)))
        return None

    def read_fetched(self, origin: Origin, thread: Json | None) -> Reading:
        """Also keeps what it read, as what was last known."""
        now = Reading(mark=marks.NO_CHECKPOINTS)
        if thread is not None:
            try:
                with self._link.ask() as client:
                    state = client.threads.get_state(_id(origin.id), subgraphs=True)
                now = reading.read(
                    origin, humanize(origin.graph), thread, state, self._error(thread)
                )
            except Broken:
                cause = self._error(thread) or "The server cannot read this thread's state."
                now = Reading(mark=f"/{reading.version_of(thread)}", damage=cause)
        if now.stops and self._was_cancelled(origin):
            now.stops, now.breakpoint = [], None
        version = reading.version_of(thread) if thread else None
        self._mirror.keep(origin.id, version, now.mark, now.values)
        return now

    def read(self, origin: Origin) -> Reading:
        return self.read_fetched(origin, self.fetch(origin.id))

    def take_up(self, jobs: Sequence[Job]) -> tuple[Sequence[Job], Reading]:
        """After a crash or a lost response, finds the job's run instead of sending it again."""
        self.config.refresh()
        job = jobs[0]
        origin = job.thread.origin
        # The runs first: one that arrives after this look then shows as a busy or changed thread.
        sent = job.attempt > 1 and any(
            run["metadata"].get("signoff_job") == job.token for run in self._runs(origin)
        )
        thread = self.fetch(origin.id)
        if thread and thread["status"] == "busy":
            raise Unavailable("This thread is busy with a run.")
        if sent and thread and (error := self._error(thread)):
            raise RunFailed(error)
        now = self.read_fetched(origin, thread)
        stored = replace(job.thread, indexed=job.thread.indexed and now.mark == job.thread.mark)
        attempt = job.attempt if sent else 1
        return [replace(each, thread=stored, attempt=attempt) for each in jobs], now

    def read_outcome(self, origin: Origin, *, ran: bool) -> Reading:
        return self.read(origin)

    def values(self, origin: Origin, mark: str) -> Any:
        return self._mirror.values(origin.id)

    def start(self, job: Job) -> None:
        origin = job.thread.origin
        with self._link.ask() as client:
            client.threads.create(
                thread_id=_id(origin.id),
                graph_id=origin.graph,
                metadata={OWN_ID: origin.id},
                if_exists="do_nothing",
            )
        self._run(job, input=load_loosely(("msgpack", job.input or b"")))

    def resume(self, lead: Job, jobs: Sequence[Job], now: Reading, delivery: Delivery) -> None:
        answers = {job.decision.item.interrupt_id: job.resume for job in jobs if job.decision}
        self._run(lead, command={"resume": answers}, strict_resume=True)

    def go_on(self, jobs: Sequence[Job], now: Reading, delivery: Delivery) -> None:
        before_remote_run(now.current)
        self._run(jobs[0])

    def edit(self, job: Job, now: Reading, stop: Stop) -> None:
        raise InvalidAnswer(reading.NO_EDITS)

    def repeat_step(self, origin: Origin, failure: Failure) -> None:
        place = {"checkpoint_ns": failure.checkpoint["configurable"].get("checkpoint_ns", "")}
        with self._link.ask() as client:
            client.threads.update_state(_id(origin.id), None, as_node="__copy__", checkpoint=place)

    def forget_errors(self, origin: Origin, now: Reading) -> None:
        """A server has no way to, so its reading counts only the last run's error."""

    def close(self, job: Job) -> None:
        origin = job.thread.origin
        # A parallel task that had finished leaves a successor, which takes a second round.
        for _ in range(2):
            if (now := self.read(origin)).checkpoint_id and not now.finished:
                with suppress(Broken), self._link.ask() as client:  # Then it is ended here only.
                    client.threads.update_state(_id(origin.id), None, as_node="__end__")

    def cancel(self, origin: Origin, token: str) -> None:
        for run in self._runs(origin):
            is_live = run["status"] in ("pending", "running")
            if is_live and run["metadata"].get("signoff_job") == token:
                with suppress(NotFound), self._link.ask() as client:  # It has just ended.
                    client.runs.cancel(_id(origin.id), run["run_id"])

    def erase(self, thread_id: str) -> None:
        with suppress(NotFound), self._link.ask() as client:
            client.threads.delete(_id(thread_id))

    def has_run(self, origin: Origin, decision_id: str) -> bool:
        return any(
            run["metadata"].get("decision_id") == decision_id and run["kwargs"].get("command")
            for run in self._runs(origin)
        )

    def nodes_run(self, origin: Origin, decision_id: str) -> list[str]:
        try:
            steps = reversed(self._history(origin, 1000))
        except SignoffError:
            return []
        return [
            task["name"]
            for before, after in pairwise(steps)
            if after["metadata"].get("decision_id") == decision_id
            for task in before["tasks"]
        ]

    def checkpoints(self, origin: Origin, limit: int) -> list[Checkpoint]:
        return [
            Checkpoint(
                id=step["checkpoint"]["checkpoint_id"],
                step=step["metadata"].get("step", 0),
                at=datetime.fromisoformat(step["created_at"]),
                next=step["next"],
                values=step["values"],
            )
            for step in self._history(origin, limit)
        ]

    def release_loop(self) -> None:
        """Nothing runs here."""

    def _run(self, job: Job, **what: Any) -> None:
        origin = job.thread.origin
        # A server forgets these between runs, and would use its defaults without a word.
        assistant, context = origin.graph, origin.context
        with self._link.ask() as client:
            for last in client.runs.list(_id(origin.id), limit=1):
                assistant, context = last["assistant_id"], last["kwargs"].get("context") or context
                what |= {stop: last["kwargs"].get(stop) for stop in _BREAKPOINTS}
        if origin.configurable:  # A server takes only one of the two, and fills in the other.
            what["config"] = {"configurable": origin.configurable | origin.context}
        elif context:
            what["context"] = context
        metadata = {"signoff_job": job.token}
        metadata |= {"decision_id": job.decision.id} if job.decision else {}
        before_remote_run()
        with self._link.ask(patiently=True) as client:
            result = client.runs.wait(
                _id(origin.id),
                assistant,
                metadata=metadata,
                durability="sync",
                multitask_strategy="reject",  # The default queues the answer for whatever is next.
                on_disconnect="continue",
                raise_error=False,
                **what,
            )
        if isinstance(result, dict) and "__error__" in result:
            raise RunFailed(self._error({"status": "error", "error": result["__error__"]}))

    def _was_cancelled(self, origin: Origin) -> bool:
        """A stopped run looks like one at a breakpoint. If its graph has any, it may be."""
        with self._link.ask() as client:
            for last in client.runs.list(_id(origin.id), limit=1):
                is_stopped = last["status"] == "interrupted" and "signoff_job" in last["metadata"]
                if is_stopped and not any(last["kwargs"].get(stop) for stop in _BREAKPOINTS):
                    nodes = client.assistants.get_graph(last["assistant_id"], xray=True)["nodes"]
                    return not any("__interrupt" in (node.get("metadata") or {}) for node in nodes)
        return False

    def _runs(self, origin: Origin) -> list[Json]:
        with suppress(NotFound), self._link.ask() as client:
            return list(self._link.pages(client.runs.list, thread_id=_id(origin.id)))
        return []

    def _history(self, origin: Origin, limit: int) -> list[Json]:
        with suppress(NotFound), self._link.ask() as client:
            return list(client.threads.get_history(_id(origin.id), limit=limit))
        return []

    def _error(self, thread: Json) -> str | None:
        if thread["status"] != "error":
            return None
        said = thread.get("error")
        parts = [said.get("error"), said.get("message")] if isinstance(said, dict) else [said]
        return self._link.without_key(": ".join(map(str, filter(None, parts)))) or "Its run failed."


def _id(thread_id: str) -> str:
    """A server takes only UUIDs, so any other id is given one of its own."""
    with suppress(ValueError):
        if str(UUID(thread_id)) == thread_id:
            return thread_id
    return str(uuid5(NAMESPACE_URL, f"signoff:{thread_id}"))
