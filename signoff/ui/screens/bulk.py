"""The Bulk page before its click: exactly what will be decided."""

from functools import partial

import streamlit as st

from signoff.desk.user import UserDesk
from signoff.domain.items import Item
from signoff.errors import SignoffError
from signoff.ui.base import buttons, text, wording
from signoff.ui.base.tab import Tab
from signoff.ui.base.text import Html, tag
from signoff.ui.screens import bulk_result
from signoff.ui.screens.bulk_plan import BulkAction, Plan, State
from signoff.ui.shell import shell
from signoff.ui.views import item_view, ruling


def ask(state: State, plan: Plan) -> None:
    verb, items = plan.action.capitalize(), wording.count(len(plan.items), "item")
    if not plan.items:
        text.heading(f"Nothing to {plan.action}")
        bulk_result.left_out(plan)
        return
    text.heading(f"{verb} {items}?", "Exactly these, each with a decision of its own.")
    bulk_result.left_out(plan)
    with buttons.deciding_form(f"confirm-{plan.id}"):
        user = shell.user()
        text.show(*(_card(user, item, plan.action) for item in plan.items), css="so-cards")
        with st.container(key="confirm"):
            if state.fault:
                text.notice("bad", state.fault)
            with st.container(horizontal=True, vertical_alignment="bottom"):
                if plan.action == "cancel":
                    st.text_input("Reason, for all (optional)", key=f"why-{plan.id}", width=360)
                # The key names the plan, so a click that arrives late cannot reach another.
                decide = partial(_decide, state, plan)
                buttons.submit(f"{verb} {items}", decide, key=f"send-{plan.id}", type="primary")
            buttons.form_end(plan.id)


def _decide(state: State, plan: Plan) -> None:
    if plan.sent:
        return
    try:
        plan.decide(shell.user(), st.session_state.get(f"why-{plan.id}", "").strip() or None)
    except SignoffError as error:
        state.fault = str(error)
    else:
        state.decided, state.fault = plan.id, None


def _card(user: UserDesk, item: Item, action: BulkAction) -> Html:
    name, kind = wording.names(item)
    source = text.fold("Source", tag("div", item.source, css="so-source"))
    warning = item_view.on_cancel(item) if action == "cancel" else None
    ruled = [*ruling.standing(item, Tab.current().timezone), *ruling.reasons(item)]
    ruled += filter(None, [ruling.earlier_answer(item, user.show_as(item.graph))])
    return tag(
        "article",
        tag("div", text.exact(name), css="so-card-title"),
        text.facts(
            *ruling.place(item),
            kind,
            wording.whose(item.owner),
            wording.workflow(item, user.given_titles()),
        ),
        tag("div", *ruled, css="so-stack") if ruled else None,
        warning and tag("div", f"⚠ {warning}", css="so-doubt"),
        item_view.proposal(item, user.view(item.graph), user.show_as(item.graph)),
        source if item.source else None,
    )
