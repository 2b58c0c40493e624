"""What a check finds."""

import tomllib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, Literal

Verdict = Literal["PASS", "FAIL", "HOLD", "NOTE"]


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    detail: str
    node: str | None = None
    fix: str | None = None
    toml: Sequence[str] = ()
    """The lines that mend it, for the graph's table in signoff.toml."""


@dataclass(frozen=True)
class Line:
    number: int
    title: str
    verdict: Verdict
    node: str | None
    """With the nodes that hold it, as in "research/fetch"."""
    detail: str
    fix: str | None


@dataclass(frozen=True)
class Report:
    graph: str
    at: datetime
    lines: list[Line]
    misfit: str | None
    """Why one of the given answers could not be used: the caller's fault, not the graph's."""
    toml: str | None
    """What mends its lines, in one table, since TOML refuses the same table twice."""
    questions: str | None = None
    """The answers that could be declared for its plain questions, as TOML."""

    def passes(self, *, strict: bool) -> bool:
        barred = ("FAIL", "HOLD") if strict else ("FAIL",)
        return not (self.misfit or any(line.verdict in barred for line in self.lines))

    def as_json(self) -> dict[str, Any]:
        lines = [asdict(line) for line in self.lines]
        mends = {"toml": self.toml} if self.toml else {}
        if self.questions and tomllib.loads(self.questions):  # More than remarks.
            mends["questions"] = self.questions
        return {"graph": self.graph, "at": self.at.isoformat(), "lines": lines} | mends


def failed(faults: list[Finding]) -> Finding:
    """One finding for a line: the first fault's node and fix, and what each of a few says."""
    first, details = faults[0], list(dict.fromkeys(fault.detail for fault in faults))
    more = [f"And {len(details) - 3} more."] if len(details) > 3 else []
    return Finding("FAIL", " ".join(details[:3] + more), first.node, first.fix)


def fault(node: str | None, detail: str, fix: str) -> Finding:
    return Finding("FAIL", detail, node, fix)


def stopped_at(line: int, node: str | None = None) -> Finding:
    return Finding("HOLD", f"The run was stopped at the fault of line {line}.", node)
