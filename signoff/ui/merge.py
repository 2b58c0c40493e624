"""A proposal beside the record that it would replace, field by field."""

from collections.abc import Mapping
from typing import Any

from signoff.ui import diff, fields, values
from signoff.ui.text import Html, tag


def table(
    before: Mapping[str, Any], after: Mapping[str, Any], schema: fields.Schema | None
) -> Html:
    """Changes stand out by sign as well as by colour, and what stays the same is folded away."""
    labels = fields.labels({**before, **after}, schema)
    changed = [name for name in labels if _filled(before.get(name)) != _filled(after.get(name))]
    same = {labels[n]: after[n] for n in labels if n not in changed and _filled(after.get(n))}
    head = tag("div", tag("span"), tag("span", "Before"), tag("span", "After"), css="so-merge-head")
    rows = [_row(labels[name], before.get(name), after.get(name)) for name in changed]
    folded = tag("details", tag("summary", f"{len(same)} unchanged"), values.readable(same))
    return tag(
        "div",
        tag("div", head, *rows, css="so-merge") if rows else tag("p", "Nothing changes."),
        folded if same else None,
    )


def _row(label: str, old: Any, new: Any) -> Html:
    if isinstance(old, str) and isinstance(new, str) and max(len(old), len(new)) > fields.LONG_TEXT:
        return tag("div", tag("span", label, css="so-muted"), diff.words(old, new))
    if isinstance(old or [], list) and isinstance(new or [], list):
        left = [_entry(entry, "del" if entry not in (new or []) else "span") for entry in old or []]
        right = [
            _entry(entry, "ins" if entry not in (old or []) else "span") for entry in new or []
        ]
    else:
        left = [_entry(old, "del")] if _filled(old) is not None else []
        right = [_entry(new, "ins")] if _filled(new) is not None else []
    cells = (tag("div", *side or [tag("span", "—")], css="so-entries") for side in (left, right))
    return tag("div", tag("span", label, css="so-muted"), *cells)


def _entry(value: Any, element: str) -> Html:
    return tag(element, values.readable(value), css="so-entry")


def _filled(value: Any) -> Any:
    return None if value in values.BLANK else value
