"""From a typed question's form to its answer."""

import pytest
from pydantic import BaseModel

from signoff import InvalidAnswer
from signoff.ui.forms.typed_answer import TypedAnswerForm


class Address(BaseModel):
    city: str


class Booking(BaseModel):
    seats: int
    guests: list[str]
    host: str | None
    limit: int | None = 5
    address: Address | None = None


ASKED = TypedAnswerForm.of(Booking.model_json_schema())


def test_blanks_become_what_the_schema_takes_them_for() -> None:
    answer = ASKED.answer({"seats": 0, "limit": None})
    assert answer == {"seats": 0, "guests": [], "host": None, "limit": None}


def test_required_blank_is_refused_at_its_field() -> None:
    with pytest.raises(InvalidAnswer) as refused:
        ASKED.answer({"address": {"city": "Nice"}})
    assert list(refused.value.fields) == ["seats"]


@pytest.mark.parametrize("schema", [{}, {"anyOf": [{"type": "integer"}, {"type": "string"}]}])
def test_schema_that_no_form_fits_is_answered_in_json(schema: dict[str, object]) -> None:
    asked = TypedAnswerForm.of(schema)
    assert not (asked.fields or asked.ready)
