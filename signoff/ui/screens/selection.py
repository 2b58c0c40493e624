"""Ticking rows in the Inbox. selection.js keeps the ticks, and sends them with the bar's click."""

import json
from collections.abc import Sequence

import streamlit as st
from pydantic import BaseModel

from signoff.config.paths import STATIC
from signoff.desk.user import UserDesk
from signoff.domain.items import Item
from signoff.ui.base import links, text
from signoff.ui.base.text import Html, tag
from signoff.ui.screens import bulk_plan
from signoff.ui.shell import demo

_SCRIPT = (STATIC / "selection.js").read_text(encoding="utf-8")
_BAR = tag(
    "div",
    tag("strong", **{"aria-live": "polite"}),
    *(
        tag("button", label, **{"data-action": action})
        for action, label in {"approve": "Approve…", "cancel": "Cancel…", "clear": "Clear"}.items()
    ),
    css="so-selection",
    hidden="hidden",
)


class _Asked(BaseModel):
    action: bulk_plan.BulkAction
    items: list[bulk_plan.Ticked]


def page_box(items: Sequence[Item]) -> None:
    label = "Select this page"
    st.html(tag("label", _box(label, items), label, css="so-pick-page").markup)


def row_box(item: Item) -> None:
    box = _box(f"Select {text.clip(item.name, 200)}", [item])
    st.html(tag("label", box, css="so-pick").markup)


def bar(user: UserDesk) -> None:
    """What can be done with the selection. It shows only while there is one."""
    if not user.may("reviewer"):
        return
    state = bulk_plan.current()
    component = st.components.v2.component(
        "selection", html=_BAR.markup, js=_SCRIPT, isolate_styles=False
    )
    data = {"decided": state.decided, "sandbox": demo.sandbox_id()}
    sent = component(key="selection", data=data, on_asked_change=lambda: None)
    if sent.get("asked"):
        asked = _Asked.model_validate(sent["asked"])
        state.plan = bulk_plan.Plan.of(user, asked.action, asked.items)
        state.filters, state.fault = st.query_params.to_dict(), None
        links.go(links.BULK)


def _box(label: str, items: Sequence[Item]) -> Html:
    ticked = [
        {"id": i.id, "name": text.clip(i.name, 200), "subject": i.subject, "since": str(i.since)}
        for i in items
    ]
    # The sanitizer drops an attribute that holds what looks like the end of a tag or a comment.
    listed = json.dumps(ticked).replace("<", "\\u003c").replace(">", "\\u003e")
    about = {"aria-label": label, "data-items": listed}
    return tag("input", type="checkbox", disabled="disabled", **about)
