"""Where in its source each value of a proposal stands, and which values stand nowhere."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from signoff.domain.documents import NO_TEXT
from signoff.domain.items import Item
from signoff.domain.json_values import words_in
from signoff.domain.references import Reference, Span, fold, in_arguments, search
from signoff.ui.base import readable
from signoff.ui.base.text import Html, clip, tag
from signoff.ui.fields.fields import Field

MAX_SEARCHES = 300
NOT_FOUND = "⚠ Not found in the source"
FROM_SCAN = "⚠ Read from a scan: compare it"


@dataclass(frozen=True, order=True)
class Highlight:
    text: int
    """Which of the item's texts it is in."""
    start: int
    end: int
    position: int
    """Of its field, in the form."""


@dataclass(frozen=True)
class Evidence:
    texts: Sequence[str]
    fields: Sequence[Field]
    highlights: list[Highlight] = field(default_factory=list)
    doubted: set[int] = field(default_factory=set)
    """The positions of the fields that no text bears out."""

    def marked(self, index: int) -> Html:
        """One of the texts, with its highlights. Those that overlap become one."""
        words, parts, done = self.texts[index], list[Html | str](), 0
        for start, end, positions in _merged(sorted(h for h in self.highlights if h.text == index)):
            css = " ".join(f"so-for-{position}" for position in positions)
            title = ", ".join(self.fields[position].label for position in positions[:5])
            parts += [words[done:start], tag("mark", words[start:end], css=css, title=title)]
            done = end
        return tag("span", *parts, words[done:])

    def warning(self) -> str:
        return warning(self.fields[position].label for position in sorted(self.doubted))


def warning(labels: Iterable[str]) -> str:
    """Names doubted fields, where no form has a note under each. Empty if there are none."""
    names = list(labels)
    return f"{NOT_FOUND}: {', '.join(names)}" if names else ""


def is_conversation(item: Item) -> bool:
    return len(item.conversation) > 1 or not item.source


def gather(item: Item, fields: Sequence[Field]) -> Evidence:
    texts, folded = _texts(item)
    found = Evidence(texts, fields)
    # The newest turn that holds the source is the one that the offsets count in.
    holder = next((i for i in reversed(range(len(texts))) if texts[i] == item.source), None)
    before, now = (each if isinstance(each, dict) else {} for each in (item.before, item.data))
    # Only a graph that names a source says that each value was read from it.
    is_read = not (item.conversation or item.calls or item.traits.is_breakpoint)
    searches = 0
    for position, each in enumerate(fields):
        if each.value in readable.BLANK or each.kind == "fixed" or not each.is_proposed:
            continue
        is_top, is_unsupported = len(each.path) == 1, each.name in item.unsupported
        given = item.spans.get(".".join(map(str, each.path)))
        if is_unsupported and (is_top or not any(folded)):
            found.doubted.add(position)
        elif holder is not None and given:
            spans = [s for s in given if 0 <= s[0] < s[1] <= len(texts[holder])]
            found.highlights.extend(Highlight(holder, start, end, position) for start, end in spans)
        elif any(folded) and (each.name not in before or before[each.name] != now.get(each.name)):
            wanted = _plain_values(each.value)[: max(MAX_SEARCHES - searches, 0)]
            needed = [] if is_read else _references(each)[: max(MAX_SEARCHES - searches, 0)]
            searches += len(wanted) + len(needed)
            places = [_locate(folded, partial(search, value=value)) for value in wanted]
            sources = [_locate(folded, reference.find) for reference in needed]
            found.highlights.extend(
                Highlight(*place, position) for place in {*places, *sources} if place
            )
            if is_unsupported:
                is_doubted = None in places
            elif item.spans or item.producer or each.options:
                is_doubted = False  # Such a graph knows better: "tomorrow" bears out a date.
            elif is_read:
                is_doubted = None in places and each.kind != "paragraph"
            else:
                is_doubted = None in sources and bool(missing(item, each))
            if is_doubted:
                found.doubted.add(position)
    return found


def doubt(item: Item, field: Field) -> str:
    """What to say under a doubted field. In a command or a list, it names the part."""
    if item.source == NO_TEXT:
        return FROM_SCAN
    parts = missing(item, field) if item.conversation or item.calls else []
    if not parts or parts == [str(field.value).strip()]:
        return NOT_FOUND
    return f"{NOT_FOUND}: {clip(', '.join(parts), 200)}"


def missing(item: Item, field: Field) -> list[str]:
    """The addresses, ids and amounts in a field that nothing on the card mentions."""
    beside = " ".join(words_in([item.owner, item.state, item.context]))
    folded = [*_texts(item)[1], fold(beside)]
    return [r.said for r in _references(field)[:MAX_SEARCHES] if not _locate(folded, r.find)]


def _texts(item: Item) -> tuple[list[str], list[str]]:
    """As shown, and as searched. What the assistant said is no evidence for what it proposes."""
    if not is_conversation(item):
        return [item.source or ""], [fold(item.source or "")]
    turns = item.conversation
    folded = ["" if turn["role"] == "assistant" else fold(turn["text"]) for turn in turns]
    return [turn["text"] for turn in turns], folded


def _references(field: Field) -> list[Reference]:
    return [*dict.fromkeys(in_arguments(field.value, str(field.path[-1])))]


def _plain_values(value: Any) -> list[Any]:
    entries = value if isinstance(value, list) else [value]
    return [e for e in entries if type(e) in (str, int, float) and str(e).strip()]


def _locate(texts: list[str], find: Callable[[str], Span | None]) -> tuple[int, int, int] | None:
    found = ((index, find(texts[index])) for index in reversed(range(len(texts))))
    return next(((index, *span) for index, span in found if span), None)


def _merged(highlights: Sequence[Highlight]) -> Iterator[tuple[int, int, list[int]]]:
    start, end, positions = 0, 0, dict[int, None]()
    for highlight in highlights:
        if highlight.start >= end:
            if positions:
                yield start, end, list(positions)
            start, positions = highlight.start, {}
        end = max(end, highlight.end)
        positions[highlight.position] = None
    if positions:
        yield start, end, list(positions)
