"""Where in its source each value of a proposal stands, and which values stand nowhere."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from signoff.items import Item
from signoff.ui import values
from signoff.ui.fields import Field
from signoff.ui.text import Html, tag

MAX_SEARCHES = 300
MAX_NEAR_MISSES = 200
"""How often a value may turn up inside longer words before the search for it ends."""


@dataclass(frozen=True, order=True)
class Mark:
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
    marks: list[Mark] = field(default_factory=list)
    doubted: set[int] = field(default_factory=set)
    """The positions of the fields that no text bears out."""

    def marked(self, index: int) -> Html:
        """One of the texts, with its marks. Those that overlap become one."""
        words, parts, done = self.texts[index], list[Html | str](), 0
        for start, end, positions in _merged(sorted(m for m in self.marks if m.text == index)):
            css = " ".join(f"so-for-{position}" for position in positions)
            title = ", ".join(self.fields[position].label for position in positions[:5])
            parts += [words[done:start], tag("mark", words[start:end], css=css, title=title)]
            done = end
        return tag("span", *parts, words[done:])


def is_conversation(item: Item) -> bool:
    return len(item.conversation) > 1 or not item.source


def gather(item: Item, fields: Sequence[Field]) -> Evidence:
    texts = [t["text"] for t in item.conversation] if is_conversation(item) else [item.source or ""]
    found = Evidence(texts, fields)
    # The newest turn that holds the source is the one that the offsets count in.
    holder = next((i for i in reversed(range(len(texts))) if texts[i] == item.source), None)
    folded, searches = [_fold(words) for words in texts], 0
    if is_conversation(item):  # What the assistant said is no evidence for what it proposes.
        turns = zip(item.conversation, folded, strict=True)
        folded = ["" if turn["role"] == "assistant" else words for turn, words in turns]
    before, now = (each if isinstance(each, dict) else {} for each in (item.before, item.data))
    for position, each in enumerate(fields):
        if each.value in values.BLANK or each.kind == "fixed":
            continue
        if each.name in item.unsupported:
            found.doubted.add(position)
        elif holder is not None and item.spans.get(each.name) and len(each.path) == 1:
            spans = [s for s in item.spans[each.name] if 0 <= s[0] < s[1] <= len(texts[holder])]
            found.marks.extend(Mark(holder, start, end, position) for start, end in spans)
        elif any(folded) and (each.name not in before or before[each.name] != now.get(each.name)):
            for value in _plain_values(each.value):
                if (searches := searches + 1) > MAX_SEARCHES:
                    break
                if place := _search(folded, value):
                    found.marks.append(Mark(*place, position))
                elif not (item.spans or item.producer or each.options or _is_composed(item, each)):
                    # A graph that gives spans knows better: "tomorrow" bears out a date.
                    found.doubted.add(position)
    return found


def _is_composed(item: Item, field: Field) -> bool:
    """An agent writes a mail's body itself, so nobody expects to find it in the conversation."""
    return field.kind == "paragraph" and bool(item.calls or item.format == "breakpoint")


def _plain_values(value: Any) -> list[Any]:
    entries = value if isinstance(value, list) else [value]
    return [e for e in entries if type(e) in (str, int, float) and str(e).strip()]


def _search(texts: Sequence[str], value: str | float) -> tuple[int, int, int] | None:
    for index in reversed(range(len(texts))):
        words = texts[index]
        for spelling in _spellings(value):
            start = -1
            for _ in range(MAX_NEAR_MISSES):
                if (start := words.find(spelling, start + 1)) < 0:
                    break
                end = start + len(spelling)
                before, after = words[max(start - 2, 0) : start][::-1], words[end : end + 2]
                if not (_runs_on(spelling[0], before) or _runs_on(spelling[-1], after)):
                    return index, start, end
    return None


def _spellings(value: str | float) -> list[str]:
    if isinstance(value, str):
        return [_fold(value.strip())]
    english = [f"{value:,}".removesuffix(".0")]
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


def _fold(words: str) -> str:
    return words.replace("İ", "i").lower()  # The one letter whose small form is longer.


def _merged(marks: Sequence[Mark]) -> Iterator[tuple[int, int, list[int]]]:
    start, end, positions = 0, 0, dict[int, None]()
    for mark in marks:
        if mark.start >= end:
            if positions:
                yield start, end, list(positions)
            start, positions = mark.start, {}
        end = max(end, mark.end)
        positions[mark.position] = None
    if positions:
        yield start, end, list(positions)
