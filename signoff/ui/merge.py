"""A proposal beside the record that it would replace, field by field."""

from collections.abc import Mapping, Sequence
from typing import Any

from signoff.items import OMIT
from signoff.ui import diff, fields, values
from signoff.ui.text import Html, fold, tag


def table(
    before: Mapping[str, Any],
    after: Mapping[str, Any],
    schema: fields.Schema | None,
    *,
    unfolded: bool = False,
) -> Html:
    """Changes stand out by sign as well as by colour, and what stays the same is folded away."""
    labels = fields.labels({**before, **after}, schema)
    changed = [name for name in labels if _filled(before.get(name)) != _filled(after.get(name))]
    same = {labels[n]: after[n] for n in labels if n not in changed and _filled(after.get(n))}
    rows = [row(labels[name], before.get(name), after.get(name)) for name in changed]
    folded = fold(f"{len(same)} unchanged", values.readable(same), is_open=unfolded)
    return tag(
        "div",
        grid("Before", "After", rows) if rows else tag("p", "Nothing changes."),
        folded if same else None,
    )


def of_call(call: Mapping[str, Any], changes: Mapping[str, Any]) -> Html:
    """To a tool, an empty argument, null and one that is left out are three things."""
    before = values.spelt_out({name: call["args"].get(name, OMIT) for name in changes})
    after = values.spelt_out(changes)
    return table(call["args"] | before, call["args"] | after, call["schema"])


def grid(old: str, new: str, rows: Sequence[Html]) -> Html:
    head = tag("div", tag("span"), tag("span", old), tag("span", new), css="so-merge-head")
    return tag("div", head, *rows, css="so-merge")


def row(label: str, old: Any, new: Any) -> Html:
    if isinstance(old, str) and isinstance(new, str) and max(len(old), len(new)) > fields.LONG_TEXT:
        return tag("div", tag("span", label, css="so-muted"), diff.words(old, new))
    if isinstance(_filled(old), list | None) and isinstance(_filled(new), list | None):
        left = [_entry(entry, "del" if entry not in (new or []) else "span") for entry in old or []]
        right = [
            _entry(entry, "ins" if entry not in (old or []) else "span") for entry in new or []
        ]
    else:
        left, right = _whole(old, "del"), _whole(new, "ins")
    cells = (tag("div", *side or [tag("span", "—")], css="so-entries") for side in (left, right))
    return tag("div", tag("span", label, css="so-muted"), *cells)


def _whole(value: Any, element: str) -> list[Html]:
    entries = value if isinstance(value, list) else [] if _filled(value) is None else [value]
    return [_entry(entry, element) for entry in entries]


def _entry(value: Any, element: str) -> Html:
    return tag(element, values.readable(value), css="so-entry")


def _filled(value: Any) -> Any:
    return None if value in values.BLANK else value
