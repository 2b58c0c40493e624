"""From a proposal to a form and back."""

from datetime import date
from typing import Any, Literal

import pytest
from hypothesis import example, given
from hypothesis import strategies as some
from pydantic import BaseModel, Field

from signoff import OMIT, InvalidAnswer
from signoff.formats import tool_calls
from signoff.ui.fields.building import fields_of
from signoff.ui.fields.read_values import changes
from signoff.ui.forms import call_arguments

JSON = some.recursive(
    some.none() | some.booleans() | some.integers() | some.floats(allow_nan=False) | some.text(),
    lambda inner: some.lists(inner) | some.dictionaries(some.text(), inner),
    max_leaves=12,
)


class Address(BaseModel):
    city: str


class Order(BaseModel):
    order_id: str = Field(json_schema_extra={"readOnly": True})
    item_count: int | None
    price: float = Field(title="Price in EUR")
    due: date | None
    size: Literal["small", "large"]
    gift: bool
    wrapped: bool | None
    tags: list[str]
    extras: list[Literal["card", "bow"]]
    address: Address


SCHEMA = Order.model_json_schema()


def typing(data: dict[str, Any], schema: dict[str, Any] | None, typed: dict[str, Any]) -> Any:
    """The changes when the fields with these labels hold these values."""
    return changes(data, [(f, typed.get(f.label, f.initial)) for f in fields_of(data, schema)])


def test_schema_chooses_the_widgets_and_hides_ids() -> None:
    data = {"order_id": "o1", "gift": False, "address": {"city": "Nice"}}
    assert {field.label: field.kind for field in fields_of(data, SCHEMA)} == {
        "Item count": "integer",
        "Price in EUR": "number",
        "Due": "date",
        "Size": "one",
        "Gift": "switch",
        "Wrapped": "one",
        "Tags": "lines",
        "Extras": "many",
        "Address › City": "text",
    }


@example({"due": ""}, True)
@given(some.dictionaries(some.sampled_from([*Order.model_fields, "other"]), JSON), some.booleans())
def test_untouched_form_changes_nothing(data: dict[str, Any], with_schema: bool) -> None:
    assert typing(data, SCHEMA if with_schema else None, {}) == {}


def test_numbers_keep_their_types_and_are_never_cut() -> None:
    data = {"whole": 1, "real": 1.5, "cut": 1}
    changed = typing(data, None, {"Whole": "2.0", "Real": "2", "Cut": "6.5"})
    assert repr(changed) == "{'whole': 2, 'real': 2.0, 'cut': 6.5}"


def test_nested_change_sends_the_whole_value_and_leaves_the_proposal_alone() -> None:
    data = {"line": {"sku": "b", "price": 0.1}}
    assert typing(data, None, {"Line › Sku": "c"}) == {"line": {"sku": "c", "price": 0.1}}
    assert data["line"]["sku"] == "b"


def test_emptied_field_is_cleared() -> None:
    assert typing({"name": "Kim", "age": 3}, None, {"Name": " ", "Age": ""}) == {
        "name": None,
        "age": None,
    }


def test_bad_json_names_its_field() -> None:
    with pytest.raises(InvalidAnswer) as refused:
        typing({"sizes": [1, 2]}, None, {"Sizes": "[1, "})
    assert list(refused.value.fields) == ["sizes"]


def test_reference_that_loops_still_gives_a_form() -> None:
    schema = {"properties": {"a": {"$ref": "#/$defs/A"}}, "$defs": {"A": {"$ref": "#/$defs/A"}}}
    assert [field.kind for field in fields_of({"a": "x"}, schema)] == ["text"]


def test_kind_counts_only_for_the_rows_that_fit_it():
    data = {"rows": [{"price": "19.90"}, {"price": "ask"}, {"price": 3}], "scans": ["2 bytes"]}
    found = fields_of(data, None, {"rows.price": "decimal", "scans": "bytes"})
    kinds = [field.kind for field in found if field.is_proposed]
    assert kinds == ["decimal", "text", "integer", "fixed"]


@pytest.mark.parametrize("typed", ["1,234", "NaN", "1_000", "ten", "1,2,3", "1.2.3", "12 34"])
@pytest.mark.parametrize("price", ["19.90", 19.9, 20])
def test_a_number_in_doubt_is_not_sent(typed, price):
    (field,) = fields_of({"price": price}, None, {"price": "decimal"})
    with pytest.raises(InvalidAnswer):
        changes({"price": price}, [(field, typed)])


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *((typed, "29.99") for typed in ("29,99", " 29.99 ", "２９．９９")),
        *((typed, "1234.5") for typed in ("1,234.5", "1.234,5", "1\u202f234,5", "1'234.5")),
        *((typed, "1234567") for typed in ("1,234,567", "1.234.567", "1 234 567", "12,34,567")),
        ("0,125", "0.125"),
        ("1.125", "1.125"),
        ("\u22123,5", "-3.5"),
    ],
)
def test_a_number_is_read_as_it_is_meant(typed, meant):
    data = {"exact": "19.90", "real": 1.5}
    held = [(field, typed) for field in fields_of(data, None, {"exact": "decimal"})]
    assert changes(data, held) == {"exact": meant, "real": float(meant)}


def test_a_long_number_is_kept_whole_or_refused():
    assert typing({"id": 1}, None, {"Id": str(2**70 + 1)}) == {"id": 2**70 + 1}
    for typed in ("0.12345678901234567890123", "1e999"):
        with pytest.raises(InvalidAnswer, match="would round"):
            typing({"ratio": 0.5}, None, {"Ratio": typed})


def test_draft_from_a_number_box_opens_in_a_decimals_box():
    (field,) = fields_of({"price": "19.90"}, None, {"price": "decimal"})
    assert field.restore(21.5) == "21.5"


class Mail(BaseModel):
    to: str
    cc: str = "boss"
    bcc: str = "audit"


MAIL = tool_calls.call("mail", {"to": "kim", "cc": "lee"}, {"edit"}, None, Mail.model_json_schema())


def test_only_optional_arguments_can_be_left_out_and_an_absent_one_shows_its_default():
    assert [field.options for field in call_arguments.leaving_out(MAIL)] == [["cc"]]
    assert call_arguments.fields_of(MAIL)[2].hint == 'Left out, so "audit"'


def test_argument_that_is_left_out_may_be_emptied_but_not_changed():
    cc, (leave_out,) = call_arguments.fields_of(MAIL)[1], call_arguments.leaving_out(MAIL)
    assert call_arguments.changes(MAIL, [(cc, ""), (leave_out, [0])]) == {"cc": OMIT}
    with pytest.raises(InvalidAnswer) as refused:
        call_arguments.changes(MAIL, [(cc, "ana"), (leave_out, [0])])
    assert list(refused.value.fields) == ["cc"]
