"""For a question that is asked again: the fields that the reviewer allows to differ."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from signoff.domain.items import Item
from signoff.ui.base import readable, text, wording

ADVICE = (
    "A ticked field may then have a value that you have not seen. Any other difference brings the "
    "question back. The operator can declare a field that always differs `volatile` in "
    "signoff.toml."
)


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
    allowed = item.revision["allowed"] if item.revision else []  # By an earlier approver.
    names = [name for name in item.allowable if name not in allowed]
    return names[: readable.MAX_ENTRIES]  # Each is a widget.


def _key(item: Item, name: str) -> str:
    return f"allow-{item.id}-{name}"
