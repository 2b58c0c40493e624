"""The parts of a tool call that an agent cannot make up, and where a text mentions them.

An address, an account, an amount, an id or a URL must have come from somewhere. A command, a path,
a query or a subject is the agent's own work, apart from any such thing inside it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

Span = tuple[int, int]

MAX_NEAR_MISSES = 200
"""How often a value may turn up inside longer words before the search for it ends."""
MAX_SCANNED = 20_000
_SHORT = 120

# What the last word of an argument's name says about it.
_AMOUNTS = {"amount", "price", "total", "subtotal", "cost", "fee", "salary", "cents", "balance"}
_AMOUNTS |= {"refund", "payment", "usd", "eur", "gbp", "tip", "budget"}
_IDS = {"id", "uuid", "pid", "number", "no", "account", "iban", "bic", "sku", "card", "wallet"}
_IDS |= {"order", "invoice", "ticket", "phone", "ip", "arn"}
_PARTIES = {"to", "cc", "bcc", "recipient", "payee", "beneficiary", "assignee", "attendee"}
_PARTIES |= {"address", "street", "customer", "username"}
_CODE = {"content", "code", "script", "source", "str", "string", "patch", "diff", "pattern"}
_NAMED = {"name", "title", "branch", "tag", "label", "version", "model", "key", "path", "slug"}
_NAMED |= {"file", "filename", "query", "subject", "memo"}
_NAMED |= {"algorithm", "encoding", "type", "format"}
# And the words before it, of an id that names nothing in the world.
_OWN = {"idempotency", "request", "trace", "correlation", "call", "line", "page", "port", "sort"}
# And of an amount that only narrows a search.
_BOUNDS = {"max", "min", "maximum", "minimum"}
_COUNTS = "one two three four five six seven eight nine ten eleven twelve"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety hundred"
_IN_WORDS = dict(enumerate(_COUNTS.split(), 1)) | {1000: "thousand"}
_IN_WORDS |= {10 * n: word for n, word in enumerate(_TENS.split(), 2)}

_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[a-z]{2,24}\b(?!:\S)", re.I)
_URL = re.compile(r"\bhttps?://(?:[^\s/@]{1,200}@)?([\w.-]+)([^\s\"'<>)\]|]*)", re.I)
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3,7}(?: ?[A-Z\d]{1,3})?\b")
_KEYED = re.compile(r"(?:\b|_)id\s{0,3}=\s{0,3}'?([\w-]{0,40}\d{3}[\w-]{0,40})", re.I)
_PHONE = re.compile(r"\+\d[\d ().-]{7,20}")
_ID = re.compile(
    r"[a-z]{1,5}_(?=\w*\d\w*\d)\w{4,}"  # cus_9fK2a
    r"|[A-Z]{1,5}-\d{3,}[\d-]*"  # INV-2041
    r"|(?=[A-Z]+\d+[A-Z]+\d)[A-Z\d]{6,}"  # XK4P9Z
    r"|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"
    r"|(?!127\.|0\.)\d{1,3}(?:\.\d{1,3}){3}"
)
_NOWHERE = re.compile(r"(?:^|[.@])(?:localhost|127\.0\.0\.1|0\.0\.0\.0)$")
_NO_PARTY = re.compile(
    r".{0,2}|[A-Z]{3}|\d{4}-\d\d-\d\d.*|\d\d?:\d\d.*|\S*/\S*|\S*\.\w{1,4}|\d{1,4}"
)


@dataclass(frozen=True)
class Reference:
    kind: Literal["email", "url", "id", "phone", "amount", "name"]
    said: str

    def find(self, folded: str) -> Span | None:
        """In a text that has been through `fold`."""
        said = fold(self.said)
        match self.kind:
            case "email":
                return _match(rf"(?<![\w.+-]){re.escape(said)}(?![\w-]|\.\w)", folded)
            case "url":
                return _url(said, folded)
            case "amount":
                return _amount(float(said), folded)
            case "phone":  # With or without its country's code.
                digits = re.findall(r"\d", said)[-9:]
                return _match(r"[ ().-]{0,2}".join(digits) + r"(?!\d)", folded)
            case "id":
                spaced = r"[ -]?".join(re.findall(r"[^\W_]", said)) if len(said) > 7 else None
                whole = _match(rf"(?<![^\W_]){re.escape(said)}(?![^\W_])", folded)
                return whole or (_match(rf"\b{spaced}\b", folded) if spaced else None)
            case "name":  # Its parts may come in another order.
                parts = [search(folded, word) for word in re.findall(r"\w+", said)]
                return search(folded, said) or (parts[0] if parts and all(parts) else None)


def in_arguments(value: Any, name: str = "") -> Iterator[Reference]:
    """`name` is that of the argument, or of the innermost field, which holds `value`."""
    if isinstance(value, dict):
        for key, entry in value.items():
            yield from in_arguments(entry, str(key))
    elif isinstance(value, list):
        for entry in value:
            yield from in_arguments(entry, name)
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()) or [""]
        yield from _in_value(str(value).strip(), words)


def search(folded: str, value: str | float) -> Span | None:
    """Where a value stands whole, a number in any of its usual spellings."""
    for spelling in _spellings(value):
        start = -1
        for _ in range(MAX_NEAR_MISSES):
            if (start := folded.find(spelling, start + 1)) < 0:
                break
            end = start + len(spelling)
            if stands_whole(folded, start, end):
                return start, end
    return None


def stands_whole(folded: str, start: int, end: int) -> bool:
    before, after = folded[max(start - 2, 0) : start][::-1], folded[end : end + 2]
    return not (_runs_on(folded[start], before) or _runs_on(folded[end - 1], after))


def fold(words: str) -> str:
    return words.replace("İ", "i").lower()  # The one letter whose small form is longer.


def _in_value(said: str, words: list[str]) -> Iterator[Reference]:
    last = {words[-1], words[-1].removesuffix("s"), words[-1].removesuffix("es")}
    if last & _CODE or not said:
        return
    if inside := list(_inside(said[:MAX_SCANNED])):
        yield from inside
    elif len(said) > _SHORT or "://" in said:
        return
    elif _PHONE.fullmatch(said) or ("phone" in words and len(re.findall(r"\d", said)) > 6):
        yield Reference("phone", said)
    elif last & _AMOUNTS and re.fullmatch(r"-?\d+(\.\d+)?", said):
        if float(said) and _BOUNDS.isdisjoint(words):
            yield Reference("amount", said)
    elif _is_id(said, last) and _OWN.isdisjoint(words):
        yield Reference("id", said)
    elif _PARTIES & (set(words) if "name" in last else last) and not _NO_PARTY.fullmatch(said):
        yield Reference("name", said)


def _is_id(said: str, last: set[str]) -> bool:
    if last & _IDS:  # One digit is more often a position in the agent's own list.
        return len(said) > 1 and any(map(str.isdigit, said))
    return not last & _NAMED and bool(_ID.fullmatch(said))


def _inside(words: str) -> Iterator[Reference]:
    for url in _URL.finditer(words):
        if not _NOWHERE.search(url[1]):
            yield Reference("url", url[0].rstrip(".,;:!?"))
    words = _URL.sub(" ", words)
    # A placeholder is the agent's own, unless it is the whole argument.
    emails = (each for each in _EMAIL.findall(words) if each == words or "@example." not in each)
    yield from (Reference("email", each) for each in emails)
    ibans = (each for each in _IBAN.findall(words) if len(re.findall(r"\d", each)) > 9)
    yield from (Reference("id", each) for each in (*ibans, *_KEYED.findall(words)))


def _url(said: str, folded: str) -> Span | None:
    """An agent may find its own way around a site that was named, but not to a numbered page."""
    if not (url := _URL.match(said)):
        return None
    host = url[1].removeprefix("www.")
    sites = [host, host.removeprefix("api."), host.removeprefix("docs.")]
    named = (_match(rf"(?<![\w-]){re.escape(each)}(?![\w-]|\.\w)", folded) for each in sites)
    numbers = re.findall(r"(?<=/)[^/?#]*\d{3}[^/?#]*", url[2].partition("?")[0])
    if not all(search(folded, number) for number in numbers):
        return None
    return (site := next(filter(None, named), None)) and (search(folded, said) or site)


def _amount(amount: float, folded: str) -> Span | None:
    """Payment services count in cents, and people write "5k"."""
    amount = abs(amount)
    spelt: list[str | float] = [amount]
    if amount.is_integer():
        spelt += [amount / 100] if amount >= 100 else []
        spelt += [f"{amount / 1000:g}k"] if amount >= 1000 else []
        spelt += [_IN_WORDS[int(amount)]] if amount in _IN_WORDS else []
    return next(filter(None, (search(folded, each) for each in spelt)), None)


def _match(pattern: str, folded: str) -> Span | None:
    return found.span() if (found := re.search(pattern, folded)) else None


def _spellings(value: str | float) -> list[str]:
    if isinstance(value, str):
        return [fold(value.strip())]
    english = [f"{value:,}".removesuffix(".0"), f"{value:,}"]
    if abs(value) < 1e15 and round(value, 2) == value:
        english.append(f"{value:,.2f}")
    marks = [("", "."), (",", "."), ("", ","), (" ", ","), ("\N{NO-BREAK SPACE}", ","), (".", ",")]
    tables = [str.maketrans({",": thousands, ".": point}) for thousands, point in marks]
    return list(dict.fromkeys(number.translate(table) for number in english for table in tables))


def _runs_on(edge: str, beyond: str) -> bool:
    """Whether a match is only a part: "Go" of "Google", or 40 of 140 or of 40.5."""
    if edge.isdigit():
        return beyond[:1].isdigit() or (beyond[:1] in ".," and beyond[1:].isdigit())
    # From Thai onwards, scripts put no space between words.
    return all(letter.isalnum() and letter < "\u0e00" for letter in (edge, beyond[:1]))
