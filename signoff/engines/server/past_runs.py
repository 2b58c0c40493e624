"""The runs behind a thread's checkpoint, which tell what a server's state leaves out."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

from signoff.engines.server.remote_thread import Json, RemoteThread
from signoff.langgraph_support.langgraph_private import is_interrupt_id

# In the metadata of Signoff's own runs.
JOB, CHECK = "signoff_job", "signoff_check"
"""The job's token. A check only has the waiting nodes ask again, so it counts as no attempt."""
NOTES = "signoff_notes"
"""What must be known of the run when its thread is next read."""


@dataclass(frozen=True)
class PastRuns:
    metadata: Json = field(default_factory=dict)
    """That of the root checkpoint, or of the one that it was copied or updated from."""
    runs: list[Json] = field(default_factory=list)
    """Newest first, back to the one that wrote that checkpoint."""
    later: list[Json] = field(default_factory=list)
    """Those that began on the root checkpoint."""
    asking_run: Json | None = None
    """The one whose settings the waiting nodes last ran with, unless the server has lost it."""
    is_whole: bool = True
    """If not, runs that are lost may have sent answers."""

    @property
    def last(self) -> Json:
        return self.runs[0] if self.runs else {}

    @cached_property
    def answered(self) -> set[str]:
        """The interrupts that were sent an answer."""
        return _answered(self.later)

    @cached_property
    def taken(self) -> set[str]:
        """Those of them whose run succeeded."""
        return _answered([run for run in self.later if run["status"] == "success"])

    @cached_property
    def has_bare_answer(self) -> bool:
        """Whether one without an id lies on the checkpoint, for any question to take."""
        return any(sent is not None and not _is_by_id(sent) for sent in map(resume_of, self.later))

    @property
    def may_have_bare_answer(self) -> bool:
        return self.has_bare_answer or not self.is_whole

    def may_have_answered(self, task_id: str, *, after: str | None) -> bool:
        """Whether a run newer than `after` did. Only Signoff's say which tasks they answer."""
        for run in self.later:
            if run["run_id"] == after:
                return False
            if resume_of(run) is not None and task_id in notes_of(run).get("answers", [task_id]):
                return True
        return not self.is_whole and after != self.metadata.get("run_id")


def read(remote: RemoteThread, state: Json) -> PastRuns:
    written = _written_by_a_run(remote, state)
    writer_id, runs = written["metadata"].get("run_id"), []
    for run in remote.runs():
        runs.append(run)
        if run["run_id"] == writer_id:
            break
    writer = runs[-1] if runs and runs[-1]["run_id"] == writer_id else None
    # By order where possible, since a run that had to queue is older than its checkpoint.
    later = runs[:-1] if writer and written is state else [r for r in runs if is_after(r, state)]
    # One that was cancelled, or failed outside of any node, may never have begun.
    has_raised = any(task["error"] for task in state["tasks"])
    began = (run for run in later if run["status"] == "success" or has_raised)
    return PastRuns(written["metadata"], runs, later, next(began, writer), writer is not None)


def notes_of(run: Json) -> Json:
    return dict(run.get("metadata", {}).get(NOTES) or {})


def resume_of(run: Json) -> Any:
    return (run["kwargs"].get("command") or {}).get("resume")


def is_after(one: Json, other: Json) -> bool:
    """Of runs or checkpoints."""
    return datetime.fromisoformat(one["created_at"]) > datetime.fromisoformat(other["created_at"])


def is_edited(step: Json) -> bool:
    """Whether a client copied or updated a checkpoint to make this one, without a run."""
    return step["metadata"].get("source") in ("fork", "update") and "run_id" not in step["metadata"]


def _written_by_a_run(remote: RemoteThread, step: Json) -> Json:
    while is_edited(step) and (source := _made_from(remote, step)):
        step = source
    return step


def _made_from(remote: RemoteThread, step: Json) -> Json | None:
    parent = parent_of(step)
    if step["metadata"]["source"] == "update":
        return remote.state_at(checkpoint_id=parent) if parent else None
    # A copy has its original's parent, which an earlier turn may have written.
    alike = remote.history(100, step=step["metadata"]["step"] - 1)
    return next((s for s in alike if parent_of(s) == parent and is_after(step, s)), None)


def parent_of(step: Json) -> str | None:
    return (step.get("parent_checkpoint") or {}).get("checkpoint_id")


def _answered(runs: list[Json]) -> set[str]:
    return {id for sent in map(resume_of, runs) if _is_by_id(sent) for id in sent}


def _is_by_id(resume: Any) -> bool:
    return isinstance(resume, dict) and all(map(is_interrupt_id, resume))
