"""An item as text to read, where there is no form: before a bulk decision, and on a receipt."""

from collections.abc import Mapping
from typing import Any

from signoff.items import Item
from signoff.ui import career, fields, merge, values, wording
from signoff.ui.text import Html, tag


def proposal(item: Item) -> Html:
    """What the graph says and proposes, with every warning that Review gives."""
    described = item.description if item.description != item.title else None
    faults = [f"{label(item, name)}: {message}" for name, message in item.errors.items()]
    doubted = ", ".join(label(item, name) for name in item.unsupported)
    return tag(
        "div",
        item.notice and tag("div", item.notice, css="so-doubt"),
        described and tag("div", described, css="so-prose"),
        None if item.data is None else _data(item),
        doubted and tag("div", f"⚠ Not found in the source: {doubted}", css="so-doubt"),
        *(tag("div", fault, css="so-fault") for fault in faults),
        css="so-stack",
    )


def label(item: Item, name: str) -> str:
    return fields.labels({name: None}, item.schema).get(name, wording.field_name(name))


def _data(item: Item) -> Html:
    if career.is_story(item.data):
        return career.timeline(item.data)
    if not isinstance(item.data, dict):
        return values.readable(item.data)
    if isinstance(item.before, dict):
        return merge.table(item.before, item.data, item.schema)
    return _filled(item.data, fields.labels(item.data, item.schema))


def _filled(data: Mapping[str, Any], labels: Mapping[str, str]) -> Html:
    lines = [
        part
        for name, words in labels.items()
        if data.get(name) not in values.BLANK
        for part in (tag("dt", words), tag("dd", values.readable(data[name])))
    ]
    return tag("dl", *lines, css="so-values")
