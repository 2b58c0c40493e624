"""Items, decisions and answers as programs get them: from `--json`, MCP, HTTP and webhooks."""

from collections.abc import Collection
from dataclasses import fields
from datetime import datetime
from typing import Any

from typing_extensions import TypedDict

from signoff.domain.decisions import Account, AccountKind, Decision, DecisionState
from signoff.domain.items import Action, Item, Verdict
from signoff.domain.json_values import to_json
from signoff.domain.messages import last_answer
from signoff.domain.threads import Status

_PRIVATE = ("wire", "payload", "details", "call_ids", "interrupt_id", "checkpoint_id", "revision")
ITEM_FIELDS = [each.name for each in fields(Item) if each.name not in _PRIVATE]


class DecisionVerdict(TypedDict):
    """A decision, with nothing of what it was about."""

    id: str
    item_id: str
    verdict: Verdict
    state: DecisionState
    outcome: AccountKind
    """What has come of it, as the `kind` of its account."""
    rule: str | None


class WholeDecision(DecisionVerdict):
    """A person's, a rule's or a token's answer to an item, and what has come of it."""

    thread_id: str
    action: Action
    data: Any
    """The proposal with the reviewer's changes, if it was approved."""
    value: Any
    """What was given with the action: the changes, or the reply."""
    note: str | None
    by: str
    approvers: list[str]
    """All who made it, and last `by`."""
    at: datetime
    due_at: datetime
    """Until then it can be undone."""
    account: Account


def item(shown: Item) -> dict[str, Any]:
    public = {name: to_json(getattr(shown, name)) for name in ITEM_FIELDS}
    del public["approvals"]["decision_ids"]
    return public


def verdict(made: Decision) -> DecisionVerdict:
    return DecisionVerdict(
        id=made.id,
        item_id=made.item_id,
        verdict=made.verdict,
        state=made.state,
        outcome=made.account.kind,
        rule=made.rule,
    )


def decision(made: Decision) -> WholeDecision:
    return WholeDecision(
        **verdict(made),
        thread_id=made.thread_id,
        action=made.action,
        data=made.approved_data,
        value=made.value,
        note=made.note,
        by=made.by,
        approvers=made.approvers,
        at=made.at,
        due_at=made.due_at,
        account=made.account,
    )


def output(values: Any, fields: Collection[str] | None) -> Any:
    """As much of a state as its graph's output schema names. The rest is the graph's own."""
    if fields is None or not isinstance(values, dict):
        return values
    return {name: value for name, value in values.items() if name in fields}


def answer(status: Status, output: Any) -> Any:
    """Of a thread that is over: the result that it declares, its last words, or its output."""
    if status not in ("done", "cancelled"):
        return None
    if isinstance(output, dict) and output.get("phase") and isinstance(output.get("answer"), dict):
        return to_json(output["answer"])
    if (said := last_answer(output)) or status == "cancelled":
        return said
    if isinstance(output, dict):  # A conversation holds tools' results. A pruned state is empty.
        return to_json({name: each for name, each in output.items() if name != "messages"}) or None
    return to_json(output)
