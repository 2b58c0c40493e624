"""Lines 1 and 2: what nodes write to the state."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, get_args, get_origin

from langchain_core.messages import BaseMessage
from langgraph.channels import LastValue
from langgraph.constants import START

from signoff.check.node_run import Run, levels
from signoff.check.report import Finding, fault
from signoff.check.walk import Walk
from signoff.domain.words import counted
from signoff.langgraph_support.langgraph_private import PREVIOUS, ROOT, is_internal

_CLASH = re.compile(r"At key '([^']{1,200})': .{0,40}?[Cc]an receive only one value per step")
# LangGraph's own agent replaces this list on purpose.
_REPLACED = {"llm_input_messages"}


def declared_keys(walk: Walk) -> Finding:
    # For a subgraph that cannot be seen, its checkpoints tell which keys it keeps.
    kept: dict[str, set[str]] = defaultdict(set)
    for saved in walk.checkpoints:
        names = kept[saved.config["configurable"]["checkpoint_ns"]]
        names.update(saved.checkpoint["channel_versions"])
        names.update(channel for _, channel, _ in saved.pending_writes or ())
    faults, unseen = [], None
    for run in _writers(walk):
        builder = getattr(run.level, "builder", None)
        declared = {*builder.channels, *builder.managed} if builder else set()
        declared |= kept.get(run.namespace, set())
        if declared & {ROOT, PREVIOUS}:  # A graph with no keys takes any value.
            continue
        if not declared:
            unseen = run.name
        # A subgraph's private keys are meant to be dropped.
        elif dropped := [key for key in run.update if key not in declared | run.inner_keys]:
            said = f"{run.name} writes {', '.join(map(repr, dropped))}, which LangGraph drops."
            faults.append(fault(run.name, said, "Declare the key in the state, or respell it."))
    if unseen and not faults:
        said = f"{unseen} is in a subgraph that keeps no checkpoints and cannot be seen."
        return Finding("HOLD", said, unseen, "Check that subgraph by itself.")
    return walk.verdict(faults, _coverage(walk))


def reducers(walk: Walk) -> Finding:
    faults, plain = [], 0
    for prefix, level in levels(walk.graph):
        for key, channel in getattr(getattr(level, "builder", None), "channels", {}).items():
            plain += isinstance(channel, LastValue)
            if isinstance(channel, LastValue) and _holds_messages(key, channel.ValueType):
                writers = (r.name for r in _writers(walk) if r.level is level and key in r.update)
                said = f"{key!r} has no reducer, so each write replaces the whole conversation."
                fix = f"Declare it as {key}: Annotated[list, add_messages]."
                faults.append(fault(next(writers, prefix.rstrip("/") or None), said, fix))
    if clash := _CLASH.search(walk.error or ""):
        writers_of = [run for run in _writers(walk) if clash[1] in run.update]
        step = [(run.namespace, run.step) for run in writers_of[-1:]]
        names = sorted({run.name for run in writers_of if (run.namespace, run.step) in step})
        said = f"{clash[1]!r} has no reducer, and is written in parallel by {' and '.join(names)}."
        fix = f"Give it one, as in {clash[1]}: Annotated[list, operator.add]."
        faults.append(fault(names[0] if names else None, said, fix))
    if not (faults or plain):
        return Finding("PASS", "No state key is without a reducer.")
    return walk.verdict(faults, "No message list lacks a reducer, and no parallel writes clashed.")


def _writers(walk: Walk) -> Iterator[Run]:
    for run in walk.runs:
        if run.end == "finished" and run.node != START and not run.is_function:
            yield run


def _coverage(walk: Walk) -> str:
    ran = {run.name for run in walk.runs if run.end == "finished" and run.node != START}
    known = [p + n for p, level in levels(walk.graph) for n in level.nodes if not is_internal(n)]
    left = [name for name in known if name not in ran]
    said = f"{counted(len(ran), 'node')} finished, and wrote no undeclared key." if ran else ""
    return said + (f" Not on this run's path: {', '.join(left)}." if left and not walk.stop else "")


def _holds_messages(key: str, kind: Any) -> bool:
    if key in _REPLACED:
        return False
    origin = get_origin(kind) or kind
    if not (isinstance(origin, type) and issubclass(origin, Sequence)) or origin is str:
        return any(_holds_messages(key, part) for part in get_args(kind))  # Optional, say.
    return key == "messages" or _is_message(kind)


def _is_message(kind: Any) -> bool:
    is_class = isinstance(kind, type) and issubclass(kind, BaseMessage)
    return is_class or any(map(_is_message, get_args(kind)))
