"""Lists of records and nested records as fields."""

from decimal import Decimal
from typing import TypedDict

import pytest
from langgraph.graph import START, StateGraph
from pydantic import BaseModel, Field, model_validator

from signoff import InvalidAnswer
from signoff.kit import review
from signoff.ui.fields import entries, faults
from signoff.ui.fields.building import MAX_FIELDS, fields_of
from signoff.ui.fields.read_values import changes
from signoff.ui.forms import older_drafts
from tests.ui.forms import box, lee, marked, open_page, press, served, words


class Line(BaseModel):
    sku: str
    count: int = Field(1, ge=1)


class Address(BaseModel):
    city: str
    zip: str | None = None


class Invoice(BaseModel):
    vendor: str = "Acme"
    lines: list[Line] = []
    ship_to: Address | None = None

    @model_validator(mode="after")
    def is_small(self):
        if sum(line.count for line in self.lines) > 100:
            raise ValueError("That is more than anyone may order.")
        return self


SCHEMA = Invoice.model_json_schema()
LINES = [{"sku": f"s{n}", "count": 1} for n in range(30)]


def typing(data, schema, typed):
    fields = fields_of(data, schema)
    assert typed.keys() <= {field.label for field in fields}
    return changes(data, [(field, typed.get(field.label, field.initial)) for field in fields])


def test_a_blank_record_is_there_once_it_is_typed_in_and_an_optional_one_can_go():
    blank, filled = {"ship_to": None}, {"ship_to": {"city": "Nice", "zip": None}}
    assert typing(blank, SCHEMA, {"Ship to › City": "Nice"}) == filled
    assert typing(filled, SCHEMA, {"Remove Ship to": True}) == blank
    with pytest.raises(InvalidAnswer, match="Ship to › City: Fill this in"):
        typing(blank, SCHEMA, {"Ship to › Zip": "06000"})


def test_only_what_is_too_large_for_a_form_is_json():
    found = fields_of({"rows": LINES * MAX_FIELDS, "lines": LINES, "last": 1}, None)
    assert [field.label for field in found if field.kind == "json"] == ["Rows"]
    assert found[-1].label == "Last"


def test_a_model_that_refers_to_itself_has_a_form_of_bounded_size():
    class Node(BaseModel):
        name: str
        left: "Node | None" = None
        children: "list[Node]" = []

    assert 3 < len(fields_of({"name": "root"}, Node.model_json_schema())) < 100


def test_no_fault_stands_under_a_field_that_it_is_not_about():
    errors = {"": "Too much.", "lines": "Too few.\nLines 2: Odd.", "lines.0.sku": "Unknown."}
    errors["vendor"] = "Vendor (vendor) must be text."
    placed = faults.place(errors, fields_of({"lines": LINES}, SCHEMA))
    assert placed.alone == ["Too much."]
    assert placed.at == {
        ("lines",): "Too few.",
        ("lines", 1): "Odd.",
        ("lines", 0, "sku"): "Unknown.",
        ("vendor",): "Vendor must be text.",
    }


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("Order lines", "Order line 2"),
        ("Job 1 › Addresses", "Job 1 › Address 2"),
        ("Entries", "Entry 2"),
        ("Education", "Education 2"),
        ("News", "News, entry 2"),
        ("Notes for users", "Notes for users, entry 2"),
    ],
)
def test_an_entry_is_named_in_the_singular_only_where_that_is_sure(name, label):
    assert entries.label(name, 2) == entries.reworded(f"{name} 2") == label
    assert entries.reworded(label) == label


def test_a_draft_that_names_its_entry_in_the_plural_finds_it():
    fields = fields_of({"lines": LINES[:2]}, SCHEMA)
    at = str([each.label for each in fields].index("Line 2 › Sku"))
    typed = {"boxes": {at: "mug"}, "said": {"Lines 2 › Sku": "mug"}, "earlier": []}
    assert older_drafts.matched(typed, fields, ()) == ({"1": '{"/1/sku": "mug"}'}, [])


def test_a_draft_from_another_layout_finds_its_fields_or_is_shown_as_text():
    fields = fields_of({"lines": LINES, "note": "", "rush": False}, None)
    said = {"Lines": "[]", "Note": "call first", "Rush": True, "Reply": "Hi"}
    boxes = {"0": "[]", "1": "call first", "2": True, "words": "Hi"}
    typed = {"boxes": boxes, "said": said, "earlier": []}
    note, rush = str(len(fields) - 2), str(len(fields) - 1)
    assert older_drafts.matched(typed, fields, ["Reply"]) == (
        {note: "call first", rush: True, "words": "Hi"},
        [{"Lines": "[]"}],
    )


class State(TypedDict):
    lines: list[dict]


def one_step(node, **options):
    return StateGraph(State).add_node("it", node).add_edge(START, "it").compile(**options)


def test_a_reviews_faults_come_back_at_their_nested_fields_or_by_themselves(tmp_path, monkeypatch):
    graph = one_step(lambda state: review(Invoice(lines=state["lines"])) and None)
    with served(tmp_path, monkeypatch, {"it": graph}) as desk:
        (item,) = desk.wait(desk.submit("it", {"lines": LINES}).id).items

        def again(item, typed):
            press(open_page("review", item=item.id), "Approve", typed)
            (item,) = desk.wait(item.thread_id).items
            return item, open_page("review", item=item.id)

        item, app = again(item, {"Line 3 › Count": "0", "Line 9 › Count": "-1"})
        assert list(marked(app.main)) == ["Line 3 › Count", "Line 9 › Count"]
        item, app = again(item, {"Line 3 › Count": "90", "Remove Line 9": True})
        assert marked(app.main) == {}
        assert "That is more than anyone may order." in words(app)


def test_untouched_entries_keep_their_own_values_and_a_draft_its_boxes(tmp_path, monkeypatch):
    seen = []
    graph = one_step(lambda state: seen.extend(state["lines"]), interrupt_before=["it"])
    lines = [{"price": Decimal(f"{n}.10"), "scan": bytes([n])} for n in range(20)]
    with served(tmp_path, monkeypatch, {"it": graph}) as desk:
        (item,) = desk.wait(desk.submit("it", {"lines": lines}).id).items
        stored = [dict(line) for line in lines]
        typed = {"Remove Line 1": True, "Line 5 › Price": "29,90"}
        press(open_page("review", item=item.id), "Skip", typed)
        app = open_page("review", item=item.id)
        assert {label: box(app, label).value for label in typed} == typed
        press(app, "Approve")
        desk.wait(item.thread_id)
    stored[4]["price"] = Decimal("29.90")
    assert repr(seen) == repr(stored[1:])


def test_a_draft_from_when_a_long_list_was_one_box_lands_in_no_entry(tmp_path, monkeypatch):
    class Noted(State):
        note: str

    builder = StateGraph(Noted).add_node("it", lambda state: None).add_edge(START, "it")
    with served(tmp_path, monkeypatch, {"it": builder.compile(interrupt_before=["it"])}) as desk:
        (item,) = desk.wait(desk.submit("it", {"lines": LINES, "note": ""}).id).items
        lee(desk).save_draft(item, {"boxes": {"1": "7"}, "said": {"Note": "7"}, "earlier": []})
        app = open_page("review", item=item.id)
        assert (box(app, "Line 1 › Count").value, box(app, "Note").value) == ("1", "7")
