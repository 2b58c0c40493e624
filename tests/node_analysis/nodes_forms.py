"""Nodes that ask for several values, and those that want a token of their payload back."""

import hashlib
from dataclasses import dataclass

from langchain_core.tools import tool
from langgraph.types import interrupt
from pydantic import BaseModel, Field

from tests.node_analysis.nodes_base import (
    DRAFT,
    ECHO,
    LIST,
    NO_REFUSAL,
    NUMBER,
    TEXT,
    YES_NO,
    Case,
    calling,
    form,
    line,
    words,
)

NEEDED = ["street", "town", "postcode"]


def two_required_keys(state):
    details = interrupt("Who travels, and where to?")
    return {"done": [f"{details['name']} to {details['destination']}"]}


def keys_with_defaults(state):
    settings = interrupt({"message": "Set up the crawl."})
    depth = settings.get("depth", 2)
    language = settings.get("language", "en")
    follow_links = settings.get("follow_links", False)
    return {"done": [[depth, language, follow_links]]}


def converts_its_values(state):
    permissions = interrupt({"loan_for": state["record"]["payee"]})
    months, rate = int(permissions["months"]), float(permissions["rate"])
    if months <= 0:
        return {"status": "no loan"}
    return {"done": [state["amount"] * (1 + rate) / months]}


def keys_from_a_constant(state):
    given = interrupt({"message": "The address is missing.", "fields": NEEDED})
    return {"done": [{key: given[key] for key in NEEDED}]}


class Meeting(BaseModel):
    title: str
    minutes: int = Field(30, gt=0)
    guests: list[str] = []


def fills_a_model(state):
    meeting = Meeting.model_validate(interrupt({"need": "the meeting's details"}))
    return {"done": [meeting.model_dump()]}


@dataclass
class Parcel:
    weight: float
    fragile: bool = False


def fills_a_dataclass(state):
    parcel = Parcel(**interrupt("Weigh the parcel."))
    return {"done": ["by hand" if parcel.fragile else f"{parcel.weight} kg by van"]}


def picks_from_a_list(state):
    sources = ["wiki", "forum", "manual"]
    reply = interrupt({"question": "Which sources are to be read?", "sources": sources})
    return {"done": [source for source in reply.get("selected", []) if source in sources]}


@tool
def look_up_customer(reason: str) -> str:
    """Asks for the caller's details."""
    person = interrupt({"reason": reason})
    email = person["email"].lower()
    if phone := person.get("phone"):
        return f"Done: found {email}, {phone}"
    return f"Done: found {email}"


def echoes_an_id(state):
    request_id = f"refund-{state['amount']}"
    reply = interrupt({"request_id": request_id, "request": state["request"]})
    if reply.get("request_id") != request_id:
        raise ValueError("This answer is to another request.")
    return {"done": ["refunded"]} if reply.get("approved") else {"status": "declined"}


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def echoes_a_digest(state):
    question = {"text": state["draft"], "digest": digest(state["draft"])}
    answer = interrupt(question)
    if (
        not isinstance(answer, dict)
        or answer.get("digest") != question["digest"]
        or answer.get("decision") not in {"sign", "refuse"}
    ):
        raise ValueError("The answer does not fit the question.")
    return {"done": ["signed"]} if answer["decision"] == "sign" else {"status": "refused"}


def types_the_name(state):
    payee = state["record"]["payee"]
    typed = interrupt({"warning": "Type the payee's name to remove them.", "payee": payee})
    return {"done": ["removed"]} if typed == payee else {"status": "kept"}


def values(name, build, yes, controls, no=NO_REFUSAL, **others):
    return Case(name, "requested values", build, yes, no, controls, **others)


CASES = [
    values(
        "two_required_keys",
        line(two_required_keys),
        {"name": "Ana", "destination": "Porto"},
        form(name=TEXT, destination=TEXT),
    ),
    values(
        "keys_with_defaults",
        line(keys_with_defaults),
        {"depth": 3},
        form(depth=NUMBER, language=TEXT, follow_links=YES_NO),
    ),
    values(
        "converts_its_values",
        line(converts_its_values),
        {"months": 12, "rate": 0.04},
        form(months=NUMBER, rate=NUMBER),
        no={"months": 0, "rate": 0},
    ),
    values(
        "keys_from_a_constant",
        line(keys_from_a_constant),
        {"street": "1 Quay Road", "town": "Cork", "postcode": "T12"},
        form(street=TEXT, town=TEXT, postcode=TEXT),
    ),
    values(
        "fills_a_model",
        line(fills_a_model),
        {"title": "Budget", "guests": ["Ana"]},
        form(title=TEXT, minutes=NUMBER, guests=LIST),
    ),
    values(
        "fills_a_dataclass",
        line(fills_a_dataclass),
        {"weight": 2.5},
        form(weight=NUMBER, fragile=YES_NO),
    ),
    values(
        "picks_from_a_list",
        line(picks_from_a_list),
        {"selected": ["wiki"]},
        form(selected=LIST),
        no={"selected": []},
    ),
    values(
        "values_in_a_tool",
        yes={"email": "ana@example.com"},
        controls=form(email=TEXT, phone=TEXT),
        **calling(look_up_customer, reason="A late parcel"),
    ),
    Case(
        "echoes_an_id",
        "echoed token",
        line(echoes_an_id),
        {"request_id": "refund-120", "approved": True},
        {"request_id": "refund-120", "approved": False},
        form(request_id=ECHO, approved=YES_NO),
    ),
    Case(
        "echoes_a_digest",
        "echoed token",
        line(echoes_a_digest),
        {"digest": digest(DRAFT), "decision": "sign"},
        {"digest": digest(DRAFT), "decision": "refuse"},
        form(digest=ECHO, decision=words("sign", "refuse")),
    ),
    # A box and no button, since typing the name is the point.
    Case("types_the_name", "echoed token", line(types_the_name), "Acme", "no", TEXT),
]
