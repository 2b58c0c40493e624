"""What is left of a thread, and of a decision in it, for someone who is not in all its queues."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TypeVar

from signoff.domain import outcomes
from signoff.domain.decisions import Decision, Event, EventKind
from signoff.domain.threads import Remedies, ThreadSummary

NOT_YOURS = "This thread has been in a queue that you are not in, so you see only its status."
NO_REMEDIES = Remedies(current=[], retry_runs=None, reopen_runs=None, can_end=False)

# The words of these may quote the thread's other items, or its state.
_OUTCOMES: dict[EventKind, str] = {
    "asked": "Its thread went on.",
    "finished": "Its thread finished.",
    "failed": "Its thread failed.",
}

T = TypeVar("T", bound=ThreadSummary)


def status_of(thread: T) -> T:
    return replace(thread, error=None, owner=None, subject="", last_decision=None)


def alone(decision: Decision) -> Decision:
    """Without what its thread said afterwards. A tool's error is about its own call, and stays."""
    if decision.state not in ("done", "failed"):
        return decision
    said = "Its thread went on." if decision.state == "done" else ""
    decision = replace(decision, outcome=decision.tool_error or said)
    sentence = outcomes.of(decision).sentence or _OUTCOMES["failed"]
    return replace(decision, account=replace(decision.account, sentence=sentence))


def own_events(events: Sequence[Event], decisions: Collection[Decision], name: str) -> list[Event]:
    """Those of these decisions, and what the person of that name has sent."""
    by_id, kept = {each.id: each for each in decisions}, []
    for event in events:
        if decision := by_id.get(event.decision_id or ""):
            text, account = (
                _OUTCOMES.get(event.kind, event.text),
                event.account and decision.account,
            )
            kept.append(replace(event, text=text, account=account, about=None))
        elif event.kind in ("submitted", "sent") and (event.by or "").lower() == name.lower():
            kept.append(event)
    return kept
