"""The Bulk page before its click: exactly what will be decided."""

from functools import partial

import streamlit as st

from signoff.errors import SignoffError
from signoff.items import Item
from signoff.ui import bulk_result, buttons, shell, shown, text, wording
from signoff.ui.bulk import Plan, State
from signoff.ui.text import Html, tag


def ask(state: State, plan: Plan) -> None:
    verb, items = plan.action.capitalize(), wording.count(len(plan.items), "item")
    if not plan.items:
        text.heading(f"Nothing to {plan.action}")
        bulk_result.left_out(plan)
        return
    text.heading(f"{verb} {items}?", "Exactly these, each with a decision of its own.")
    bulk_result.left_out(plan)
    with st.form(f"confirm-{plan.id}", border=False, enter_to_submit=False):
        titles = shell.user().given_titles()
        text.show(
            *(_card(item, wording.workflow(item, titles)) for item in plan.items), css="so-cards"
        )
        with st.container(key="confirm"):
            if state.fault:
                text.notice("bad", state.fault)
            with st.container(horizontal=True, vertical_alignment="bottom"):
                if plan.action == "cancel":
                    st.text_input("Reason, for all (optional)", key=f"why-{plan.id}", width=360)
                # The key names the plan, so a click that arrives late cannot reach another.
                decide = partial(_decide, state, plan)
                buttons.submit(f"{verb} {items}", decide, key=f"send-{plan.id}", type="primary")


def _decide(state: State, plan: Plan) -> None:
    if plan.sent:
        return
    try:
        plan.decide(shell.user(), st.session_state.get(f"why-{plan.id}", "").strip() or None)
    except SignoffError as error:
        state.fault = str(error)
    else:
        state.chosen.clear()
        state.fault = None


def _card(item: Item, workflow: str | None) -> Html:
    name, kind = wording.names(item)
    source = tag("details", tag("summary", "Source"), tag("div", item.source, css="so-source"))
    return tag(
        "article",
        tag("div", text.exact(text.clip(name, 2000)), css="so-card-title"),
        text.facts(kind, wording.whose(item.owner), workflow),
        shown.proposal(item),
        source if item.source else None,
    )
