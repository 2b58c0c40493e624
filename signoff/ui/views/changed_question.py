"""A question that is asked again: how it differs, and what the reviewer allows to differ."""

import json
from collections.abc import Mapping
from functools import partial
from typing import Any

import streamlit as st

from signoff.domain.items import Difference, Item
from signoff.domain.json_values import is_same
from signoff.ui.base import readable, text, wording
from signoff.ui.base.text import Html, tag
from signoff.ui.fields.fields import Field
from signoff.ui.views import before_after

ADVICE = (
    "A ticked field may then have a value that you have not seen. Any other difference brings the "
    "question back. The operator can declare a field that always differs `volatile` in "
    "signoff.toml."
)


def table(item: Item) -> Html | None:
    if not item.changed:
        return None
    rows = [before_after.row(wording.field_name(d["name"]), *_sides(d)) for d in item.changed]
    grid = readable.with_tail(rows, partial(before_after.grid, "Was", "Now"), "differences")
    return tag("div", grid, css="so-differences")


def note(item: Item, field: Field) -> str | None:
    """What to say under a field of the form, if it is one that differs."""
    for each in item.changed:
        if each["name"] == field.dotted and is_same(each["now"], field.value):
            return f"⚠ Changed: it was {text.clip(readable.words(_sides(each)[0]), 60)}"
    return None


def ask(item: Item) -> None:
    """Draws a box for each field that can be allowed. No draft keeps them, so they start empty."""
    if not (item.actions and (names := _allowable(item))):
        return
    with st.container(key="allow", border=True, gap="xsmall"):
        for name in names:
            words = f"Allow “{text.label(wording.field_name(name))}” to differ when the step runs"
            st.checkbox(words, key=_key(item, name))
        text.show(text.with_code(ADVICE), css="so-muted")


def allowed(item: Item, state: Mapping[str, Any]) -> list[str]:
    return [name for name in _allowable(item) if state.get(_key(item, name))]


def _allowable(item: Item) -> list[str]:
    names = dict.fromkeys(each["name"] for each in item.changed if each["can_allow"])
    return list(names)[: readable.MAX_ENTRIES]  # Each is a widget.


def _key(item: Item, name: str) -> str:
    return f"allow-{item.id}-{name}"


def _sides(difference: Difference) -> tuple[Any, Any]:
    """As JSON where they would read alike, as 1 and "1" do."""
    was, now = difference["was"], difference["now"]
    if readable.words(was) == readable.words(now):
        return json.dumps(was, ensure_ascii=False), json.dumps(now, ensure_ascii=False)
    return was, now
