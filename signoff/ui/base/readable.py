"""Any JSON value, laid out for reading."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any

from signoff.domain.items import OMIT
from signoff.ui.base import outline, wording
from signoff.ui.base.text import Html, exact, fold, tag

LayOut = Callable[[Sequence[Html]], Html]

BLANK: tuple[Any, ...] = (None, "", [], {})
MAX_ENTRIES = 100
"""Of one list or mapping, before the rest is folded."""
MAX_ELEMENTS = 3000
"""Of one list or mapping. A browser takes seconds over ten times as many, even in a fold."""
FEW_ELEMENTS = 30
SHORT = 30
MINOR = "Ids and blank fields"
MAX_DEPTH = 60
_MADE_UP_ID = re.compile(r"\w{0,10}[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class Block(Html):
    """A view of one or more fields that names them itself, and takes the whole width."""


def draw(value: Any, depth: int = 0) -> Html:
    """Labelled lines for a mapping, a list for a list. A long tail is folded, and none is cut."""
    if isinstance(value, Block):
        return value
    if not isinstance(value, dict | list) or not value or depth >= MAX_DEPTH:
        return exact(words(value), "span")
    if isinstance(value, dict):
        pairs = ((wording.field_name(str(k)), draw(v, depth + 1)) for k, v in value.items())
        return lines(pairs)
    if all(map(_is_short, value)):
        return exact(", ".join(value), "span")
    return bullets(draw(entry, depth + 1) for entry in value)


def lines(pairs: Iterable[tuple[str, Html]]) -> Html:
    listed = list(pairs)
    drawn = _affordable([value for _, value in listed[:MAX_ENTRIES]])
    drawn += [value for _, value in listed[MAX_ENTRIES:]]
    entries = [
        tag("dd", value, css="so-wide")
        if isinstance(value, Block)
        else Html(exact(name, "dt").markup + tag("dd", value).markup)
        for (name, _), value in zip(listed, drawn, strict=True)
    ]
    return _fold_tail(entries, MAX_ENTRIES, lambda e: tag("dl", *e, css="so-values"), "fields")


def bullets(entries: Iterable[Html], noun: str = "entries") -> Html:
    listed = [tag("li", entry) for entry in entries]
    return with_tail(listed, lambda part: tag("ul", *part, css="so-list"), noun)


def is_made_up_id(value: Any) -> bool:
    """Such an id tells a reviewer nothing."""
    return isinstance(value, str) and bool(_MADE_UP_ID.fullmatch(value))


def small_print(pairs: Iterable[tuple[str, Any]]) -> Html | None:
    """Labelled ids and blanks, on one line."""
    listed = list(pairs)
    said = [f"{name}: {words(value)}" for name, value in listed if value not in BLANK]
    if blank := [name for name, value in listed if value in BLANK]:
        said.append(f"Blank: {', '.join(blank)}")
    return exact(" · ".join(said), "span") if said else None


def with_tail(entries: Sequence[Html], lay_out: LayOut, noun: str = "entries") -> Html:
    """All the entries. Those of a long tail are on the page too, and one click opens them."""
    sizes = accumulate(map(_elements, entries[:MAX_ENTRIES]))
    return _fold_tail(entries, max(sum(size <= MAX_ELEMENTS for size in sizes), 1), lay_out, noun)


def _fold_tail(entries: Sequence[Html], in_view: int, lay_out: LayOut, noun: str) -> Html:
    head, tail = lay_out(entries[:in_view]), entries[in_view:]
    if not tail:
        return head
    rest = lay_out(tail)
    rest = rest if _elements(rest) <= MAX_ELEMENTS // 3 else outline.draw(rest)
    summary = f"Show the other {len(tail):,} of {len(entries):,} {noun}"
    return tag("div", head, fold(summary, rest, css="so-tail"))


def _affordable(values: Sequence[Html]) -> list[Html]:
    """A short field stays in view, however much the ones before it have taken."""
    kept, room = [], MAX_ELEMENTS
    for value in values:
        if room > 0 or _elements(value) <= FEW_ELEMENTS:
            room -= _elements(value)
            kept.append(value)
        else:
            text = outline.draw(value)
            summary = f"Show its {text.markup.count('&#10;') + text.markup.count('<div>'):,} lines"
            kept.append(fold(summary, text, css="so-tail"))
    return kept


def _elements(drawn: Html) -> int:
    return drawn.markup.count("</")


def _is_short(entry: Any) -> bool:
    """Whether it can stand among others between commas, and still be read as it is."""
    is_text = isinstance(entry, str) and 0 < len(entry) <= SHORT
    return is_text and "," not in entry and entry == " ".join(entry.split())


def essentials(value: Any) -> Any:
    """`value` without the blanks and ids in its mappings."""
    if isinstance(value, list):
        return [essentials(entry) for entry in value]
    if not isinstance(value, dict):
        return value
    return {
        key: essentials(entry)
        for key, entry in value.items()
        if entry not in BLANK and key != "id" and not key.endswith("_id")
    }


def spelt_out(changes: Mapping[str, Any]) -> dict[str, Any]:
    """A reviewer's changes, with words for the values that would all read as a dash."""

    def spelt(value: Any) -> Any:
        if value == OMIT:
            return "(left out)"
        return "(no value)" if value is None else "(empty)" if value in BLANK else value

    return {name: spelt(value) for name, value in changes.items()}


def of_changes(changes: Any) -> Any:
    """As `spelt_out`, for the value of any decision but a reply. It may answer several calls."""
    if not isinstance(changes, dict):
        return changes
    answers = changes.get("calls") if len(changes) == 1 else None
    if not (answers and isinstance(answers, list) and all(isinstance(a, dict) for a in answers)):
        return spelt_out(changes)
    return {"calls": [_spelt_answer(answer) for answer in answers]}


def _spelt_answer(answer: dict[str, Any]) -> dict[str, Any]:
    value = answer.get("value")
    return answer | {"value": spelt_out(value)} if isinstance(value, dict) else answer


def words(value: Any) -> str:
    if value in BLANK:
        return "—"
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, default=str).removesuffix(".0")
