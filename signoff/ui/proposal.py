"""What a reviewer judges by: where a proposal came from, and the proposal in its best form."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from signoff.items import Item
from signoff.ui import career, fields, form, merge, text, values

SPEAKERS = {"user": "Person", "assistant": "Assistant", "tool": "Tool"}


def draw_source(item: Item) -> None:
    if len(item.conversation) > 1 or not item.source:
        text.section("Conversation")
        text.show(*map(_turn, item.conversation), css="so-source so-conversation")
    else:
        text.section("Source")
        text.show(item.source, css="so-source")


def draw_progress(progress: Mapping[str, Any]) -> None:
    step, of = progress["step"], progress["of"]
    words = f"{progress.get('label') or 'Step'} {step} of {of}"
    st.progress(min(max(step / of, 0.0), 1.0), text.label(words), width=360)


def draw(item: Item, editable: Sequence[fields.Field], faults: Mapping[str, str]) -> None:
    errors = item.errors | dict(faults)
    overview = _overview(item)
    if item.data is not None:
        text.section("Changes" if item.before and overview else "Proposal")
    if overview and editable:
        text.show(overview)
        if doubted := [fields.labels(item.data, item.schema).get(n, n) for n in item.unsupported]:
            text.show(f"⚠ Not found in the source: {', '.join(doubted)}", css="so-doubt")
        with st.expander("Change a field", expanded=bool(errors), icon=":material/edit:"):
            form.draw(item.id, editable, errors, item.unsupported)
    elif editable:
        form.draw(item.id, editable, errors, item.unsupported)
    elif item.data is not None:
        text.show(overview or values.readable(item.data))
        for error in errors.values():
            text.notice("bad", error)


def _overview(item: Item) -> text.Html | None:
    """A view that says more than the form does, if there is one."""
    if career.is_story(item.data):
        return career.timeline(item.data)
    if isinstance(item.before, dict) and isinstance(item.data, dict):
        return merge.table(item.before, item.data, item.schema)
    return None


def _turn(turn: Mapping[str, str]) -> text.Html:
    speaker = text.tag("div", SPEAKERS.get(turn["role"], turn["role"]), css="so-muted")
    return text.tag("div", speaker, turn["text"])
