from datetime import date
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from signoff import Desk
from signoff.kit import review_graph

TODAY = "2026-03-11"


class Guest(BaseModel):
    name: str
    age: int | None = None


class Booking(BaseModel):
    """It has no rules of its own, so whatever is not labelled is left to the model."""

    reference: str = Field("B-1", json_schema_extra={"readOnly": True})
    venue: str = Field(description="A hotel or a restaurant.")
    day: date | None = None
    nights: int | None = Field(None, ge=1, le=30)
    room: Literal["single", "double"] = "single"
    extras: list[str] = []
    guests: list[Guest] = []
    anything: dict[str, str] = {}


@pytest.fixture
def saved():
    return []


@pytest.fixture
def desk(tmp_path, saved):
    graph = review_graph(Booking, lambda booking: saved.append(booking.model_dump(mode="json")))
    with Desk.open(tmp_path / "signoff.db", {"booking": graph}, workers=1) as desk:
        yield desk


@pytest.fixture
def submit(desk):
    def submit(text="Two nights at the Ritz tomorrow", graph="booking"):
        return desk.wait(desk.submit(graph, text, context={"today": TODAY}).id)

    return submit


@pytest.fixture
def answer(desk):
    def answer(thread, action, *value, **options):
        desk.decide(thread.items[0].id, action, *value, by="lee", **options)
        return desk.wait(thread.id)

    return answer


@pytest.fixture
def retry(desk):
    def retry(thread):
        desk.retry(thread.id, by="lee")
        return desk.wait(thread.id)

    return retry


@pytest.fixture
def booking(model_server, submit):
    """A thread that waits with two nights at the Ritz."""
    model_server.says({"venue": "Ritz", "nights": 2})
    return submit()
