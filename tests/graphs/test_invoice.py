"""The invoice workflow under plain LangGraph: its sums, its duplicates, and a model's reading."""

import pytest

from graphs import invoice

HEAD = "Vendor: Acme\nInvoice no. A-1\nDate: 4 March 2027\nCurrency: EUR\n"
WHOLE = HEAD + "Tea 2 0.10 0.20\nJam 2 0.05 0.10\nVAT 0.06\nTotal 0.36"
WITH_FEE = HEAD + "Tea 2 4.50 9.00\nDelivery 5.25\nTotal 14.25"
OTHER = HEAD.replace("Acme", "ACME") + "Oil 3 2.00 6.00\nTotal 6.00"


def line(description, amount, quantity=None, unit_price=None):
    return {
        "description": description,
        "quantity": quantity,
        "unit_price": unit_price,
        "amount": amount,
    }


TEA, FEE = line("Tea", 9, 2, 4.5), line("Delivery", 5.25)


@pytest.fixture
def workflow():
    return invoice.graph


@pytest.fixture
def saved(store):
    return lambda: [item.value for item in store.search(("invoices",))]


def approve(**changes):
    return {"action": "approve", "value": changes}


def marked(card):
    return {path: card["source"][slice(*at[0])] for path, at in card["spans"].items() if at}


def test_what_is_saved_is_what_was_shown_with_exact_sums(talk, store):
    card = talk(WHOLE)
    state = talk(WHOLE, "yes", owner="kim@example.com")
    assert state["answer"] == "Invoice A-1 from Acme is booked: 0.36 EUR in 2 lines."
    (item,) = store.search(("invoices",))
    assert (item.namespace, item.value) == (("invoices", "kim%40example%2Ecom"), card["data"])


def test_a_missed_line_must_be_added(talk, saved):
    card = talk(WITH_FEE, "yes", approve(lines=[TEA, FEE | {"amount": 5.24}]))
    assert card["errors"] == {
        "total": "The lines come to 14.24, which is 0.01 less than the total. Is a line missing?"
    }
    assert saved() == []
    talk(WITH_FEE, approve(lines=[TEA, {"description": "Delivery", "amount": 5.25}]))
    assert saved()[0]["lines"] == [TEA, FEE]


@pytest.mark.parametrize(
    ("currency", "quantity", "price", "amount", "holds"),
    [
        ("EUR", 1.5, 0.35, 0.53, True),
        ("EUR", 1.5, 0.35, 0.52, True),
        ("EUR", 3, 33.33, 100, True),
        ("JPY", 1.5, 333, 500, True),
        ("EUR", 1.5, 333, 500, False),
        ("EUR", 2, 10, 20.01, False),
        ("EUR", 1000, 0.12, 124, False),
    ],
)
def test_only_rounding_may_explain_a_lines_difference(
    talk, currency, quantity, price, amount, holds
):
    lines = [line("Fee", 0), line("Tea", amount, quantity, price)]
    state = talk(WITH_FEE, approve(currency=currency, lines=lines, total=amount))
    assert (state["phase"] == "saved") == holds
    assert holds or state["errors"]["lines"].startswith(f"Lines 2 › Amount: {quantity} × ")


@pytest.mark.parametrize(
    "changes",
    [
        {"lines": [TEA, FEE, line("Discount", -4)], "total": 10.25},
        {"lines": [line("Tea, 10% off", 8.1, 2)], "tax": 0.81, "total": 8.91},
        {"lines": [TEA], "tax": 1.5, "tax_included": True, "total": 9},
        {"kind": "credit_note", "lines": [line("Tea", -9, -2, 4.5)], "tax": -1, "total": -10},
    ],
    ids=["discount", "discount in a line", "tax included", "credit note"],
)
def test_the_usual_kinds_of_invoice_can_be_booked(talk, saved, changes):
    talk(WITH_FEE, approve(**changes))
    assert saved()[0].items() >= changes.items()


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"tax": 1.5, "total": 9}, "Do the prices include tax?"),
        ({"total": 8}, "1.00 more than the total. Is a discount missing?"),
        ({"lines": [], "total": 0}, "Add each line."),
        ({"lines": [TEA, {"description": "Fee"}]}, "What does this line come to?"),
        ({"lines": [TEA | {"discount": 5}], "total": 9}, "Discount"),
        ({"total": 1e300}, "15 digits"),
        ({"currency": "$"}, "as its code"),
    ],
)
def test_a_faulty_invoice_comes_back_and_says_why(talk, saved, changes, said):
    assert said in " ".join(talk(WITH_FEE, approve(**changes))["errors"].values())
    assert saved() == []


def test_what_is_in_doubt_is_asked_and_can_be_answered_in_words(talk):
    text = "Vendor: Acme\nNumber: 7\nIssued: 03/04/2027\nCurrency: $\nTotal: 1,234"
    card = talk(text)
    assert [card["data"][name] for name in ("issued", "currency", "total")] == [None] * 3
    assert card["errors"].keys() == {"issued", "currency", "lines", "total"}
    data = talk(text, "issued is 3 April 2027; currency is usd")["data"]
    assert (data["issued"], data["currency"]) == ("2027-04-03", "USD")


def test_each_cell_keeps_its_place_when_a_row_is_added_above_it(talk):
    assert marked(talk(WITH_FEE))["lines"] == "Tea 2 4.50 9.00"
    places = marked(talk(WITH_FEE, {"action": "edit", "value": {"lines": [FEE, TEA]}}))
    assert {path: words for path, words in places.items() if "lines" in path} == {
        "lines.1.description": "Tea",
        "lines.1.quantity": "2",
        "lines.1.unit_price": "4.50",
        "lines.1.amount": "9.00",
    }
    assert (places["issued"], places["total"]) == ("4 March 2027", "14.25")


def test_a_number_that_is_taken_shows_what_it_would_replace_and_mixes_nothing(talk, saved):
    alone, first = talk(OTHER), talk(WHOLE, "yes")
    card = talk(OTHER)
    assert (card["before"], card["data"]) == (first["data"], alone["data"])
    assert "Approving replaces it" in card["notice"]
    assert "replaces the one that was saved" in talk(OTHER, "yes")["answer"]
    assert saved() == [alone["data"]]
    assert talk(OTHER, approve(number="A-2"))["phase"] == "saved"
    assert len(saved()) == 2


def test_a_number_that_is_taken_unseen_brings_the_card_back(talk, begin, saved):
    waiting, renumbered = begin(invoice, OTHER), begin(invoice, OTHER.replace("A-1", "A-2"))
    first = talk(WHOLE, "yes")["data"]
    for card in (waiting("yes"), renumbered(approve(number="a-1"))):
        assert (card["before"], len(card["data"]["lines"])) == (first, 1)
        assert "Approving replaces it" in card["notice"]
    assert saved() == [first]


def test_a_models_lines_replace_those_of_the_rules(talk, saved, model_server):
    lines = [TEA | {"description": "tea"}, FEE | {"quantity": 1, "unit_price": 5.25}]
    model_server.always["extract"] = {"lines": lines, "total": 99, "due": "2027-04-03"}
    card = talk(WITH_FEE)
    assert (card["data"]["lines"], card["data"]["total"]) == (lines, 14.25)
    assert sorted(card["unsupported"]) == ["due", "lines"]
    assert marked(card)["lines.0.amount"] == "9.00"
    assert talk(WITH_FEE, "yes")["data"] == saved()[0]


def test_a_model_reads_what_the_rules_cannot_and_its_sums_are_checked_too(talk, model_server):
    text = "Acme 发票 77，2027年3月4日。茶 9.00，运费 5.25，合计 14.25 CNY"
    read = {"vendor": "Acme", "number": "77", "issued": "2027-03-04", "total": 14.25}
    model_server.says(read | {"lines": [line("茶", 9), line("运费", 5.25)]})
    model_server.says(read | {"lines": [line("茶", 9)]})
    card = talk(text)
    assert (card["producer"], card.keys() & {"errors", "unsupported"}) == ("model", set())
    assert "5.25 less than the total" in talk(text)["errors"]["total"]
