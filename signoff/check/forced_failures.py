"""Makes each node fail once, before its own code, and only where recovery repeats nothing."""

import time
from dataclasses import dataclass

from langgraph.constants import START
from langgraph.pregel import Pregel

from signoff.check.node_run import Run
from signoff.check.report import Finding, fault, stopped_at
from signoff.check.trace import Stopped, Trace
from signoff.langgraph_support.versions import has_timeout, takes_part_in_error_handling

# Nothing says how many nodes a step has, so they are taken to have begun after this much quiet.
QUIET_SECONDS = 0.08
SIBLING_SECONDS = 60.0
UNTRACKED = "Keep it in a channel that is stored, or pass it in the runtime context."


@dataclass
class Failure:
    run: Run
    siblings: list[Run]
    """Those of its step that had finished."""
    recovered: bool = False


class Failing:
    def __init__(self) -> None:
        self.failures: list[Failure] = []
        self.faults: list[Finding] = []
        self._tried: set[tuple[str, bool]] = set()
        self._is_waiting = False

    def has_failed(self, leg: int) -> bool:
        return bool(self.failures) and self.failures[-1].run.leg == leg

    def before_node(self, trace: Trace, run: Run) -> None:
        """Called with the trace's lock held."""
        if self.has_failed(run.leg):  # A latecomer, which an event loop would abandon half done.
            raise Stopped("A failure forced by the check.")
        if self.failures and self.failures[-1].run.leg == run.leg - 1:
            self._watch_recovery(trace, run, self.failures[-1])
        # Once by itself, and once more if it turns up beside another node.
        chance = run.name, bool(_siblings(trace, run))
        if self._is_waiting or chance in self._tried or not _can_fail(trace, run):
            return
        self._tried.add(chance)
        if self._outlast_others(trace, run):
            siblings = _siblings(trace, run)
            self._tried.add((run.name, bool(siblings)))
            self.failures.append(Failure(run, siblings))
            raise Stopped("A failure forced by the check.")

    def _outlast_others(self, trace: Trace, run: Run) -> bool:
        """Waits for all else to finish. Recovery would run again whatever paused or was cut off."""
        self._is_waiting, deadline = True, time.monotonic() + SIBLING_SECONDS
        try:
            while time.monotonic() < deadline:
                if trace.changed.wait(QUIET_SECONDS):
                    continue
                others = set(trace.runs) - {run, *run.ancestors}
                ends = {other.end for other in others if other.leg == run.leg}
                if None not in ends:
                    return ends <= {"finished"}
            return False
        finally:
            self._is_waiting = False

    def _watch_recovery(self, trace: Trace, run: Run, failure: Failure) -> None:
        found = None
        if run.task == failure.run.task and not failure.recovered:
            failure.recovered = True
            if lost := run.lost_since(failure.run):
                said = f"After a failure, {run.name} no longer got {', '.join(map(repr, lost))}."
                found = fault(run.name, said, UNTRACKED)
        elif any(other.task == run.task and other.end == "finished" for other in trace.runs):
            said = f"{run.name} had finished, and began again after {failure.run.name} failed."
            found = fault(run.name, said, "Let it return a value that a checkpoint can hold.")
        if found:
            self.faults.append(found)
            trace.halt = stopped_at(7, run.name)
            raise Stopped("The check went no further.")


def _siblings(trace: Trace, run: Run) -> list[Run]:
    step = run.parent, run.step, run.leg
    return [o for o in trace.runs if o is not run and (o.parent, o.step, o.leg) == step]


def _can_fail(trace: Trace, run: Run) -> bool:
    """Not if that would run a function around it again, or set off an error handler."""
    if run.node == START or any(other.task == run.task for other in trace.runs if other is not run):
        return False
    for each in (run, *run.ancestors):
        if each.level is None or (each.parent and each.level.checkpointer is False):
            return False
        node = each.level.nodes[each.node]
        if takes_part_in_error_handling(node) or has_timeout(node):
            return False
        if each is not run and not isinstance(node.bound, Pregel):
            return False
    return True
