"""Book an invoice: read it, have it reviewed until its sums are right, and save it."""

import json

from signoff.kit import Case, review_graph

from .invoices import rules
from .invoices.records import Data, Invoice
from .namespaces import escape


def name(invoice: Data) -> str:
    """For example "Invoice 1042 from Acme"."""
    kind = "Credit note" if invoice["kind"] == "credit_note" else "Invoice"
    vendor = invoice["vendor"] and f"from {invoice['vendor']}"
    return " ".join(filter(None, [kind, invoice["number"], vendor]))


def place(case: Case) -> tuple[tuple[str, str], str]:
    """The namespace and the key. An invoice has the same ones however often it is sent."""
    words = (case.data[field] or "" for field in ("vendor", "number", "kind"))
    key = [" ".join(each.casefold().split()) for each in words]
    return ("invoices", escape(case.owner)), json.dumps(key, ensure_ascii=False)


def stored(case: Case) -> Data | None:
    item = case.store.get(*place(case)) if case.store else None
    return item.value if item else None


def save(invoice: Invoice, case: Case) -> str:
    if case.store is None:
        raise RuntimeError("There is nowhere to save: compile the graph with a store.")
    verb = "replaces the one that was saved" if stored(case) else "is booked"
    case.store.put(*place(case), case.data)
    return f"{name(case.data)} {verb}: {invoice.in_words()}."


graph = review_graph(
    Invoice,
    save,
    title="Book an invoice",
    subject=name,
    aliases={"supplier": "vendor", "invoice number": "number", "due date": "due", "vat": "tax"},
    extract=rules.extract,
    edit=rules.edit,
    normalise=rules.normalise,
    stored=stored,
    merge=False,  # The lines of two invoices must never be mixed.
)
