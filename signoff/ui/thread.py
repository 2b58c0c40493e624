"""One thread: where it stands, what a person can do about it, and how it got there."""

from functools import partial
from typing import Literal

import streamlit as st

from signoff.errors import SignoffError
from signoff.items import EventKind, Position, Thread
from signoff.ui import (
    buttons,
    diagram,
    links,
    listing,
    shell,
    text,
    timeline,
    values,
    visit,
    wording,
)
from signoff.ui.visit import Unsent, Visit
from signoff.user_desk import UserDesk

Remedy = Literal["retry", "reopen", "end"]

ENDING = "Closes the thread. Nothing more runs."
REMOVED: dict[EventKind, str] = {
    "pruned": "Its state and checkpoints were removed after it finished. Its receipts stay.",
    "forgotten": "Its content was erased with all else about its owner.",
}


def draw(user: UserDesk, thread_id: str) -> None:
    thread = user.thread(thread_id)
    position = user.position(thread_id)
    workflow = listing.titles(user.workflows()).get(thread.graph, thread.graph)
    text.heading(
        thread.subject or workflow,
        listing.status_badge(thread),
        wording.whose(thread.owner),
        f"Started {wording.age(thread.created_at)} ago",
        above=workflow if thread.subject else None,
    )
    with st.container():
        _standing(user, thread, position)
    names = ["Timeline", "State", "Checkpoints", "Graph"]
    history, state, checkpoints, graph = st.tabs(names, key="tab", on_change="rerun")
    if history.open:
        with history:
            timeline.draw(user.history(thread_id))
    if state.open:
        with state:
            _state(user, thread)
    if checkpoints.open:
        with checkpoints:
            _checkpoints(user, thread)
    if graph.open:
        with graph:
            diagram.draw(user.diagram(thread.graph), position.current)
    _watch(user, thread)


@shell.live
def _watch(user: UserDesk, shown: Thread) -> None:
    """Redraw the page only when the thread has moved, so that what is open stays open."""
    now = user.thread(shown.id)
    if (now.status, now.updated_at) != (shown.status, shown.updated_at):
        st.rerun()


def _standing(user: UserDesk, thread: Thread, position: Position) -> None:
    here = visit.current()
    if unsent := here.unsent_for(thread.id):
        text.notice("warn", unsent.message)
        here.unsent = None
    if thread.error:
        text.notice("bad", "It failed.", thread.error)
    elif thread.status == "running":
        text.notice("info", "It is running.", "This page follows it.")
    if thread.status == "waiting":
        _questions(here, thread, can_end=position.can_end and user.may("reviewer"))
    elif user.may("reviewer"):
        _remedies(here, thread, position)
    elif position.can_end:
        text.muted("A reviewer can retry or end it. You are a viewer.")


def _questions(here: Visit, thread: Thread, *, can_end: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        for item in thread.items:
            name = text.label(wording.names(item)[0])
            links.onward(links.REVIEW, f"Review {name}", item=item.id)
        if can_end:
            with st.popover("End", icon=":material/close:", type="tertiary"):
                text.muted(ENDING)
                end = partial(_apply, here, "end", thread.id)
                buttons.button("End the thread", end, key=f"close-{thread.id}")


def _remedies(here: Visit, thread: Thread, position: Position) -> None:
    remedies: list[tuple[Remedy, str, str]] = []
    if position.retry_runs is not None:
        runs = _runs(position.retry_runs)
        remedies.append(("retry", "Retry", f"Goes on, with any answer already given. {runs}"))
    if position.reopen_runs is not None:
        runs = _runs(position.reopen_runs)
        remedies.append(("reopen", "Ask again", f"Drops the answer and asks anew. {runs}"))
    if position.can_end:
        remedies.append(("end", "End", ENDING))
    for remedy, label, effect in remedies:
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            buttons.button(
                label,
                partial(_apply, here, remedy, thread.id),
                key=f"{remedy}-{thread.id}",
                type="primary" if remedy == "retry" else "secondary",
                width=110,
            )
            text.muted(effect)


def _runs(nodes: list[str]) -> str:
    steps = ", ".join(f"“{wording.field_name(node)}”" for node in nodes)
    return f"Runs {steps} again, and so repeats whatever that had already done." if steps else ""


def _apply(here: Visit, remedy: Remedy, thread_id: str) -> None:
    try:
        user = shell.user()
        {"retry": user.retry, "reopen": user.reopen, "end": user.end}[remedy](thread_id)
    except SignoffError as error:
        here.unsent = Unsent(thread_id, str(error))


def _why_empty(user: UserDesk, thread: Thread) -> str | None:
    kinds = (event.kind for event in reversed(user.history(thread.id)))
    return next((REMOVED[kind] for kind in kinds if kind in REMOVED), None)


def _state(user: UserDesk, thread: Thread) -> None:
    state = next((checkpoint.values for checkpoint in user.checkpoints(thread.id, 1)), None)
    if state is None:
        text.muted(_why_empty(user, thread) or "This thread has no state yet.")
        return
    text.show(values.readable(values.essentials(state)))
    with st.expander("In full, as JSON", type="compact"):
        st.json({"thread": thread.id, "graph": thread.graph, "state": state})


def _checkpoints(user: UserDesk, thread: Thread) -> None:
    checkpoints = {checkpoint.id: checkpoint for checkpoint in user.checkpoints(thread.id)}
    if not checkpoints:
        text.muted(_why_empty(user, thread) or "This thread has no checkpoints.")
        return

    def name(checkpoint_id: str) -> str:
        checkpoint = checkpoints[checkpoint_id]
        place = f"before {', '.join(checkpoint.next)}" if checkpoint.next else "at the end"
        return f"Step {checkpoint.step}, {place}"

    chosen = checkpoints[st.selectbox("Checkpoint", checkpoints, format_func=name, width=420)]
    text.show(text.facts(wording.moment(chosen.at, visit.current().timezone), chosen.id))
    st.json({"state": chosen.values}, expanded=2)
