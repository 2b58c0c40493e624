"""Whether a node that waits for several others may have counted some of them already.

A server shows no such count, and draws an edge from several nodes as several edges. So the drawing
and the history must tell.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from itertools import pairwise

from langgraph.constants import END, START

from signoff.engines.server.remote_thread import Json


def may_have_begun(
    nodes: set[str], edges: list[Json], line: Sequence[Json], was_ever_resumed: Callable[[], bool]
) -> bool:
    """`line` is a thread's checkpoints, oldest first. No `nodes` means that nothing is drawn."""
    sources = defaultdict(set)
    for edge in edges:
        if not edge.get("conditional") and edge["source"] != START and edge["target"] != END:
            sources[edge["target"]].add(edge["source"])
    joins = {target: each for target, each in sources.items() if len(each) > 1}
    # Nothing is drawn behind a router that does not declare where it leads.
    undrawn = nodes - {edge["target"] for edge in edges}
    if nodes and not (undrawn or joins):
        return False
    steps = [*pairwise(line)]
    # Not every step was saved, or kept.
    is_cut = any(first["metadata"].get("step") != -1 for first in line[:1])
    has_gaps = is_cut or any(_is_gap(*pair) for pair in steps)
    if (has_gaps or undrawn or not nodes) and any(_was_ended(*pair) for pair in steps):
        return True
    if _may_still_count(joins, steps):
        return True
    answers = [at for at, pair in enumerate(steps) if _was_resumed(*pair)]
    if not (answers or (is_cut and was_ever_resumed())):
        return False  # Whatever was counted, it was nobody's approval.
    if not nodes or (has_gaps and any(_can_be_join(*each, edges) for each in joins.items())):
        return True
    last = max(answers, default=0)
    return any(_may_wait_undrawn(target, nodes, steps, last) for target in undrawn)


def _can_be_join(target: str, sources: set[str], edges: list[Json]) -> bool:
    """Not if one leads into a loop and the other back to its start, as in an agent."""
    before, found = set[str](), {START}
    while found:
        before |= found
        found = {edge["target"] for edge in edges if edge["source"] in found} - before - {target}
    return len(sources & before) > 1 or len(sources - before) > 1


def _may_wait_undrawn(
    target: str, nodes: Collection[str], steps: list[tuple[Json, Json]], answered: int
) -> bool:
    """Whether it has not run since that step's answer, and another node is still to come."""
    finished: set[str] = set()
    for at, (step, following) in enumerate(steps):
        if at <= answered and step["metadata"].get("source") == "input":
            finished = set()
        finished |= _finished(step, following)
        if target in finished and at >= answered:
            return False
        if target in finished or _is_gap(step, following):  # In a gap, it may have run unseen.
            finished = set()
    return len(nodes) > 2 and not finished >= {*nodes} - {target}


def _may_still_count(joins: dict[str, set[str]], steps: list[tuple[Json, Json]]) -> bool:
    """Whether a source has finished, and is not known to have led to its target since."""
    counted: dict[str, set[str]] = {target: set() for target in joins}
    unlisted: set[str] = set()  # `langgraph dev` lists no task that a join has made due.
    for step, following in steps:
        if _is_gap(step, following):  # Any target may have run unseen.
            counted, unlisted = {target: set() for target in joins}, set()
            continue
        finished, unlisted, ahead = _finished(step, following) | unlisted, set(), due(following)
        for target, sources in joins.items():
            if len(sources) > 2 and finished & counted[target]:
                return True  # Some of them may be a join of their own, which has begun again.
            counted[target] |= finished & sources
            if counted[target] == sources:
                counted[target] = set()
                unlisted |= {target} - ahead
            elif target in ahead and len(finished) == 1:  # Nothing else can have made it due.
                counted[target] -= finished
    return any(counted.values())


def due(step: Json) -> set[str]:
    return {task["name"] for task in step["tasks"]}


def _finished(step: Json, following: Json) -> set[str]:
    """Ending a turn keeps what the finished tasks of its last step wrote."""
    if following["metadata"].get("source") == "loop":
        return due(step)
    return {task["name"] for task in step["tasks"] if task["result"] is not None}


def _was_ended(step: Json, following: Json) -> bool:
    is_dropped = following["metadata"].get("source") == "update" and not following["tasks"]
    return is_dropped and bool(step["tasks"])


def _was_resumed(step: Json, following: Json) -> bool:
    """After a question or a breakpoint, or else a failure."""
    before, after = step["metadata"], following["metadata"]
    is_another_run = after.get("source") == "loop" and after.get("run_id") != before.get("run_id")
    return is_another_run and bool(step["tasks"] or not _is_gap(step, following))


def _is_gap(step: Json, following: Json) -> bool:
    ahead = following["metadata"].get("step", 0) - step["metadata"].get("step", 0)
    return bool(ahead > 1 and following["metadata"].get("source") != "fork")
