"""Code, a change, a patch or a mail, each in a frame that names its fields."""

from collections.abc import Iterable
from typing import Any

from signoff.domain.words import counted
from signoff.ui.base import readable
from signoff.ui.base.readable import Block
from signoff.ui.base.text import Html, exact, tag
from signoff.ui.fields.fields import Path
from signoff.ui.views import highlight, line_diff
from signoff.ui.views.line_diff import Diff
from signoff.ui.views.passages import Passage

_NAMES = {"cpp": "C++", "csharp": "C#", "javascript": "JavaScript", "typescript": "TypeScript"}
_NAMES |= {name: name.upper() for name in ("css", "html", "ini", "json", "php", "sql", "toml")}
_NAMES |= {"xml": "XML", "yaml": "YAML", "powershell": "PowerShell"}


def embedded(value: Any, found: Iterable[Passage], at: Path = ()) -> Any:
    """For `readable.draw`: a copy of the value at `at`, with each passage in its fields' place."""
    for passage in found:
        if all(len(m.path) > len(at) and m.path[: len(at)] == at for m in passage.members):
            value = _with(value, passage.main.path[len(at) : -1], passage)
    return value


def draw(passage: Passage) -> Block:
    main = passage.main
    if passage.kind == "mail":
        return _mail(passage)
    if passage.kind == "change":
        return change(passage, passage.others[0].value, main.value)
    if passage.kind == "patch":
        return of_diff(line_diff.of_patch(main.value, passage.language), main.label)
    if not main.value:
        return _frame([tag("b", main.label)], [], tag("div", "(empty)", css="so-code so-muted"))
    return _frame([tag("b", main.label)], [language_of(passage)], body(passage, main.value))


def body(passage: Passage, text: str) -> Html:
    """Of code or a patch, with no frame."""
    if passage.kind == "patch":
        return line_diff.of_patch(text, passage.language).drawn
    return highlight.draw(text, passage.language)


def change(passage: Passage, old: str, new: str, note: str | None = None) -> Block:
    names = f"{passage.others[0].label} → {passage.main.label}"
    return of_diff(line_diff.of_texts(old, new, passage.language), names, note)


def of_diff(diff: Diff, name: str, note: str | None = None) -> Block:
    counts: list[Html | str] = [
        tag("span", f"{sign}{count:,}", css=css, title=f"{counted(count, 'line')} {verb}")
        for sign, count, css, verb in (
            ("−", diff.went, "so-bad", "removed"),
            ("+", diff.came, "so-good", "added"),
        )
        if count
    ]
    spaces = "Only white space changes" if diff.only_spaces else None
    lead = [tag("b", name), tag("span", note) if note else None]
    return _frame(lead, [spaces, *(counts or ["No line changes"])], diff.drawn)


def language_of(passage: Passage) -> str | None:
    return passage.language and _NAMES.get(passage.language, passage.language.capitalize())


def _frame(lead: list[Html | None], facts: list[Html | str | None], inside: Html) -> Block:
    said = (tag("span", each) if isinstance(each, str) else each for each in facts)
    head = tag("div", tag("span", *lead), tag("span", *said), css="so-frame-head")
    return Block(tag("div", head, inside, css="so-frame").markup)


def _mail(passage: Passage) -> Block:
    """An HTML body is shown as its source: drawn, it could hide words and fetch images."""
    headers = readable.lines((each.label, readable.draw(each.value)) for each in passage.others)
    words = passage.main.value
    said = highlight.draw(words, passage.language) if passage.language else exact(words or "—")
    name = tag("div", passage.main.label, css="so-mail-label")
    head = tag("div", headers, css="so-mail-head") if passage.others else None
    inside = tag("div", name, said, css="so-mail-body")
    return Block(tag("div", head, inside, css="so-frame so-mail").markup)


def _with(value: Any, to_record: Path, passage: Passage) -> Any:
    """A passage that the value holds only a part of is left out: its fields are then listed."""
    if to_record:
        step = to_record[0]
        if isinstance(value, dict) and step in value:
            return value | {step: _with(value[step], to_record[1:], passage)}
        if isinstance(value, list) and isinstance(step, int) and step < len(value):
            return [*value[:step], _with(value[step], to_record[1:], passage), *value[step + 1 :]]
        return value
    keys = {member.path[-1] for member in passage.members}
    if not (isinstance(value, dict) and keys <= value.keys()):
        return value
    main = passage.main.path[-1]
    kept = {key: entry for key, entry in value.items() if key == main or key not in keys}
    return kept | {main: draw(passage)}
