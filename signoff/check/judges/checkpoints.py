"""Line 8: what enters a checkpoint."""

from collections.abc import Iterator
from typing import Any

from langgraph.constants import END, START

from signoff.check.node_run import Run, snapshot
from signoff.check.report import Finding, fault
from signoff.check.walk import Walk
from signoff.domain.secrets import Secrets
from signoff.domain.words import counted
from signoff.errors import describe
from signoff.langgraph_support import langgraph_private as channels

_PLAIN = "Store plain values, or name the type in the state's schema."
_PLACES = {
    START: "the input",
    channels.SENDS: "a Send",
    channels.RETURN: "its result",
    END: "its result",
    channels.PREVIOUS: "its result",
    channels.ASKED: "its question",
    channels.ANSWERED: "its answer",
    channels.ERROR: "its error",
}
# The words of the errors that storing and strict loading raise.
_UNSTORABLE = ("msgpack serializable", "SIGNOFF_ALLOW_TYPES")


def contents(walk: Walk) -> Finding:
    faults = [*_round_trips(walk)]
    if not faults and any(words in (walk.error or "") for words in _UNSTORABLE):
        node = walk.runs[-1].name if walk.runs else None
        faults.append(fault(node, f"A checkpoint cannot be kept: {walk.error}", _PLAIN))
    checkpoints = counted(len(walk.checkpoints), "checkpoint")
    held = f"{checkpoints} held nothing unreadable or secret-looking."
    return walk.verdict([*faults, *_secrets(walk)], held)


def _round_trips(walk: Walk) -> Iterator[Finding]:
    stored = {
        (task_id, channel)
        for saved in walk.checkpoints
        for task_id, channel, _ in saved.pending_writes or ()
        if channel not in (channels.ASKED, channels.ANSWERED, channels.ERROR)
    }
    tasks, seen = {task_id for task_id, _ in stored}, set()
    for run in walk.runs:
        written = {channels.RETURN: run.output} if run.is_function else run.update
        for key, value in written.items():
            # A task whose writes could not be stored has none, so its graph must say what is kept.
            unstored = _task_id(run) not in tasks and walk.error and not run.is_untracked(key)
            is_declared = run.is_function or (run.level is not None and key in run.level.channels)
            if key in seen or not ((_task_id(run), key) in stored or (unstored and is_declared)):
                continue
            if trouble := _trouble(walk, value):
                seen.add(key)
                said = f"What {run.name} writes to {_PLACES.get(key, repr(key))} {trouble}"
                yield fault(run.name, said, _PLAIN)


def _trouble(walk: Walk, value: Any) -> str | None:
    try:
        back = walk.serde.loads_typed(walk.serde.dumps_typed(value))
    except Exception as error:
        return f"cannot be stored and read back ({describe(error).rstrip('.')})."
    return None if snapshot(back) == snapshot(value) else "comes back changed."


def _secrets(walk: Walk) -> Iterator[Finding]:
    """Each secret is told once, where it first came in."""
    secrets, seen = Secrets(), set()
    nodes = {_task_id(run): run.name for run in walk.runs}
    fix = "Read it from the environment where it is used, and keep it out of the state."
    for saved in walk.checkpoints:
        written = [(nodes.get(task), key, value) for task, key, value in saved.pending_writes or ()]
        kept = [(None, key, value) for key, value in saved.checkpoint["channel_values"].items()]
        for node, key, value in [*kept, (None, "metadata", saved.metadata), *written]:
            for path, secret in secrets.find(value, "" if key in _PLACES else key):
                if secret not in seen:
                    seen.add(secret)
                    place = ", at ".join(filter(None, [_PLACES.get(key), path]))
                    who = f"{node} puts" if node else "There is"
                    yield fault(node, f"{who} a secret-looking value in {place}.", fix)


def _task_id(run: Run) -> str:
    return run.task.rpartition(":")[2]
