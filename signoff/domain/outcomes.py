"""What came of a decision. Pages, exports, the command and MCP all show this one account.

It goes by what any graph can give: a question's identity, its `progress`, `interim`, `notice`,
`errors` and `before`, and the results of tool calls. Where those do not tell, it claims no effect.
"""

from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime

from signoff.domain.decisions import (
    Account,
    AccountKind,
    Decision,
    DecisionState,
    Event,
    EventKind,
    LedTo,
    Tone,
)
from signoff.domain.items import Item
from signoff.domain.words import one_line
from signoff.domain.yes_no import reads_as_no

NO_WORKER = "It is stored, and runs as soon as a worker starts."
NO_SERVER = "It is stored, and runs as soon as the LangGraph server takes it."
BEHIND_A_FAILURE = "It is stored, but its thread has failed. It runs once that is retried."
MAX_CHARACTERS = 300

_WORDS: dict[AccountKind, tuple[Tone, str]] = {
    "partial": ("info", "Waits for another approval"),
    "counted": ("info", "Counted"),
    "pending": ("info", "About to run"),
    "running": ("info", "Running"),
    "waiting": ("warn", "Waiting to run"),
    "took_effect": ("good", "Carried out"),
    "in_part": ("info", "Partly carried out"),
    "unchanged": ("quiet", "Changed nothing"),
    "next_step": ("info", "Led to the next step"),
    "went_on": ("info", "Led to another question"),
    "joined": ("info", "Taken with other answers"),
    "revised": ("info", "Back for another look"),
    "cancelled": ("quiet", "Cancelled"),
    "answered": ("info", "Answered"),
    "unconfirmed": ("quiet", "Effect not known"),
    "repeated": ("warn", "May have run twice"),
    "came_back": ("warn", "Came back unsaved"),
    "not_used": ("warn", "Not used"),
    "tool_error": ("bad", "Refused by the tool"),
    "failed": ("bad", "Failed"),
    "undone": ("quiet", "Undone"),
}
_ACTS: dict[EventKind, str] = {
    "stopped": "Stopped by {}.",
    "retried": "Retried by {}.",
    "reopened": "Asked again by {}.",
    "ended": "Its thread was ended by {}.",
}


def of(decision: Decision, events: Sequence[Event] = ()) -> Account:
    """`events` are those that `by_decision` gives it."""
    kind, said = _kind(decision, events)
    repeats = dict.fromkeys(event.text for event in events if event.kind == "repeated")
    if repeats and kind in ("took_effect", "in_part"):
        kind = "repeated"
    has_failed = any(event.kind == "failed" for event in events)
    if (repeats or has_failed) and decision.led_to == "same" and kind == "unchanged":
        kind = "repeated" if repeats else "unconfirmed"  # Its own first attempt may have saved it.
    before = f"It had failed{_at(decision)}." if has_failed and kind != "failed" else None
    acts = (_ACTS[e.kind].format(e.by) for e in events if e.kind in _ACTS and e.is_signed)
    tone = "quiet" if kind == "answered" and reads_as_no(decision.value) else _WORDS[kind][0]
    parts = filter(None, [_by_call(decision, kind), said, before, *dict.fromkeys(acts), *repeats])
    return Account(kind=kind, tone=tone, label=label(kind), sentence=" ".join(parts))


def held_up(account: Account, why: str) -> Account:
    """The account while its job cannot run."""
    if account.kind not in ("pending", "running"):
        return account
    return Account(kind="waiting", tone=_WORDS["waiting"][0], label=label("waiting"), sentence=why)


def raised_by(
    decision: Decision | None, asked: Sequence[Item], asked_before: Collection[str]
) -> list[Item]:
    """Its own question, if that is asked again, or else those whose ids were not asked before."""
    own = [item for item in asked if decision and item.question_id == decision.question]
    return own or [item for item in asked if item.question_id not in asked_before]


def led_to(decision: Decision, new: Sequence[Item]) -> LedTo:
    """Of a decision after which its thread asks. `new` are the items that it raised."""
    is_own = bool(new) and new[0].question_id == decision.question
    if decision.verdict == "approved" and any(_is_back(decision, item) for item in new):
        return "back"
    if is_own and _is_another_step(decision.item, new[0]):
        return "step"
    return "again" if is_own else "question" if new else "siblings"


def by_decision(history: Iterable[Event]) -> dict[str, list[Event]]:
    """Each decision's own events, and the acts on its thread that bore on it."""
    found: dict[str, list[Event]] = {}
    last: dict[str, EventKind] = {}  # Of the decisions whose thread has not finished since.
    for event in history:
        if event.decision_id:
            found.setdefault(event.decision_id, []).append(event)
            if event.kind != "repeated":
                last[event.decision_id] = event.kind
        elif event.kind in _ACTS:
            for id in [id for id, kind in last.items() if _bears_on(event.kind, kind)]:
                found[id].append(event)
                if event.kind == "reopened":
                    del last[id]
        elif event.kind == "refused":  # A server has refused to end the thread.
            for id in (id for id in last if found[id][-1].kind == "ended"):
                found[id].pop()
        if event.kind in ("finished", "sent"):
            last.clear()
    return found


def last_turn(history: Sequence[Event]) -> Sequence[Event]:
    """The events since the thread was last sent a message, or else all of them."""
    return history[max((n for n, e in enumerate(history) if e.kind == "sent"), default=0) :]


def fault(state: DecisionState, tool_error: str | None) -> AccountKind | None:
    """Of a decision that ran. Insights counts by this, without reading each decision."""
    return "failed" if state == "failed" else "tool_error" if tool_error else None


def label(kind: AccountKind) -> str:
    return _WORDS[kind][1]


def _bears_on(act: EventKind, last: EventKind) -> bool:
    if act == "ended":
        return last != "undone"
    return last == "failed" or (last == "decided" and act != "reopened")


def _is_another_step(shown: Item, item: Item) -> bool:
    is_retitled = (shown.interim or item.interim) and item.title != shown.title
    return is_retitled or item.progress != shown.progress


def _is_back(decision: Decision, item: Item) -> bool:
    """Whether `item` is the approved proposal once more, and not the next one."""
    shown = decision.item
    can_come_back = shown.traits.is_conversation and item.traits.is_conversation
    if not can_come_back or _is_another_step(shown, item):
        return False
    if item.notice and item.question_id == decision.question:
        return True
    is_named_alike = bool(shown.subject) and item.subject == shown.subject
    is_same = item.data == decision.approved_data or (is_named_alike and item.title == shown.title)
    # If what is saved is now what was approved, that has taken effect.
    has_conflict = item.before not in (shown.before, decision.approved_data)
    return is_same and bool(item.notice or item.errors or has_conflict)


def _kind(decision: Decision, events: Sequence[Event]) -> tuple[AccountKind, str]:
    said = _sentence(decision.outcome)
    if decision.state == "partial" and decision.joined:
        return "counted", "Another approval has completed it."
    if decision.state == "partial":
        return "partial", "Nothing runs until the item has all the approvals that it needs."
    if decision.state == "stored" and decision.due_at > datetime.now(UTC):
        return "pending", "It runs in a moment."
    if decision.state == "stored":
        return "running", "It is under way."
    if decision.state == "undone":
        return "undone", "Nothing ran."
    if decision.state in ("stale", "refused"):
        return "not_used", said
    if kind := fault(decision.state, decision.tool_error):
        has_step = kind == "failed" and decision.failed_at
        return kind, f"It failed{_at(decision)}. {said}".strip() if has_step else said
    if decision.verdict in ("cancelled", "answered"):
        return decision.verdict, said
    # Earlier versions stored only whether the thread finished.
    is_over = any(event.kind == "finished" for event in events)
    then = decision.led_to or ("end" if is_over else "question")
    if decision.verdict == "approved":
        return _approved(decision, then, said)
    if then in ("end", "same", "cancel"):
        return "cancelled" if then == "cancel" else "unconfirmed", said
    if then == "back" or decision.action == "approve":
        return "came_back", f"Nothing was saved. {said}".strip()
    return "next_step" if then == "step" else "revised", said


def _approved(decision: Decision, then: LedTo, said: str) -> tuple[AccountKind, str]:
    item = decision.item
    if decision.erased:
        return "unconfirmed", "It ran. All else about it was erased."
    if then == "siblings":
        return "joined", "Its own step ran, and its thread then had others to wait for."
    if then not in ("end", "same", "cancel", "result"):
        return "next_step" if then == "step" or item.interim or item.progress else "went_on", said
    if then == "cancel" or item.interim:
        return "unconfirmed", said
    if then == "same" or (item.before is not None and item.before == decision.approved_data):
        return "unchanged", "What was approved is what was already saved."
    if (item.calls or item.has_calls_in_data) and not item.question_id:
        return "unconfirmed", f"{said} An earlier version did not record what the tool said."
    return "in_part" if decision.declined_calls else "took_effect", said


def _by_call(decision: Decision, kind: AccountKind) -> str | None:
    """Which calls were given which answer, if that differed."""
    if not decision.declined_calls or kind in ("undone", "not_used"):
        return None
    words = {"cancel": "Cancelled", "reply": "Answered in the tool's place"}
    calls: dict[str, list[str]] = {}
    pairs = zip(decision.item.calls, decision.value["calls"], strict=True)
    for number, (call, answer) in enumerate(pairs, 1):
        did = words.get(answer["action"], "Carried out" if kind == "in_part" else "Approved")
        calls.setdefault(did, []).append(f"{number} (“{one_line(call['name'], 40)}”)")
    said = (f"{did}: call{'s' * (len(c) > 1)} {', '.join(c)}" for did, c in calls.items())
    return " ".join(map(_sentence, said)) if len(calls) > 1 else None


def _at(decision: Decision) -> str:
    names = ", ".join(f"“{one_line(node)}”" for node in decision.failed_at or ())
    return f" at the step {names}" if names else ""


def _sentence(outcome: str | None) -> str:
    """Short, and closed, since more may follow. The history has all of it."""
    said = one_line(outcome or "", MAX_CHARACTERS)
    return said if not said or said.endswith((".", "?", "!", "…", "。")) else f"{said}."
