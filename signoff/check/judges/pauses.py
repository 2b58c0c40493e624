"""Lines 4 to 7: a node that paused or failed, beside the same node when it ran again."""

from collections.abc import Iterator
from dataclasses import replace

from signoff.check.changes import Change, volatile_for
from signoff.check.forced_failures import UNTRACKED
from signoff.check.node_run import Call, Run
from signoff.check.report import Finding, failed, fault
from signoff.check.walk import Walk
from signoff.config import toml_writer
from signoff.domain.words import counted, one_line

_NO_QUESTION = "No node asked with this input, so none ran again."
_UNSEEN = "Effects of other kinds, such as an HTTP request or a written file, cannot be seen."
_COMPUTE = "compute the value in one node, and ask in the next."
_VOLATILE = (
    "Declare {} volatile in signoff.toml only if it does not matter to the decision: the answer "
    "then counts for a value that nobody saw, in every question of the graph. Otherwise "
)


def same_question(walk: Walk) -> Finding:
    """The desk's own comparison has judged, so this is what a reviewer would meet."""
    faults = [*map(_fault, walk.changes)]
    for node in walk.unasked:
        said = f"{node} did not ask when it ran again, so its thread would fail."
        faults.append(fault(node, said, "Decide in one node whether to ask, and ask in the next."))
    if allowed := volatile_for(walk.changes, ()):
        declared = volatile_for(walk.changes, walk.config.volatile)
        fix = _VOLATILE.format(_named(allowed)) + _COMPUTE
        return replace(failed(faults), fix=fix, toml=[f"volatile = {toml_writer.value(declared)}"])
    compared = sum(bool(before.questions and run.questions) for before, run in _resumed(walk))
    resumed = {before for before, _ in _resumed(walk)}
    left = [
        run for run in walk.runs if run.end == "paused" and run.questions and run not in resumed
    ]
    if left and not (faults or walk.stop):
        said = f"{left[0].name} asked, and the run ended before it ran again."
        return Finding("HOLD", said, left[0].name, "Answer so that the run goes on.")
    held = f"Nodes asked the same on {counted(compared, 'rerun')}"
    held += ", apart from what is volatile." if walk.config.volatile else "."
    return walk.verdict(faults, held if compared else "" if walk.stop else _NO_QUESTION)


def repeated_calls(walk: Walk) -> Finding:
    resumed = _resumed(walk)
    repeats = {call: maker for pair in resumed for call, maker in _repeats(walk, *pair)}
    faults = []
    for name in dict.fromkeys(run.name for run in repeats.values()):
        calls = {f"the {c.kind} {c.name}": 0 for c, run in repeats.items() if run.name == name}
        said = f"On resume, {name} called again: {', '.join(calls)}."
        fix = "Move the call to a node of its own, or into a @task, whose result is kept."
        faults.append(fault(name, said, fix))
    if not resumed:
        return walk.verdict(faults, "" if walk.stop else _NO_QUESTION)
    found = walk.verdict(faults, f"No call was repeated in {counted(len(resumed), 'rerun')}.")
    return replace(found, detail=f"{found.detail} {_UNSEEN}")


def restart(walk: Walk) -> Finding:
    faults = [walk.lost_pause] if walk.lost_pause else []
    for run in walk.runs:
        if run.end == "finished" and run.questions and not run.earlier:
            said = f"{run.name} called interrupt(), and went on without a pause."
            faults.append(fault(run.name, said, "Keep interrupt() out of `try: except Exception`."))
    for before, run in _resumed(walk):
        if lost := run.lost_since(before):
            said = f"After a restart, {run.name} no longer got {', '.join(map(repr, lost))}."
            faults.append(fault(run.name, said, UNTRACKED))
    held = f"A new connection found {counted(walk.restarts, 'pause')} unchanged."
    idle = "" if walk.stop else "It did not pause with this input."
    return walk.verdict(faults, held if walk.restarts else idle)


def recovery(walk: Walk) -> Finding:
    """What came of the failures that the check forced."""
    failures = walk.failing.failures
    recovered = [failure for failure in failures if failure.recovered]
    siblings = sum(len(failure.siblings) for failure in recovered)
    held = f"It recovered from {counted(len(recovered), 'forced failure')} with its state"
    held += f", and kept the work of {counted(siblings, 'sibling')}." if siblings else "."
    if walk.failing.faults or walk.stop:
        return walk.verdict(walk.failing.faults, held if recovered else "")
    if not failures:
        said = "No node could be made to fail without running other code again or a handler."
        return Finding("HOLD", said)
    if lost := next((failure.run.name for failure in failures if not failure.recovered), None):
        return Finding("HOLD", f"{lost} did not take up its task again after its failure.", lost)
    return Finding("PASS", held)


def _resumed(walk: Walk) -> list[tuple[Run, Run]]:
    return [(run.earlier, run) for run in walk.runs if run.earlier and run.began]


def _repeats(walk: Walk, before: Run, run: Run) -> Iterator[tuple[Call, Run]]:
    """The calls of a rerun that had finished before the pause, each with the node that made it."""
    old, new = (
        [r for r in walk.runs if r is each or each in r.ancestors] for each in (before, run)
    )
    # Until it is back at the question, a node is only doing again what it did.
    asked = [q.tick for r in new if r.earlier for q in r.questions[: len(r.earlier.questions)]]
    back_at = max(asked, default=-1)
    done = [(call, r) for r in old for call in r.calls if call.finished]
    for each in new:
        for call in each.calls:
            for first, maker in done:
                signs = [first.input == call.input, call.tick < back_at]
                is_repeat = any(signs) if each is run else all(signs)
                if is_repeat and (first.name, maker.name) == (call.name, each.name):
                    done.remove((first, maker))
                    yield call, each
                    break


def _fault(change: Change) -> Finding:
    said = f"{change.node} asked something else when it ran again"
    at, fix = f"(at {_named(change.fields)})", _COMPUTE.capitalize()
    match change.kind:
        case "fields":
            said += f" {at}, so a reviewer would be asked twice."
        case "fixed":
            said += f" {at}, which no setting can allow."
        case "whole":
            said += ", so a reviewer would be asked twice."
            fix += " If it does not matter to the decision, give it a field of its own."
        case "tools":
            said += (
                f" {at}, and its tools run side by side, so `volatile` could swap their answers."
            )
            fix = f"Give each tool call a task of its own, with Send, and {_COMPUTE}"
    return fault(change.node, said, fix)


def _named(fields: list[str]) -> str:
    more = f" and {len(fields) - 5} more" if len(fields) > 5 else ""
    return ", ".join(one_line(name, 50) for name in fields[:5]) + more
