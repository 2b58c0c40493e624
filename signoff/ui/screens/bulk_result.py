"""The Bulk page after its click: what came of each decision."""

from collections import Counter
from functools import partial

import streamlit as st

from signoff.desk.user import UserDesk
from signoff.domain.decisions import Account, Decision, past_tense
from signoff.ui.base import approvals, links, text, wording
from signoff.ui.base.text import tag
from signoff.ui.screens.bulk_plan import Plan
from signoff.ui.shell import shell
from signoff.ui.views import summaries

WORDS = {
    "approve": ("took_effect", "Approving", "carried out"),
    "cancel": ("cancelled", "Cancelling", "cancelled"),
}


@shell.live
def follow(user: UserDesk, plan: Plan) -> None:
    decisions = user.decisions([decision.id for decision in plan.decisions])
    standing = [decision for decision in decisions if decision.account.kind != "undone"]
    _heading(plan, [decision.account for decision in standing], len(decisions) - len(standing))
    text.script(f"/* {plan.id} */ document.querySelector('.stMain').scrollTo(0, 0)")
    in_time = approvals.undoable(user, decisions)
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
            names = {made.id: made.item.name for made in plan.decisions}
            for decision in decisions:
                _outcome(plan, decision, names[decision.id], can_undo=decision in in_time)


def _heading(plan: Plan, accounts: list[Account], undone: int) -> None:
    """It counts as approved or cancelled only what has come to that."""
    wanted, doing, done = WORDS[plan.action]
    did, items = past_tense(plan.action, None), wording.count(len(accounts), "item")
    waiting = sum(each.kind == "partial" for each in accounts)
    rest = (each for each in accounts if each.kind not in (wanted, "partial"))
    others = Counter((each.label, each.tone) for each in rest)
    is_open = any(each.is_open for each in accounts)
    if not accounts:
        title = f"Nothing was {did.lower()}"
    elif waiting == len(accounts):
        title = f"{did} {items}, and nothing has run yet"
    elif not (others or waiting):
        title = f"{did} {items}"
    elif is_open:
        title = f"{doing} {items}"
    else:
        title = f"{len(accounts) - others.total() - waiting:,} of {items} {done}"
    text.heading(
        title,
        *(text.badge(f"{n:,} {label.lower()}", tone) for (label, tone), n in others.items()),
        text.badge(f"{waiting:,} waiting for another approval", "info") if waiting else None,
        f"{undone} undone" if undone else None,
        "This goes on if you leave." if is_open else None,
    )


def _undo(plan: Plan, decisions: list[Decision]) -> None:
    plan.undo(shell.user(), decisions)


def left_out(plan: Plan) -> None:
    lines = [
        tag("li", tag("b", text.clip(item.name, 200)), f" — {why}") for item, why in plan.left_out
    ]
    if lines:
        lead = tag("strong", f"{wording.count(len(lines), 'item')} left out")
        text.show(text.banner("warn", lead, tag("ul", *lines)))


def _outcome(plan: Plan, decision: Decision, name: str, *, can_undo: bool) -> None:
    account = decision.account
    late = plan.too_late.get(decision.id) if account.kind != "undone" else None
    with st.container(key=f"row-{decision.id}", gap=None):
        links.link(links.RECEIPT, text.label(name), {"decision": decision.id})
        text.show(
            text.facts(summaries.badge(account), wording.whose(decision.item.owner)),
            tag("div", account.sentence, css="so-muted so-prose"),
            late and tag("div", late, css="so-fault"),
        )
        if can_undo:
            undo = partial(_undo, plan, [decision])
            st.button("Undo", key=f"unsay-{decision.id}", on_click=undo)
