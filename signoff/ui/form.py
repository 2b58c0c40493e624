"""The widgets of a proposal's form."""

from collections.abc import Mapping, Sequence
from datetime import date

import streamlit as st

from signoff.ui import text, values, visit
from signoff.ui.fields import Field

HALF_WIDTH_CHARACTERS = 32


def key_of(item_id: str, position: int) -> str:
    """Keys name the item, so what was typed for one item never shows up in another."""
    return f"field-{item_id}-{position}"


def draw(
    item_id: str, fields: Sequence[Field], errors: Mapping[str, str], unsupported: Sequence[str]
) -> None:
    unplaced = dict(errors)
    if not _browser_holds_form(item_id):
        # A widget can be emptied only if its default is empty, so values go in through the state.
        for position, field in enumerate(fields):
            st.session_state.setdefault(key_of(item_id, position), field.initial)
    grid = st.grid(2, min_column_width=165)
    for position, field in enumerate(fields):
        error = unplaced.pop(field.name, None)
        cell = grid.cell(column_span="all" if _is_wide(field) else 1)
        with cell.container(key=f"{'faulty' if error else 'sound'}-{position}", gap="xxsmall"):
            _widget(field, key_of(item_id, position))
            if error:
                text.show(text.tag("div", error, css="so-fault", role="alert"))
            elif field.name in unsupported and field.value not in values.BLANK:
                text.show("⚠ Not found in the source", css="so-doubt")
    for error in unplaced.values():
        text.notice("bad", error)


def _browser_holds_form(item_id: str) -> bool:
    """True after a server restart, when filling the form again would wipe what was typed.

    A browser that reconnects sends back this hidden box, which still names the earlier visit.
    """
    this_visit = visit.current().id
    return st.text_input("Visit", this_visit, key=f"unseen-{item_id}") != this_visit


def _is_wide(field: Field) -> bool:
    long = isinstance(field.value, str) and len(field.value) > HALF_WIDTH_CHARACTERS
    return long or field.kind in ("paragraph", "json")


def _widget(field: Field, key: str) -> None:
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
            st.text_area(label, key=key, placeholder=hint, height="content")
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
        case "many":
            st.multiselect(label, indexes, format_func=option, key=key)
