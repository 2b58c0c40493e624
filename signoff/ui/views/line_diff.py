"""Two versions of a text as one, by line and by word, and a patch in the same form."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from signoff.domain.words import counted, shared_start
from signoff.ui.base.text import Html, fold, tag
from signoff.ui.views import highlight, passages
from signoff.ui.views.word_diff import MAX_COMPARED, compared

CONTEXT_LINES = 3
MIN_FOLDED = 4
MAX_BY_WORD = 100_000
"""Characters of one stretch of changed lines."""
MAX_ROWS = 600
"""Past this many, a stretch of lines is one element. An element for each would stall a browser."""
MAX_MARKS = 2000
"""With more changed words, whole lines are marked."""
MAX_HUNKS = 20
"""Of a patch, that are highlighted."""
MIN_SHARED = 0.3
"""Lines that share less are different ones, and marking their words would only be noise."""

# Chinese and Japanese put no space between words, so each of their characters counts as one.
_WORD = re.compile(r"(?:[0-9A-Za-z_]|[^\x00-\x7f\s\u3040-\u9fff])++|\S")
_HUNK = re.compile(r"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")
_FILE = re.compile(r"(?:\+\+\+|\*\*\* \w+ File:) ([^\t]*)")
_ROWS = {"-": "so-went", "+": "so-came", " ": "so-same", "": "so-same", "@": "so-head"}


class Line(NamedTuple):
    sign: str
    """A key of `_ROWS`. "@" is a patch's heading, which has no sign of its own."""
    text: str
    styles: str
    changed: str = ""
    """An "x" for each character that went or came, and for the line's end. Else a space."""


class Diff(NamedTuple):
    drawn: Html
    went: int
    came: int
    only_spaces: bool


def of_texts(old: str, new: str, language: str | None) -> Diff:
    # Where only some lines end in CR LF, the CR stays in its line, and is named there.
    is_crlf = all(text.count("\n") == text.count("\r\n") for text in (old, new))
    texts = [text.replace("\r\n", "\n") if is_crlf else text for text in (old, new)]
    if all(text.endswith("\n") and text != "\n" for text in texts if text):
        texts = [text.removesuffix("\n") for text in texts]
    before, after = (_lines(text.split("\n") if text else [], language) for text in texts)
    lines: list[Line] = []
    for is_same, went, came in compared([n.text for n in before], [n.text for n in after]):
        lines += after[came] if is_same else _replaced(before[went], after[came])
    return _diff(lines)


def of_patch(patch: str, language: str | None) -> Diff:
    """Each line of it is shown, also one that no patch should have."""
    lines: list[Line] = []
    signed = _signed(re.sub(r"(?<!\r)\r\n", "\n", patch).removesuffix("\n").split("\n"))
    if patch.count("\n") > MAX_COMPARED:
        plain = (Line(n.sign, n.text, highlight.PLAIN * len(n.text), _whole(n)) for n in signed)
        return _diff(list(plain))
    for number, (is_head, group) in enumerate(groupby(signed, lambda line: line.sign == "@")):
        part = list(group)
        if is_head:
            lines += part
            for file in filter(None, (_FILE.match(line.text) for line in part)):
                language = passages.language_of_file(file[1])
            continue
        is_affordable = number < 2 * MAX_HUNKS and len(patch) <= highlight.MAX_CHARACTERS
        hunk = _hunk(part, language if is_affordable else None)
        for is_changed, run in groupby(hunk, lambda line: line.sign in ("-", "+")):
            found = list(run)
            if is_changed:
                sides = ([line for line in found if line.sign == sign] for sign in "-+")
                marked = _replaced(*sides)
                order = {sign: iter([m for m in marked if m.sign == sign]) for sign in "-+"}
                found = [next(order[line.sign]) for line in found]
            lines += found
    return _diff(lines)


def _signed(rows: Sequence[str]) -> Iterator[Line]:
    """A removed SQL comment begins with "--- " too, so a hunk's own counts say where it ends."""
    went = came = 0
    for number, row in enumerate(rows):
        starts = [each[:4] for each in rows[max(number - 1, 0) : number + 3]]
        names_file = any(
            starts[at : at + 2] == ["--- ", "+++ "] and "".join(starts[at + 2 :]).startswith("@@")
            for at in (0, 1)
        )
        if hunk := _HUNK.match(row):
            went, came = (int(count or 1) for count in hunk.groups())
        if row[:1] not in ("-", "+", " ", "") or (names_file and max(went, came) <= 0):
            yield Line("@", row, highlight.PLAIN * len(row))
        else:
            went, came = went - (row[:1] != "+"), came - (row[:1] != "-")
            yield Line(row[:1], row[1:], "")


def _hunk(lines: Sequence[Line], language: str | None) -> Iterator[Line]:
    """With their styles. Each side is read alone, as the file that it is a part of."""
    old, new = (iter(_lines([n.text for n in lines if n.sign != s], language)) for s in "+-")
    for line in lines:
        sides = [next(side) for side, other in ((old, "+"), (new, "-")) if line.sign != other]
        yield line._replace(styles=sides[-1].styles)


def _lines(texts: Sequence[str], language: str | None) -> list[Line]:
    letters = highlight.styles("\n".join(texts), language)
    return [Line(" ", *pair) for pair in zip(texts, _cut(letters, texts, 0), strict=True)]


def _cut(letters: str, texts: Sequence[str], more: int) -> list[str]:
    starts = accumulate((len(text) + 1 for text in texts), initial=0)
    return [letters[at : at + len(text) + more] for at, text in zip(starts, texts, strict=False)]


def _replaced(went: Sequence[Line], came: Sequence[Line]) -> list[Line]:
    """With their signs, and their changed words marked."""
    old, new = ("".join(f"{line.text}\n" for line in side) for side in (went, came))
    is_huge = len(old) + len(new) > MAX_BY_WORD
    changed = ("x" * len(old), "x" * len(new)) if is_huge else _changed_words(old, new)
    lines = []
    for sign, side, marks in zip("-+", (went, came), changed, strict=True):
        cut = _cut(marks, [line.text for line in side], 1)
        lines += [n._replace(sign=sign, changed=own) for n, own in zip(side, cut, strict=True)]
    return lines


def _changed_words(old: str, new: str) -> tuple[str, str]:
    """Words are matched first, and then the white space beside them."""
    marks = ["x"] * len(old), ["x"] * len(new)
    before, after = list(_WORD.finditer(old)), list(_WORD.finditer(new))
    same = [
        (one.span(), other.span())
        for is_same, went, came in compared([w[0] for w in before], [w[0] for w in after])
        if is_same
        for one, other in zip(before[went], after[came], strict=True)
    ]
    shared = sum(end - start for (start, end), _ in same)
    if not (old and new) or shared < MIN_SHARED * min(len(_ink(old)), len(_ink(new))):
        return "".join(marks[0]), "".join(marks[1])
    done = [0, 0]
    for spans in [*same, ((len(old), len(old)), (len(new), len(new)))]:
        one, other = old[done[0] : spans[0][0]], new[done[1] : spans[1][0]]
        head = _shared_space(one, other)
        tail = _shared_space(one[head:][::-1], other[head:][::-1])
        for side, (start, end) in enumerate(spans):
            marks[side][done[side] : done[side] + head] = " " * head
            marks[side][start - tail : end] = " " * (end - start + tail)
            done[side] = end
    return "".join(marks[0]), "".join(marks[1])


def _shared_space(one: str, other: str) -> int:
    return shared_start(one[: len(one) - len(one.lstrip())], other)


def _whole(line: Line) -> str:
    return "x" * (len(line.text) + 1) if line.sign in ("-", "+") else ""


def _ink(text: str) -> str:
    return "".join(text.split())


def _diff(lines: Sequence[Line]) -> Diff:
    went, came = ([line.text for line in lines if line.sign == sign] for sign in "-+")
    # A space that parts or joins words is no small matter: `rm -r /tmp` and `rm -r / tmp`.
    old, new = (" ".join(n.text for n in lines if n.sign != sign).split() for sign in "+-")
    if sum(line.changed.count("x ") for line in lines) > MAX_MARKS:
        lines = [line._replace(changed=_whole(line)) for line in lines]
    runs = [(css, list(run)) for css, run in groupby(lines, lambda line: _ROWS[line.sign])]
    parts: list[Html] = []
    room = MAX_ROWS
    for number, (css, run) in enumerate(runs):
        if room <= -MAX_ROWS:  # Even an element for each stretch would be too many.
            parts.append(_as_text([line for _, rest in runs[number:] for line in rest], "so-same"))
            break
        start = CONTEXT_LINES if number else 0
        end = len(run) - (CONTEXT_LINES if number < len(runs) - 1 else 0)
        if css == "so-same" and len(runs) > 1 and end - start >= MIN_FOLDED:
            summary = counted(end - start, "unchanged line")
            middle = _rows(run[start:end], css, room // 4)
            drawn = [*_rows(run[:start], css, room), fold(summary, *middle)]
            drawn += _rows(run[end:], css, room)
            room -= len(middle)
        else:
            drawn = _rows(run, css, room)
        parts += drawn
        room -= len(drawn)
    only_spaces = bool(went or came) and old == new
    return Diff(tag("div", *parts, css="so-lines"), len(went), len(came), only_spaces)


def _rows(lines: Sequence[Line], css: str, room: int) -> list[Html]:
    if len(lines) > max(room, 0):
        return [_as_text(lines, css)]
    return [tag("div", _sign(line), _row(line), css=f"so-line {css}") for line in lines]


def _as_text(lines: Sequence[Line], css: str) -> Html:
    words = "\n".join(f"{_sign_of(line) or ' '} {line.text}" for line in lines)
    element = {"so-went": "del", "so-came": "ins"}.get(css, "span")
    return tag("div", tag(element, words), css=f"so-stretch {css}")


def _sign_of(line: Line) -> str:
    return {"-": "−", "+": "+"}.get(line.sign, "")


def _sign(line: Line) -> Html:
    return tag("span", _sign_of(line), css="so-sign")


def _row(line: Line) -> Html:
    element, size = "del" if line.sign == "-" else "ins", len(line.text)
    if not line.changed:
        return tag("span", *highlight.coloured(line.text, line.styles))
    if not size:
        return tag("span", tag(element, css="so-break"))
    parts: list[Html | str] = []
    for run in re.finditer("x+| +", line.changed[:size]):
        text, letters = (each[run.start() : run.end()] for each in (line.text, line.styles))
        if run[0][0] == " ":
            parts += highlight.coloured(text, letters)
        else:
            parts.append(tag(element, *_with_spaces(text, letters, run.end() == size)))
    return tag("span", *parts)


def _with_spaces(text: str, letters: str, ends_line: bool) -> Sequence[Html | str]:
    """Spaces and tabs get a sign of their own where no word beside them shows the change."""
    words = text.rstrip(" \t")
    if words and not ends_line:
        return highlight.coloured(text, letters)
    blanks = re.findall(" +|\t+", text[len(words) :])
    signs = (tag("span", each, css="so-tabs" if "\t" in each else "so-spaces") for each in blanks)
    rest: Sequence[Html | str] = [*signs] if len(blanks) < 20 else [text[len(words) :]]
    return [*highlight.coloured(words, letters[: len(words)]), *rest]
