"""What the API takes and gives. An item is as in `--json`, and a decision as in a webhook."""

import base64
import json
from datetime import datetime
from typing import Annotated, Any, get_type_hints

import typing_extensions
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, WithJsonSchema

from signoff.desk.callers.standing import ThreadStanding, review_url, thread_url
from signoff.desk.token_desk import ThreadView
from signoff.domain import as_json, items
from signoff.domain.as_json import DecisionVerdict, WholeDecision
from signoff.domain.items import Action, Place
from signoff.domain.json_values import to_json
from signoff.domain.limits import MAX_DELAY, MAX_NAME, check_name
from signoff.domain.threads import Status
from signoff.domain.type_hints import portable
from signoff.domain.webhooks import EventType
from signoff.errors import InvalidInput
from signoff.storage.event_feed import START

MAX_WAIT = 60

# Requests


def _text_or_object(value: Any) -> Any:
    if not isinstance(value, str | dict):
        raise ValueError("This should be a text or an object")
    return value


def _fits_a_path(thread_id: str) -> str:
    if (
        not thread_id.isprintable()
        or {"", ".", ".."} & {*thread_id.split("/")}
        or "\\" in thread_id
    ):
        raise ValueError("This could not be part of an address")
    return thread_id


Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME)]
Input = Annotated[
    Any,
    AfterValidator(_text_or_object),
    WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "object"}]}),
]


class _Body(BaseModel):
    """A misspelt field must not pass unnoticed."""

    model_config = ConfigDict(extra="forbid", strict=True, use_attribute_docstrings=True)


class NewThread(_Body):
    graph: Name = Field(examples=["approval"])
    input: Input | None = Field(None, examples=[{"title": "Refund", "data": {"amount": 40}}])
    """A message, or the fields that a caller may set. Without one, a document's text."""
    owner: Name | None = None
    """Whose records it is about, not who reviews it."""
    context: dict[str, Any] | None = None
    """The fields of the graph's context that the operator has listed."""
    thread_id: Annotated[Name, AfterValidator(_fits_a_path)] | None = None
    """A known one starts nothing, and is 409 unless this token has submitted the same."""


class NewMessage(_Body):
    input: Input
    """A message, or the fields that a caller may set."""


class NewDecision(_Body):
    action: Action
    value: Any = None
    """The changes of an edit or an approval, or a reply. Null is a value: leave it out for none."""
    note: str | None = None
    allow: list[str] = []
    """The fields of the item's `changed` that may differ once more."""
    delay: float = Field(0, ge=0, le=MAX_DELAY)
    """For so many seconds nothing runs, and it can be undone."""


class _Query(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Waiting(_Query):
    wait: float = Field(0, ge=0, le=MAX_WAIT)
    """Holds the reply until the thread no longer runs, or for so many seconds."""


class ItemsWanted(_Query):
    graph: Name | None = None
    queue: Name | None = None
    search: Name | None = None
    """Keeps the items that hold all of these words."""
    limit: int = Field(50, ge=1, le=100)
    after: str | None = Field(None, max_length=1000)
    """The `next` of the page before."""


class EventsWanted(_Query):
    after: str = Field(START, max_length=100)
    """The `next` of the page before, or any event's id. Without it, from the first event."""
    limit: int = Field(100, ge=1, le=1000)


# Responses

_ITEM_TYPES = get_type_hints(items.Item)
_typed_dict: Any = typing_extensions.TypedDict
# Made from the dataclass, so that the two cannot drift apart.
Item: Any = _typed_dict(
    "Item",
    {name: portable(_ITEM_TYPES[name]) for name in as_json.ITEM_FIELDS} | {"review_url": str},
)
Item.__doc__ = "A question that a thread waits on. `data` is the proposal."


class _Reply(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Thread(ThreadStanding, _Reply):
    id: str
    items: list[Item]
    """What it waits on."""
    decisions: list[WholeDecision]
    """Those that settle the items of its last turn. None that is partial, undone or not used."""
    last_decision: str | None
    """For people, such as "Approved by Lee" or "Ended by rule:late"."""
    is_withheld: bool
    """It has been in a queue that this token is not in, so all but its status is left out."""


class Items(_Reply):
    items: list[Item]
    next: str | None
    """Null on the last page."""


class EventData(_Reply):
    thread_id: str
    graph: str
    decisions: list[DecisionVerdict]
    """Of `item.decided`, that one. Of a thread's event, those of its last turn that have run."""
    item_id: str | None = None
    queue: str | None = None
    """Of `item.waiting`."""
    status: Status | None = None
    """Of a thread's event."""
    item: dict[str, Any] | None = None
    """With `content`, of an item's event: as `Item`, without `review_url`."""
    answer: Any = None
    """With `content`, of a thread's event: as in `Thread`."""
    error: str | None = None
    """The same."""


class Event(_Reply):
    id: str
    """As in `webhook-id`. The same event may arrive twice."""
    type: EventType
    timestamp: datetime
    data: EventData


class Events(_Reply):
    events: list[Event]
    next: str
    """Ask for those after this, also if there were none."""


class Error(_Reply):
    error: str
    """One sentence."""
    fields: dict[str, str]
    """By a field's path, its fault."""


def as_text(value: Any) -> str:
    return json.dumps(value, default=to_json)


def item(shown: items.Item, site: str) -> dict[str, Any]:
    return as_json.item(shown) | {"review_url": review_url(site, shown.id)}


def thread(view: ThreadView, site: str) -> dict[str, Any]:
    shown, decisions, answer, is_whole = view
    reply = Thread.model_construct(
        id=shown.id,
        status=shown.status,
        graph=shown.graph,
        owner=shown.owner,
        items=[item(each, site) for each in shown.items],
        decisions=[*map(as_json.decision, decisions)],
        account=decisions[-1].account if decisions and is_whole else None,
        answer=answer,
        last_decision=shown.last_decision,
        error=shown.error,
        is_withheld=not is_whole,
        thread_url=thread_url(site, shown.id),
    )
    return {"id": shown.id} | dict(reply)


# Cursors

_PLACE = TypeAdapter(Place)


def cursor_after(last: items.Item) -> str:
    place = _PLACE.dump_json(Place(last.priority, last.since, last.id))
    return base64.urlsafe_b64encode(place).decode().rstrip("=")


def place_of(cursor: str) -> Place:
    try:
        place = _PLACE.validate_json(base64.urlsafe_b64decode(cursor + "=="))
        if 0 <= place.priority <= 100 and place.since.tzinfo and 1 < place.since.year < 9999:
            return place._replace(id=check_name(place.id, "The id"))
    except ValueError:
        pass
    raise InvalidInput("`after` is not the `next` of a page.", {"after": "This is no cursor."})
