"""What the invoice's rules take from a text, and what they leave blank."""

import pytest

from graphs.invoices.rules import extract
from signoff.kit.values import to_json


def read(text):
    return to_json(extract(text, None).values)


def rows(text):
    return [list(line.values()) for line in read(text).get("lines", [])]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("vendor: Acme, Inc., number: A-7", {"vendor": "Acme, Inc.", "number": "A-7"}),
        ("From\nAcme Ltd\nBill to\nInitech", {"vendor": "Acme Ltd"}),
        ("Rechnung Nr. 7/27 vom 03.04.2027", {"number": "7/27", "issued": "2027-04-03"}),
        (
            "Invoice date: 25/04/2027 Due: May 3rd, 2027",
            {"issued": "2027-04-25", "due": "2027-05-03"},
        ),
        ("Date d'échéance\n1er août 2027", {"due": "2027-08-01"}),
        ("Total: $1,234.50 USD", {"currency": "USD", "total": 1234.5}),
        ("Total TTC\u00a01\u202f234,50 €", {"currency": "EUR", "total": 1234.5}),
        (
            "Credit note CN-3\nTotal (50.00)",
            {"number": "CN-3", "kind": "credit_note", "total": -50},
        ),
        ("Total 100.00\nVAT 20% 20.00\nAmount due 120.00", {"tax": 20, "total": 120}),
        ("Subtotal 100.00\nGST 5.00\nSales tax 7.00\nTotal 112.00", {"tax": 12, "total": 112}),
    ],
)
def test_labelled_values_are_read(text, values):
    assert read(text) == values


@pytest.mark.parametrize(
    "text",
    [
        "Issued: 03/04/2027",
        "Issued: 03/04/2027\nDate: 25/04/2027",
        "Due: 30 February 2027",
        "Order date: 4 March 2027",
        "Date:\nDue:\n4 March 2027\n4 April 2027",
        "Currency: $",
        "Pay £ or €",
        "Total: 1,234",
        "Total: 1.234",
        "Total 100.00\nTotal 120.00",
        "Total 150 750.00",
        "Tax: 20%",
        "VAT number 123456789",
        "Invoice 14 December 2026",
        "Invoice no. 1\nInvoice no. 2",
        "From: ann@example.com",
        "From: March 1, 2027",
        "Credit note -50.00",
        "Acme Ltd\n1 High Street",
        "Desks 2 1,200 2,400",
        "Desks 2 100.00 250.00",
        "Delivery 35.00",
        "Phone 2 3 6",
    ],
)
def test_what_is_unlabelled_or_in_doubt_stays_blank(text):
    assert read(text) == {}


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("A4 paper, 80 g 10 4.50 20% 45.00", ["A4 paper, 80 g", 10, 4.5, 45]),
        ("3 x Cable $3.33 $10.00", ["Cable", 3, 3.33, 10]),
        ("Tea 4.50 10 45.00", ["Tea", 10, 4.5, 45]),
        ("Item Price Qty Amount\nTea 4 10 40", ["Tea", 10, 4, 40]),
        ("Bureaux 2 1 200,00 2 400,00", ["Bureaux", 2, 1200, 2400]),
        ("Chaises 10 120,00 1 200,00", ["Chaises", 10, 120, 1200]),
        ("Screws 1,000 0.12 120.00", ["Screws", 1000, 0.12, 120]),
        ("Return -2 $5.00 -$10.00", ["Return", -2, 5, -10]),
        ("2 pcs 5.00 10.00", [2, 5, 10]),
        ("AB12 2 BX 5.00 10.00", [2, 5, 10]),
    ],
)
def test_a_row_is_taken_if_its_arithmetic_holds(text, row):
    assert rows(text) == [row]


def test_the_sums_settle_what_a_comma_means():
    assert rows("Desks 2 x 1,200 2,400\nTotal 2,400") == []
    settled = read("Desks 2 x 1,200 2,400\nTax 240\nTotal 2,640")
    assert (settled["lines"][0]["unit_price"], settled["total"]) == (1200, 2640)


def test_prices_include_tax_only_if_the_words_and_the_sums_say_so():
    assert read("Tea 2 6.00 12.00\nTotal 12.00\nIncl. VAT 20% 2.00")["tax_included"] is True
    assert "tax_included" not in read("Tea 2 6.00 12.00\nVAT 2.40\nTotal incl. VAT 14.40")
    assert "tax_included" not in read("Tea 2 6.00 12.00\nVAT 2.00\nTotal 12.00")
