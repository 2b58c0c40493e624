"""What the tools return. Each result opens with a summary that says what to do next."""

from typing import Any

from pydantic import BaseModel, Field, create_model

from signoff.desk.callers.standing import ThreadStanding, review_url, thread_url
from signoff.domain import outcomes
from signoff.domain.decisions import Event
from signoff.domain.items import Item
from signoff.domain.json_values import json_text, to_json
from signoff.domain.threads import Thread
from signoff.records.store import Holding, RecordKind

# A result fills the assistant's context, and the page behind the link has all of it.
MAX_CHARACTERS = 50_000


class Result(BaseModel):
    summary: str


class Waiting(BaseModel):
    title: str
    description: str | None
    proposal: Any
    before: Any = Field(description="What the proposal would replace.")
    errors: dict[str, str] = Field(description="What the reviewer must correct, by field.")
    item_id: str
    review_url: str = Field(description="Where a person decides.")


class ThreadReport(ThreadStanding, Result):
    thread_id: str
    items: list[Waiting]
    history: list[str]


def thread_report(
    thread: Thread, history: list[Event], answer: Any, url: str, status_tool: str
) -> ThreadReport:
    items = [_waiting(item, url) for item in thread.items]
    link = thread_url(url, thread.id)
    reviews = " and ".join(item.review_url for item in items) or link
    why = f" ({thread.error})" if thread.error else ""
    summaries = {
        "waiting": f"It waits for review, and only a person can decide, at {reviews}",
        "running": "It is stored and still running, so do not submit it again. "
        f'Call {status_tool} with thread_id "{thread.id}" to see how it went.',
        "failed": f"It failed{why}. Only a person can retry or end it, at {link}",
        "done": "It has ended, and nothing waits for review.",
        "cancelled": "It was cancelled, and nothing waits for review.",
    }
    turn = outcomes.last_turn(history)
    last = next((e for e in reversed(turn) if e.account and e.account.kind != "undone"), None)
    account = last.account if last else None
    came = f"{account.after(last.text)}. {account.sentence} " if last and account else ""
    if turn and turn[-1].kind == "stale" and not turn[-1].decision_id:
        came = "The last message was not sent, because another program changed the thread first. "
    return ThreadReport(
        summary=came + summaries[thread.status],
        account=account,
        status=thread.status,
        thread_id=thread.id,
        graph=thread.graph,
        owner=thread.owner,
        items=items,
        answer=_if_small(answer),
        error=thread.error,
        history=[*map(_happened, history)],
        thread_url=link,
    )


def shape_of(kind: RecordKind) -> type[Result]:
    """What the tool that reads this kind of record gives."""
    field: dict[str, Any] = {str(kind.tool): (Any if kind.key else list[Any], ...)}
    return create_model(str(kind.tool).title(), __base__=Result, owner=(str, ...), **field)


def saved(owner: str, held: Holding) -> Result:
    kind, found = held.kind, [to_json(record.value) for record in held.records]
    if not found:
        summary = f"{owner} has no saved {kind.tool}."
    elif kind.key:
        summary = f"The saved {kind.tool} of {owner}."
    else:
        summary = f"The saved {kind.tool} of {owner}: {len(found):,}."
    value = next(iter(found), None) if kind.key else found
    return shape_of(kind).model_validate({"summary": summary, "owner": owner, kind.tool: value})


def _happened(event: Event) -> str:
    said = event.account.after(event.text) if event.account else event.text
    return said + (f" ({event.note})" if event.note else "")


def _waiting(item: Item, url: str) -> Waiting:
    has_subject = item.headline != item.title
    return Waiting(
        title=f"{item.title}: {item.subject}" if has_subject else item.title,
        description=item.description,
        proposal=_if_small(item.data),
        before=_if_small(item.before),
        errors=item.errors,
        item_id=item.id,
        review_url=review_url(url, item.id),
    )


def _if_small(value: Any) -> Any:
    size = len(json_text(value))
    return value if size <= MAX_CHARACTERS else f"Left out ({size:,} characters): open the link."
