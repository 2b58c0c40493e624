"""From what was done to a table to the rows that are sent, and two versions of a table as one."""

import json
import re
from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as some
from pydantic import BaseModel, Field, TypeAdapter

from signoff import InvalidAnswer
from signoff.domain import rows
from signoff.domain.json_values import to_json
from signoff.formats.changes import check_changes
from signoff.formats.merging import merge
from signoff.kit import rebase
from signoff.kit.form import form_of
from signoff.ui.base import readable
from signoff.ui.fields import faults, tables
from signoff.ui.fields.building import fields_of
from signoff.ui.fields.read_values import EMPTY_ROW, FILL_IN, changes
from signoff.ui.views import before_after


class Part(BaseModel):
    name: str
    grams: float | None = None


class Line(BaseModel):
    sku: str
    count: int = Field(1, ge=1)
    due: date | None = None
    size: Literal["small", "large"] = "small"
    parts: list[Part] = []


class Order(BaseModel):
    lines: list[Line] = Field(max_length=4)


SCHEMA = Order.model_json_schema()
LINES = [{"sku": f"s{n}", "count": n + 1} for n in range(3)]


def sent(lines, held, schema=None, **flags):
    fields = [replace(each, **flags) for each in fields_of({"lines": lines}, schema)]
    typed = [(each, json.dumps(held) if each.path == ("lines",) else None) for each in fields]
    return changes({"lines": lines}, typed).get("lines")


def refusal(*arguments, **flags):
    with pytest.raises(InvalidAnswer) as refused:
        sent(*arguments, **flags)
    return refused.value


@given(some.data())
def test_the_rows_are_sent_as_they_stand(draw):
    lines = [{"sku": f"s{n}", "count": n} for n in range(draw.draw(some.integers(1, 6)))]
    ids = [*range(len(lines)), *draw.draw(some.sets(some.integers(len(lines), 20), max_size=3))]
    held, wanted = {"": draw.draw(some.permutations(ids))}, []
    for id in held[""]:
        row = dict(lines[id]) if id < len(lines) else {}
        for key, values in [("sku", some.text("ab/~", min_size=1)), ("count", some.integers())]:
            if key not in row or draw.draw(some.booleans()):
                row[key] = draw.draw(values)
                held[f"/{id}/{key}"] = str(row[key])
        held[f"/{id}"] = draw.draw(some.booleans())
        wanted += [] if held[f"/{id}"] else [row]
    assert sent(lines, held) == (None if wanted == lines else wanted)


def test_an_added_row_has_its_defaults_and_the_types_of_its_columns():
    held = {"": [0], "/0/sku": "mug", "/0/due": " 2027-01-31", "/0/size": 1}
    added = {"sku": "mug", "count": 1, "due": "2027-01-31", "size": "large", "parts": []}
    assert sent([], held, SCHEMA) == sent(None, held, SCHEMA) == [added]


def test_without_a_schema_a_blank_or_absent_cell_has_the_type_of_its_column():
    lines = [{"id": 1, "off": 0.5, "gift": True}, {"id": 2, "off": None}]
    assert repr(sent(lines, {"/1/off": "2", "/1/gift": 1})[1]) == (
        "{'id': 2, 'off': 2.0, 'gift': False}"
    )
    assert sent(lines, {"/1/id": "3"})[1] == {"id": 3, "off": None}


def test_a_table_in_a_row_is_changed_like_any_other():
    lines = [{"sku": "a", "parts": [{"name": "lid"}, {"name": "pot"}]}]
    held = {"": [0, 1], "/0/parts": [1, 2, 0], "/0/parts/0": True, "/0/parts/2/name": "cup"}
    held |= {"/1/sku": "b", "/1/parts": [0], "/1/parts/0/name": "tin", "/1/parts/0/grams": "2,5"}
    first, second = sent(lines, held, SCHEMA)
    assert first == {"sku": "a", "parts": [{"name": "pot"}, {"name": "cup", "grams": None}]}
    assert second["parts"] == [{"name": "tin", "grams": 2.5}]
    assert "json" not in {each.kind for each in fields_of({"lines": lines}, SCHEMA)}


def test_an_added_row_is_sent_with_no_default_that_it_does_not_show():
    class Kit(BaseModel):
        sku: str
        parts: list[Part] = [Part(name="box")]
        wrap: Part = Part(name="foil", grams=2)

    schema = {"properties": {"lines": {"items": {"$ref": "#/$defs/Kit"}}}}
    schema |= TypeAdapter(list[Kit]).json_schema()
    hints = {each.column: each.hint for each in fields_of({"lines": []}, schema)}
    assert hints["Wrap › Name"] == "foil, if left blank"
    held = {"": [0, 1], "/0/sku": "a", "/1/sku": "b", "/1/wrap/grams": "3"}
    assert sent([], held, schema) == [
        {"sku": "a", "parts": [], "wrap": {"name": "foil", "grams": 2}},
        {"sku": "b", "parts": [], "wrap": {"name": "foil", "grams": 3}},
    ]


def test_a_row_can_be_added_to_a_record_of_the_kit_whose_amount_has_a_default():
    class Priced(BaseModel):
        sku: str
        discount: Decimal = Decimal("0.50")

    class Bill(BaseModel):
        lines: list[Priced]

    schema = form_of(Bill).schema
    changed = {"lines": sent([], {"": [0], "/0/sku": "mug"}, schema)}
    assert check_changes({"lines": []}, schema, changed)["lines"][0]["discount"] == 0.5


def test_a_record_or_a_table_in_a_row_takes_the_types_that_it_has_in_other_rows():
    full = {"sku": "a", "ship": {"fee": Decimal("1.5")}, "parts": [{"due": date(2027, 1, 31)}]}
    lines = [full, {"sku": "b", "ship": None, "parts": []}]
    held = {"/1/ship/fee": "2.50", "/1/parts": [0], "/1/parts/0/due": "2027-02-01"}
    shown = json.loads(json.dumps(to_json(lines)))
    assert merge(lines, sent(shown, held), "lines") == [
        full,
        {"sku": "b", "ship": {"fee": Decimal("2.50")}, "parts": [{"due": date(2027, 2, 1)}]},
    ]


def test_an_added_row_is_of_its_own_kind_where_two_kinds_have_the_same_columns():
    class Credit(BaseModel):
        kind: Literal["credit"] = "credit"
        amount: Decimal

    class Debit(BaseModel):
        kind: Literal["debit"] = "debit"
        amount: Decimal

    new = [{"kind": "credit", "amount": "1"}, {"kind": "debit", "amount": "1"}]
    merged = merge([Credit(amount=1)], new, "lines", list[Credit | Debit])
    assert merged == [Credit(amount=1), Debit(amount=1)]


def test_a_tuple_in_a_cell_keeps_to_one_line():
    _, cell, *_ = fields_of({"lines": [{"size": [2, "cm"]}]}, None)
    assert cell.initial == '[2, "cm"]'


def test_keys_that_look_like_paths_are_told_apart():
    lines = [{"a/b": "1", "a": {"b": "2"}, "~1": "3", "": "4"}]
    held = {"/0/a~1b": "w", "/0/a/b": "x", "/0/~01": "y", "/0/": "z"}
    assert sent(lines, held) == [{"a/b": "w", "a": {"b": "x"}, "~1": "y", "": "z"}]


def test_a_row_of_each_declared_kind_can_be_added():
    class Fee(BaseModel):
        fee: float

    class Bill(BaseModel):
        lines: list[Part | Fee]

    held = {"": [2, 0, 3], "/2/fee": "5", "/3/name": "cup"}
    wanted = [{"fee": 5.0}, {"name": "lid"}, {"name": "cup", "grams": None}]
    assert sent([{"name": "lid"}], held, Bill.model_json_schema()) == wanted


def test_a_fault_keeps_to_its_row_and_is_named_by_where_that_row_stands():
    held = {"": [2, 0, 1, 3, 4], "/0": True, "/0/count": "junk", "/2/count": "0"}
    held |= {"/1/due": "31.1.27", "/3/count": "2", "/1/parts": [0], "/1/parts/0/grams": "1"}
    refused = refusal(LINES, held, SCHEMA, keeps_type=True)
    assert str(refused).startswith("Line 1 › Count: ")
    placed = faults.place(refused.fields, fields_of({"lines": LINES}, SCHEMA)).in_rows[("lines",)]
    assert list(placed) == ["/2/count", "/1/due", "/1/parts/0/name", "/3/sku", "/4"]
    assert (placed["/3/sku"], placed["/4"]) == (FILL_IN, EMPTY_ROW)


def test_a_path_in_what_was_sent_leads_to_the_row_that_stood_there():
    fields = fields_of({"lines": LINES}, SCHEMA)
    held = {"": [2, 0, 1], "/0": True, "/1/parts": [0, 3], "/1/parts/0": True}
    steps = ["1", "parts", "0", "name"]
    assert tables.Table.of(fields[0], fields).pointer_to(steps, held) == "/1/parts/3/name"


def test_too_many_rows_are_a_fault_of_the_table():
    held = {"": [0, 1, 2, 3, 4], "/3/sku": "a", "/4/sku": "b"}
    refused = refusal(LINES, held, SCHEMA, keeps_type=True)
    assert refused.fields == {"lines": "It takes at most 4 rows."}


@pytest.mark.parametrize(
    "held",
    [[], {"": [0, 1]}, {"": [0, 1, 2, 2]}, {"": "012"}, {"/0/sku": 5}, {"/0/size": 2}, {"sku": ""}],
)
def test_what_no_table_could_have_written_is_refused(held):
    assert tables.UNREADABLE in str(refusal(LINES, held, SCHEMA))


def test_a_thousand_wide_rows_are_a_table():
    lines = [{f"c{column}": row for column in range(15)} for row in range(1000)]
    changed = sent(lines, {"/999/c14": "7"})
    assert changed == [*lines[:999], lines[999] | {"c14": 7}]


def test_a_column_of_money_has_its_cents_and_loses_no_digit():
    lines = [{"price": price, "kg": price} for price in (19.9, 5, 0.125)]
    shown = [each.initial for each in fields_of({"lines": lines}, None) if each.is_proposed]
    assert shown == ["19.90", "19.9", "5.00", "5", "0.125", "0.125"]
    assert cells(readable.draw(lines))[1:] == [shown[:2], shown[2:4], shown[4:]]


def test_a_draft_can_be_read_once_its_table_is_gone():
    fields = fields_of({"lines": LINES}, SCHEMA)
    held = {"": [1, 0, 2], "/0/size": 1, "/2": True, "/1/parts": [0], "/1/parts/0/name": "lid"}
    assert tables.Table.of(fields[0], fields).in_words(held, "Lines") == {
        "Line 1 › Size": "large",
        "Line 2 › Part 1 › Name": "lid",
        "Line 3": "Removed",
        "Order of Lines": "2, 1, 3",
    }


def cells(drawn):
    """Each row's cells, with [-…] for what went and [+…] for what came."""
    signed = drawn.markup.replace("<del>", "[-").replace("<ins>", "[+")
    signed = re.sub("</(del|ins)>", "]", signed)
    found = (re.findall("<t[dh][ >].*?</t[dh]>", row) for row in signed.split("<tr>")[1:])
    return [[re.sub("<.*?>", "", cell).strip() for cell in row] for row in found]


def test_two_versions_of_a_table_are_compared_by_row():
    a, b, c, d, e = ({"sku": sku, "count": n} for n, sku in enumerate("abcde"))
    after = [e, a, b | {"count": 7}, d, {"sku": "<i>", "count": 9}]
    assert cells(before_after.table({"lines": [a, b, c, d, e]}, {"lines": after}, None)) == [
        ["Row", "Sku", "Count"],
        ["1 Was row 5", "e", "4"],
        ["2", "a", "0"],
        ["3 Changed", "b", "[-1][+7]"],
        ["Removed", "[-c]", "[-2]"],
        ["4", "d", "3"],
        ["5 Added", "[+&lt;i&gt;]", "[+9]"],
    ]


def test_one_change_among_a_thousand_rows_stands_alone():
    lines = [{"sku": f"s{n}", "count": 1} for n in range(1000)]
    after = [*lines[:700], lines[700] | {"count": 2}, *lines[701:]]
    drawn = before_after.table({"lines": lines}, {"lines": after}, None)
    assert cells(drawn)[1] == ["701 Changed", "s700", "[-1][+2]"]
    assert "999 unchanged rows" in drawn.markup and "s999" in drawn.markup


RECORDS = some.lists(some.dictionaries(some.sampled_from(["id", "a", "b"]), some.integers(0, 2)))


@given(RECORDS, RECORDS)
def test_no_row_is_taken_for_two(old, new):
    origins = rows.origins(old, new)
    assert len(set(origins.values())) == len(origins)
    stay = [was for now, was in origins.items() if now not in rows.moved(origins)]
    assert stay == sorted(stay)


def test_a_proposal_is_merged_by_row_with_a_record_that_changed_meanwhile():
    a, b, c, d = ({"sku": sku, "count": n, "note": sku} for n, sku in enumerate("abcd"))
    ours, theirs = [c, a | {"count": 8}, b], [a | {"note": "Rush"}, c, d]
    merged = rebase({"lines": ours}, {"lines": [a, b, c]}, {"lines": theirs}, ["lines"])
    assert merged == {"lines": [c, a | {"count": 8, "note": "Rush"}, d]}
