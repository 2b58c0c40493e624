"""The widgets of a proposal's form."""

from collections.abc import Collection, Mapping
from datetime import date
from typing import Literal

import streamlit as st

from signoff.ui import batch, text, values
from signoff.ui.drafts import Typing, key_of
from signoff.ui.fields import Field

HALF_WIDTH_CHARACTERS = 32


def draw(
    typing: Typing,
    errors: Mapping[str, str],
    doubted: Collection[int],
    only: Collection[int] | None = None,
) -> None:
    """`doubted` holds the positions of the fields that the source does not bear out."""
    unplaced = dict(errors)
    grid = st.grid(2, min_column_width=165)
    for position, field in enumerate(typing.fields):
        if only is not None and position not in only:
            continue
        error = unplaced.pop(field.name, None)
        doubt = "⚠ Not found in the source" if position in doubted else None
        if field.is_lacking:
            doubt = "⚠ Required, and blank"
        # The browser pays for every container, so a field gets only those that it needs.
        cell = grid.cell(column_span="all") if is_wide(field) else grid
        # A number box that moves into a new one no longer sends what is still being typed.
        if error or doubt or field.kind in ("integer", "number"):
            look = "faulty" if error else "doubted" if doubt else "sound"
            cell = cell.container(key=f"{look}-{position}", gap="xxsmall")
        with cell:
            widget(field, key_of(typing.item, position))
            if error:
                text.show(text.tag("div", error, css="so-fault", role="alert"))
            elif doubt:
                text.show(doubt, css="so-doubt")
    for error in unplaced.values():
        text.notice("bad", error)


def is_wide(field: Field) -> bool:
    long = isinstance(field.value, str) and len(field.value) > HALF_WIDTH_CHARACTERS
    return long or field.kind in ("paragraph", "json", "choice") or field.name == batch.WORDS


def widget(field: Field, key: str) -> None:
    label = text.label(field.label)
    hint = field.hint and text.clip(str(field.hint), 100)  # a placeholder is not Markdown
    indexes = range(len(field.options))

    def option(index: int) -> str:
        return values.words(field.options[index])

    match field.kind:
        case "text" | "link":
            hint = hint or ("https://" if field.kind == "link" else None)
            st.text_input(label, key=key, placeholder=hint, autocomplete="off")
        case "paragraph":
            height: Literal["content", 96] = "content" if field.value else 96  # measuring is slow
            st.text_area(label, key=key, placeholder=hint, height=height)
        case "lines":
            st.text_area(label, key=key, height="content", placeholder="One on each line")
        case "json":
            st.text_area(label, key=key, height="content", placeholder="JSON")
        case "integer" | "number":
            # No limits and no rounding: the graph may have flagged this very value.
            st.number_input(label, value=None, step=1.0, format="%g", key=key, placeholder=hint)
        case "date":
            st.date_input(label, None, date.min, date.max, key=key, format="YYYY-MM-DD")
        case "switch":
            st.checkbox(label, key=key)
        case "one":
            st.selectbox(label, indexes, index=None, format_func=option, key=key)
        case "choice":
            st.radio(label, indexes, index=None, format_func=option, key=key, horizontal=True)
        case "many":
            st.multiselect(label, indexes, format_func=option, key=key)
