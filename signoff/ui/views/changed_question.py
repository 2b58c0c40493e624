"""A question that is asked again, and how it differs from the one that was answered."""

import json
from functools import partial
from typing import Any

from signoff.domain.items import Difference, Item
from signoff.domain.json_values import is_same
from signoff.ui.base import readable, text, wording
from signoff.ui.base.text import Html, tag
from signoff.ui.fields.fields import Field
from signoff.ui.views import before_after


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


def _sides(difference: Difference) -> tuple[Any, Any]:
    """As JSON where they would read alike, as 1 and "1" do."""
    was, now = difference["was"], difference["now"]
    if readable.words(was) == readable.words(now):
        return json.dumps(was, ensure_ascii=False), json.dumps(now, ensure_ascii=False)
    return was, now
