"""Line 3: where routers lead, and whether the wiring has a way out."""

from bisect import bisect
from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin, get_type_hints

from langgraph.constants import END, START
from langgraph.errors import GraphRecursionError
from langgraph.types import Send

from signoff.check.node_run import Run, levels
from signoff.check.report import Finding, fault
from signoff.check.walk import Walk
from signoff.engines.local.invoking import NO_LIMITS

_MAP_IT = "Add it to the edge's destinations, or return one that is there."


def destinations(walk: Walk) -> Finding:
    faults = [found for run in walk.runs for found in _taken(run, walk)]
    # A run that ended has shown a way out, such as a router that returns no destination at all.
    escaped = set() if walk.stop else {run.name for run in walk.runs}
    for prefix, level in levels(walk.graph):
        if builder := getattr(level, "builder", None):
            faults += _promised(builder, prefix)
            loop = [prefix + node for node in _endless(builder)]
            if loop and escaped.isdisjoint(loop):
                said = f"There is no way to the end from {', '.join(loop)}."
                faults.append(fault(loop[0], said, "Give the loop a router that can return END."))
    if (walk.error or "").startswith(GraphRecursionError.__name__) and walk.runs:
        last = walk.runs[-1].name
        said = f"The run reached its recursion limit at {last}."
        faults.append(fault(last, said, "Let the loop end, or raise recursion_limit."))
    elif node := _out_of_steps(walk):
        said = f"The run reached its step_limit of {walk.config.step_limit:,} at {node}."
        faults.append(fault(node, said, "Let the loop end, or raise step_limit in signoff.toml."))
    return walk.verdict(faults, "The wiring has a way to the end, and each route taken exists.")


def _out_of_steps(walk: Walk) -> str | None:
    """Counted here as LangGraph does, since its own count begins anew at each forced failure."""
    if (walk.graph.config or {}).get("recursion_limit") not in NO_LIMITS:
        return None
    first: dict[str, dict[int, int]] = {}
    for run in walk.runs:
        if run.level is None or (run.level.config or {}).get("recursion_limit") not in NO_LIMITS:
            continue
        by_job = first.setdefault(run.namespace, {})
        # A new run spends step -1 on its input.
        start = by_job.setdefault(bisect(walk.jobs, run.leg), run.step if by_job else -1)
        if run.end == "finished" and run.step > start + walk.config.step_limit:
            return run.name
    return None


def _taken(run: Run, walk: Walk) -> Iterator[Finding]:
    builder = getattr(run.level, "builder", None)
    targets = [target for command in run.commands for target in _each(command.goto)]
    targets += [run.output] if isinstance(run.output, Send) else []
    for name, result in run.routed:
        branches = builder.branches.get(run.node, {}).values() if builder else ()
        branch = next((each for each in branches if each.path.get_name() == name), None)
        for target in _each(result):
            if isinstance(target, Send) or (branch and not branch.ends):
                targets.append(target)
            elif isinstance(run.error, KeyError) and run.error.args == (target,):
                said = f"The router after {run.name} returned {target!r}, which is not mapped."
                yield fault(run.name, said, _MAP_IT)
    for target in targets:
        node = target.node if isinstance(target, Send) else target
        # A subgraph that cannot be seen has shown its nodes by running them.
        ran = [other.node for other in walk.runs if other.namespace == run.namespace]
        known = [END, *ran, *(builder.nodes if builder else ())]
        if node not in known and (builder or not walk.stop):
            said = f"{run.name} leads to {node!r}, which is not a node."
            yield fault(run.name, said, "Name a node of the graph, or END.")


def _promised(builder: Any, prefix: str) -> Iterator[Finding]:
    """What a router's `Literal` allows and no map of its has. Nodes may share a router."""
    routers = [(n, b) for n, each in builder.branches.items() for b in each.values() if b.ends]
    for node, branch in routers:
        function = _function(branch)
        mapped = [key for _, b in routers if _function(b) is function for key in b.ends]
        try:
            returns = get_type_hints(function).get("return")
        except (NameError, TypeError):
            continue
        for value in get_args(returns) if get_origin(returns) is Literal else ():
            if value not in mapped:
                said = f"The router after {prefix}{node} may return {value!r}, which is not mapped."
                yield fault(prefix + node, said, _MAP_IT)


def _endless(builder: Any) -> list[str]:
    """The nodes of loops that a run can enter and never leave."""
    # Each of a node's forks is taken, and each goes to one of its destinations.
    forks: dict[str, list[set[str]]] = {node: [] for node in (START, *builder.nodes)}
    for start, end in builder.edges:
        forks[start].append({end})
    for node, branches in builder.branches.items():
        forks[node] += [set(b.ends.values()) if b.ends else {END} for b in branches.values()]
    for node, spec in builder.nodes.items():
        forks[node] += [set(spec.ends)] if spec.ends else []
    for starts, end in builder.waiting_edges:
        for start in starts:  # It may never fire.
            forks[start].append({end, END})

    trapped = set(forks)
    while free := {n for n in trapped if all(fork - trapped for fork in forks[n])}:
        trapped -= free

    def after(node: str) -> set[str]:
        found: set[str] = set()
        edge = {node}
        while edge := {to for n in edge for fork in forks.get(n, ()) for to in fork} - found:
            found |= edge
        return found

    unmapped = any(not b.ends for each in builder.branches.values() for b in each.values())
    entered = trapped if unmapped else trapped & after(START)
    return [node for node in builder.nodes if node in entered and node in after(node)]


def _function(branch: Any) -> Any:
    return getattr(branch.path, "func", None) or getattr(branch.path, "afunc", None)


def _each(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]
