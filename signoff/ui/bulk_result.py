"""The Bulk page after its click: what came of each decision."""

from datetime import UTC, datetime
from functools import partial

import streamlit as st

from signoff.decisions import Decision, past_tense
from signoff.ui import links, receipt, shell, text, wording
from signoff.ui.bulk import Plan
from signoff.ui.text import tag
from signoff.user_desk import UserDesk


@shell.live
def follow(user: UserDesk, plan: Plan) -> None:
    decisions = [user.decision(decision.id) for decision in plan.decisions]
    standing = [decision for decision in decisions if decision.state != "undone"]
    undone, failed = len(decisions) - len(standing), sum(d.state == "failed" for d in decisions)
    unused = sum(decision.state in ("stale", "refused") for decision in decisions)
    refused = sum(bool(decision.tool_error) for decision in decisions)
    text.heading(
        f"{past_tense(plan.action, None)} {wording.count(len(standing), 'item')}"
        if standing
        else f"Nothing was {past_tense(plan.action, None).lower()}",
        text.badge(f"{failed} failed", "bad") if failed else None,
        text.badge(f"{refused} refused by a tool", "bad") if refused else None,
        text.badge(f"{unused} not used", "warn") if unused else None,
        f"{undone} undone" if undone else "This goes on if you leave.",
    )
    text.script(f"/* {plan.id} */ document.querySelector('.stMain').scrollTo(0, 0)")
    now = datetime.now(UTC)
    in_time = [d for d in decisions if d.state == "stored" and d.due_at > now]
    # Its place is kept when the time is up, so that no row moves under the pointer.
    st.button(
        "Undo all",
        key=f"undo-{plan.id}",
        icon=":material/undo:",
        disabled=not in_time,
        on_click=partial(_undo, plan, standing),
    )
    with st.container():
        left_out(plan)
    if decisions:
        with st.container(key="outcomes"), st.container(key="rows", gap=None):
            for decision in decisions:
                _outcome(plan, decision, can_undo=decision in in_time)


def _undo(plan: Plan, decisions: list[Decision]) -> None:
    plan.undo(shell.user(), decisions)


def left_out(plan: Plan) -> None:
    lines = [
        tag("li", tag("b", text.clip(plan.names[item.id], 200)), f" — {why}")
        for item, why in plan.left_out
    ]
    if lines:
        lead = tag("strong", f"{wording.count(len(lines), 'item')} left out")
        text.show(tag("div", lead, tag("ul", *lines), css="so-notice so-warn", role="alert"))


def _outcome(plan: Plan, decision: Decision, *, can_undo: bool) -> None:
    said = "It waits in the inbox again." if decision.state == "undone" else decision.outcome
    late = plan.too_late.get(decision.id) if decision.state != "undone" else None
    with st.container(key=f"row-{decision.id}", gap=None):
        name = text.label(plan.names[decision.item_id])
        links.link(links.RECEIPT, name, {"decision": decision.id})
        text.show(
            text.facts(receipt.badge(decision), wording.whose(decision.item.owner), said),
            late and tag("div", late, css="so-fault"),
        )
        if can_undo:
            undo = partial(_undo, plan, [decision])
            st.button("Undo", key=f"unsay-{decision.id}", on_click=undo)
