"""The demo's tour: six samples, and whether the visitor has done with each what it is for."""

from collections.abc import Callable
from dataclasses import dataclass

from signoff.demo import samples
from signoff.desk.user import UserDesk
from signoff.domain.decisions import Account, Decision


@dataclass(frozen=True)
class Step:
    title: str
    hint: str
    sample: str
    answered_by: Callable[[Decision], bool] | None = None
    """Without it, the step is done when its thread has finished."""


@dataclass(frozen=True)
class Progress:
    step: Step
    done: bool
    thread_id: str
    item_id: str | None
    account: Account | None
    """That of the last decision in its thread."""


STEPS = [
    Step(
        "Approve something",
        "Check the fields against the text, then press Approve.",
        "plain",
        lambda decision: decision.verdict == "approved",
    ),
    Step(
        "Complete an invoice",
        "One line of the PDF was missed. Add it to the table, then approve.",
        "invoice",
        lambda decision: decision.verdict == "approved",
    ),
    Step(
        "Catch a dangerous edit",
        "The diff does more than was asked. Cancel it, or put the WHERE back.",
        "edit",
        lambda decision: decision.verdict == "cancelled" or bool(decision.corrected),
    ),
    Step(
        "Correct a merge",
        "Say the raise was only to 85,000. Fix the salary, then approve.",
        "merge",
        lambda decision: bool(decision.corrected),
    ),
    Step(
        "Stop a tool call",
        "An agent wants to add a todo. Cancel, and the call never runs.",
        "call",
        lambda decision: decision.verdict == "cancelled",
    ),
    Step("Recover a failed thread", "A mail server was down. Retry, and it goes on.", "failed"),
]


def progress(user: UserDesk) -> list[Progress]:
    """Nothing, unless the desk has the graphs that the samples are made with."""
    graphs = {sample.name: sample.graph for sample in samples.SAMPLES}
    known = {workflow.name for workflow in user.workflows() if not workflow.error}
    if not all(graphs[step.sample] in known for step in STEPS):
        return []
    return [_progress(user, step, graphs[step.sample]) for step in STEPS]


def _progress(user: UserDesk, step: Step, graph: str) -> Progress:
    thread_id = samples.thread_id(step.sample)
    events = user.history(thread_id)
    if step.answered_by:
        ids = (e.decision_id for e in events if e.kind == "decided" and e.decision_id)
        done = any(d.account.went_through and step.answered_by(d) for d in map(user.decision, ids))
    else:
        done = any(event.kind == "finished" for event in events)
    waiting = (item.id for item in user.waiting(graph=graph) if item.thread_id == thread_id)
    last = next((event.account for event in reversed(events) if event.account), None)
    return Progress(step, done, thread_id, next(waiting, None), last)
