"""Reading an invoice without a model: labelled values, and the rows whose arithmetic holds."""

import re
from collections.abc import Callable
from typing import Any

from babel.numbers import is_currency

from signoff.kit import Case, Reading

from .amounts import read_amounts
from .records import Data
from .values import DATE, LABELS, Found, agreed, day

_SIGNS = {"€": "EUR", "£": "GBP", "₹": "INR"}  # Many currencies are written "$" or "¥".
_NAME = rf"(?!{DATE})[^\W\d][^\n:@]{{0,80}}[^\s,:@](?=[, ]*+$)"
_NUMBER = rf"(?!{DATE})(?=[\w/.-]{{0,30}}\d)\w[\w/.-]{{0,40}}(?<=\w)"
_TITLE = rf"(?im)^ *+{LABELS['credit_note']}(?= *+(?:$|:|#|n[or°]\b|n°|num|[a-z]++-?\d))"


def extract(text: str, case: Case) -> Reading:
    # In typed text, a semicolon or a comma before a label ends a line. No offset moves.
    text = re.sub(r";|,(?= [^\W\d][\w .]{0,20}:)", "\n", re.sub(r"[^\S\n]", " ", text))
    currency, title = _currency(text), re.search(_TITLE, text)
    rows, sums = read_amounts(text, currency.value if currency else None)
    found = {
        "vendor": _labelled(text, LABELS["vendor"] + "(?= *+(?::|$))", _NAME),
        "number": _labelled(text, LABELS["number"], _NUMBER),
        "kind": Found("credit_note", *title.span()) if title else None,
        "issued": _labelled(text, LABELS["issued"], DATE, day),
        "due": _labelled(text, LABELS["due"], DATE, day),
        "currency": currency,
    }
    known = {name: one for name, one in found.items() if one and one.value} | sums
    cells = {f"lines.{n}.{name}": cell for n, row in enumerate(rows) for name, cell in row.items()}
    values = {name: one.value for name, one in known.items()}
    spans = {path: [[one.start, one.end]] for path, one in (known | cells).items()}
    if rows:
        values["lines"] = [{name: cell.value for name, cell in row.items()} for row in rows]
        spans["lines"] = [[min(c.start for c in r.values()), r["amount"].end] for r in rows]
    return Reading(values, spans=spans, has_labels=True)


def edit(words: str, field: str | None, case: Case) -> Reading:
    """Reads "4 March 2027". The kit reads every other edit."""
    return Reading({field: on}) if field in ("issued", "due") and (on := day(words)) else Reading()


def normalise(case: Case) -> Data:
    code = (case.data["currency"] or "").strip().upper()
    return {"currency": _SIGNS.get(code, code) or None}


def _labelled(text: str, label: str, shape: str, read: Callable[[str], Any] = str) -> Found | None:
    """The value after a label, or below one that stands alone. Two that differ leave a blank."""
    beside = rf"(?<![\w-]){label}(?![^\W\d]) *+:? *+#? *+"
    # In a stack of labels, the next line holds the first label's value and not the last one's.
    below = rf"(?<!:\n)(?<!: \n)^ *+{label} *+:? *+\n *+(?=(?:{shape}) *+$)"
    matches = re.finditer(rf"(?im)(?:{beside}|{below})(?P<value>{shape})", text)
    return agreed(Found(read(match["value"]), *match.span("value")) for match in matches)


def _currency(text: str) -> Found | None:
    code, amount = r"\b(?P<code>[A-Z]{3})\b", r"\d[.,]\d\d"
    places = [rf"{code} ?[$-]?[\d.,]{{0,15}}{amount}", rf"{amount} ?{code}"]
    places += [rf"(?i:\b{LABELS['currency']}|\b{LABELS['total']})[ :(\d.,$¥]{{0,20}}{code}"]
    matches = (match for place in places for match in re.finditer(place, text))
    codes = [Found(m["code"], *m.span("code")) for m in matches if is_currency(m["code"])]
    signs = [Found(_SIGNS[m[0]], *m.span()) for m in re.finditer("|".join(_SIGNS), text)]
    return agreed(codes + signs) if codes or "$" not in text else None
