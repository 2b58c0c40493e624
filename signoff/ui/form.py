"""The widgets of a proposal's form."""

from collections.abc import Collection, Mapping
from datetime import date
from typing import TYPE_CHECKING, Literal

import streamlit as st

from signoff.ui import arguments, batch, differences, text, values, wording
from signoff.ui.drafts import Typing, key_of
from signoff.ui.fields import Field

if TYPE_CHECKING:
    from streamlit.elements.lib.grid_container import GridContainer

HALF_WIDTH_CHARACTERS = 32
HALF_WIDTH_DIGITS = 15
MAX_PILLS = 20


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
        if (only is not None and position not in only) or field.name == arguments.LEAVE_OUT:
            continue
        error = unplaced.pop(field.name, None)
        doubt = "⚠ Not found in the source" if position in doubted else None
        doubt = differences.note(typing.item, field) or doubt
        if field.is_lacking:
            doubt = "⚠ Required, and blank"
        place(grid, field, key_of(typing.item, position), str(position), error, doubt)
    for error in unplaced.values():
        text.notice("bad", error)


def leaving_out(typing: Typing, call: int = 0) -> None:
    """Folded away until it is used. `call` is as in `Field.call`."""
    for position, field in enumerate(typing.fields):
        if (field.name, field.call) == (arguments.LEAVE_OUT, call):
            is_used = str(position) in typing.boxes
            with st.expander("Leave an argument out", expanded=is_used, type="compact"):
                choose = widget if len(field.options) > MAX_PILLS else _pills
                choose(field, key_of(typing.item, position))
                text.muted("For those that you choose, the tool uses its own default.")


def _pills(field: Field, key: str) -> None:
    names = [text.label(wording.field_name(name)) for name in field.options]
    st.pills(
        field.label,
        range(len(names)),
        selection_mode="multi",
        format_func=names.__getitem__,
        key=key,
        label_visibility="collapsed",
    )


def place(
    grid: "GridContainer",
    field: Field,
    key: str,
    cell_key: str,
    error: str | None,
    doubt: str | None = None,
) -> None:
    # The browser pays for every container, so a field gets only those that it needs.
    cell = grid.cell(column_span="all") if is_wide(field) else grid
    # A box that moves into a new one loses what is being typed, and numbers are often refused.
    if error or doubt or field.kind in ("integer", "number", "decimal"):
        look = "faulty" if error else "doubted" if doubt else "sound"
        cell = cell.container(key=f"{look}-{cell_key}", gap="xxsmall")
    with cell:
        widget(field, key)
        if error:
            text.show(text.tag("div", error, css="so-fault", role="alert"))
        elif doubt:
            text.show(doubt, css="so-doubt")


def is_wide(field: Field) -> bool:
    long = isinstance(field.value, str) and len(field.value) > HALF_WIDTH_CHARACTERS
    if field.kind in ("integer", "number", "decimal"):  # No digit may be out of sight.
        long = len(str(field.value)) > HALF_WIDTH_DIGITS
    return long or field.kind in ("paragraph", "json", "choice") or field.name == batch.WORDS


def widget(field: Field, key: str) -> None:
    label = text.label(field.label)
    hint = field.hint and text.clip(str(field.hint), 100)  # a placeholder is not Markdown
    absent = hint if field.value is None else None
    indexes = range(len(field.options))

    def option(index: int) -> str:
        return values.words(field.options[index])

    match field.kind:
        case "fixed":
            name, why = (text.tag("div", each) for each in (field.label, "It cannot be changed."))
            text.show(name, values.readable(field.value), why, css="so-fixed")
        case "text" | "link" | "decimal" | "integer" | "number":
            hint = hint or ("https://" if field.kind == "link" else None)
            st.text_input(label, key=key, placeholder=hint, autocomplete="off")
        case "paragraph":
            height: Literal["content", 96] = "content" if field.value else 96  # measuring is slow
            st.text_area(label, key=key, placeholder=hint, height=height)
        case "lines":
            st.text_area(label, key=key, height="content", placeholder=absent or "One on each line")
        case "json":
            st.text_area(label, key=key, height="content", placeholder=absent or "JSON")
        case "date":
            st.date_input(label, None, date.min, date.max, key=key, format="YYYY-MM-DD")
        case "switch":
            st.checkbox(label, key=key)
        case "one":
            st.selectbox(label, indexes, None, option, key=key, placeholder=absent)
        case "choice":
            st.radio(label, indexes, index=None, format_func=option, key=key, horizontal=True)
        case "many":
            st.multiselect(label, indexes, format_func=option, key=key, placeholder=absent)
