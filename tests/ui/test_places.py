"""A value gets a box only where it is sure to stand."""

from datetime import UTC, datetime

import pytest

from signoff import Item
from signoff.ui.fields.building import fields_of
from signoff.ui.views import places


def marked(text, data, **question):
    """The text with each sure place as [path], and how many places each other value has."""
    ids = dict.fromkeys(["id", "thread_id", "graph", "node", "interrupt_id", "checkpoint_id"], "x")
    ids |= {"format": "signoff", "title": "", "actions": [], "owner": None}
    item = Item(**ids, since=datetime.now(UTC), source=text, data=data, **question)
    found = places.find(item, fields_of(data, None), text)
    named = [(".".join(map(str, place.path)).removeprefix("rows."), place) for place in found]
    sure = [(*span, name) for name, place in named if place.is_sure for span in place.spans]
    for start, end, name in sorted(sure, reverse=True):
        text = f"{text[:start]}[{name}]{text[end:]}"
    return text, {name: place.matches for name, place in named if not place.is_sure}


def rows(*cells):
    return {"rows": [dict(zip(["item", "qty", "price", "sum"], row, strict=True)) for row in cells]}


@pytest.mark.parametrize("spelt", ["1,250.50", "1.250,50", "1 250,50", "1'250.50", "1250.5"])
@pytest.mark.parametrize("value", ["1250.50", 1250.5])
def test_a_number_is_found_in_any_usual_spelling(spelt, value):
    assert marked(f"Total €{spelt}.", {"total": value}) == ("Total €[total].", {})


def test_words_are_found_in_any_case_and_over_the_end_of_a_line():
    assert marked("From  ACME \n Ltd.", {"who": "Acme Ltd"}) == ("From  [who].", {})


def test_a_value_in_several_places_or_in_none_gets_no_box():
    text = "INV-12 of 2026-03-12, 112.5 kg. Net 40, total 40. Acmeville"
    assert marked(text, {"days": 12, "total": 40, "who": "Acme"}) == (
        text,
        {"days": 0, "total": 2, "who": 0},
    )


def test_two_values_do_not_share_their_one_match():
    assert marked("6 weeks", {"weeks": 6, "hours": 6}) == ("6 weeks", {"weeks": 1, "hours": 1})


def test_the_graph_settles_a_place_but_a_models_first_match_does_not():
    text, spans = "Net 40, total 40", {"total": [[14, 16]]}
    assert marked(text, {"total": 40}, spans=spans) == ("Net 40, total [total]", {})
    assert marked(text, {"total": 40}, spans=spans, producer="model") == (text, {"total": 2})


def test_cells_are_found_in_their_own_row_and_column():
    text = "Cable 2 m 2 5.00 10.00\nPlug 1 5.00 5.00\nPlug 1 5.00 5.00\nTotal 20.00"
    plug = ("Plug", 1, "5.00", "5.00")
    found, unsure = marked(text, rows(("Cable 2 m", 2, "5.00", "10.00"), plug, plug) | {"all": 20})
    lines = [f"[{n}.item] [{n}.qty] [{n}.price] [{n}.sum]" for n in range(3)]
    assert (found.splitlines(), unsure) == ([*lines, "Total [all]"], {})


def test_a_misread_cell_is_not_boxed_in_another_row():
    text = "Cable 2 5.00 10.00\nPlug 3 7.00 21.00"
    found, unsure = marked(text, rows(("Cable", 3, "5.00", "10.00"), ("Plug", 3, "7.00", "21.00")))
    assert found.splitlines()[0] == "[0.item] 2 [0.price] [0.sum]"
    assert unsure == {"0.qty": 0}


def test_equal_cells_stay_unsure_where_no_row_shows_the_columns_order():
    found = marked("Plug 1 5.00 5.00", rows(("Plug", 1, "5.00", "5.00")))
    assert found == ("[0.item] [0.qty] 5.00 5.00", {"0.price": 2, "0.sum": 2})


def test_each_cell_of_a_thousand_rows_is_found():
    cells = [(f"Part no{n}x", 2, f"{n}.25", f"{2 * n}.50") for n in range(1000)]
    assert marked("\n".join(" ".join(map(str, row)) for row in cells), rows(*cells))[1] == {}
