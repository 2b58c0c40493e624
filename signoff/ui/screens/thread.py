"""One thread: where it stands, what a person can do about it, and how it got there."""

from datetime import datetime
from functools import partial
from typing import Literal

import streamlit as st
from langgraph.constants import START

from signoff.desk.user import UserDesk
from signoff.desk.user.withholding import NOT_YOURS
from signoff.domain.decisions import EventKind
from signoff.domain.threads import Remedies, Thread
from signoff.errors import Conflict, SignoffError
from signoff.subjects import told_apart
from signoff.ui.base import buttons, links, readable, text, wording
from signoff.ui.base.tab import Tab, UnsentClick
from signoff.ui.forms.thread_context import SUPPLY, ContextForm
from signoff.ui.review import held_card, pictures
from signoff.ui.screens import lists, thread_conversation, unassigned
from signoff.ui.shell import shell
from signoff.ui.views import diagram, history, item_view

Remedy = Literal["retry", "reopen", "stop", "end"]

ENDING = "Closes the thread. Nothing more runs."
STOPPING = (
    "Fails the thread, and stores nothing more of this run. A step that has begun cannot be "
    "interrupted, so its own code may still run to its end."
)
REMOVED: dict[EventKind, str] = {
    "pruned": "Its state and checkpoints were removed after it finished. Its receipts stay.",
    "forgotten": "Its content was erased with all else about its owner.",
}


def draw(user: UserDesk, thread_id: str) -> None:
    thread = user.thread(thread_id)
    remedies, waits_for = user.remedies(thread_id), user.waits_for(thread_id)
    is_seen = user.sees_thread(thread_id)
    workflows = user.workflows()
    workflow = lists.titles(workflows).get(thread.graph, thread.graph)
    takes_text = any(each.name == thread.graph and each.takes_text for each in workflows)
    text.heading(
        thread.subject or workflow,
        lists.status_badge(thread),
        wording.whose(thread.owner),
        f"Started {wording.age(thread.created_at)} ago",
        above=workflow if thread.subject else None,
    )
    if not is_seen:
        text.notice("quiet", NOT_YOURS, waits_for)
        _questions(Tab.current(), thread, can_end=False)
        _watch(user, thread, remedies, waits_for)
        return
    with st.container():
        _status(user, thread, remedies, waits_for, takes_text=takes_text)
    turns = thread_conversation.turns_of(user, thread)
    with st.container():
        is_open = pictures.draw_folded(user, thread_id)
        if is_open or any(turn.get("images") for turn in turns):
            pictures.serve_thread(user, thread_id, with_pages=is_open)
    with st.container(key="talk"):
        thread_conversation.draw(user, thread, turns, takes_text=takes_text)
    names = ["Timeline", "State", "Checkpoints", "Graph"]
    events, state, checkpoints, graph = st.tabs(names, key="tab", on_change="rerun")
    if events.open:
        with events:
            history.draw(user.history(thread_id))
            unassigned.link_to_take_back(user, thread_id)
    if state.open:
        with state:
            _state(user, thread)
    if checkpoints.open:
        with checkpoints:
            _checkpoints(user, thread)
    if graph.open:
        with graph:
            diagram.draw(user.diagram(thread.graph), remedies.current)
    _watch(user, thread, remedies, waits_for)


@shell.live
def _watch(user: UserDesk, drawn: Thread, remedies: Remedies, waits_for: str | None) -> None:
    """Redraw the page only when the thread has moved, so that what is open stays open."""
    now = user.thread(drawn.id)
    if (now.status, now.updated_at) != (drawn.status, drawn.updated_at):
        st.rerun()
    if (waits_for or now.status == "running") and user.waits_for(drawn.id) != waits_for:
        st.rerun()
    # A job begins, and a stopped step ends, with no change to the thread.
    if now.status == "running" or remedies.is_stopping:
        new = user.remedies(drawn.id)
        if (new.can_stop, new.is_stopping) != (remedies.can_stop, remedies.is_stopping):
            st.rerun()


@shell.live
def _running(user: UserDesk, thread_id: str) -> None:
    """It follows the steps by itself, since redrawing the page at each would disturb a reader."""
    remedies = user.remedies(thread_id)
    # A job that is queued or delayed is in no step yet. Another program's run has no job.
    has_begun = remedies.can_stop or remedies.retry_runs is not None
    nodes = [node for node in dict.fromkeys(remedies.current) if has_begun and node != START]
    step = f"It is in the step{'s' * (len(nodes) > 1)} {_steps(nodes)}. " if nodes else ""
    text.notice("info", "It is running.", f"{step}This page follows it.")


def _status(
    user: UserDesk, thread: Thread, remedies: Remedies, waits_for: str | None, *, takes_text: bool
) -> None:
    tab = Tab.current()
    unsent = tab.unsent_for(thread.id)
    with st.container(key="unsent"):  # Always there, so that the context's form keeps its place.
        if unsent:
            text.notice("warn", "See the marked fields." if unsent.fields else unsent.message)
            tab.unsent = None
    if thread.error:
        text.notice("bad", "It failed.", thread.error)
    elif waits_for:
        ending = thread.status == "cancelled"
        text.notice("warn", "It is not ended yet." if ending else "It waits to run.", waits_for)
    elif thread.status == "running":
        _running(user, thread.id)
    if remedies.is_stopping:
        wait = "Retry and Ask again are refused until it has ended, or it could run twice at once."
        text.notice("warn", "The stopped step's own code is still running.", wait)
    if why := remedies.held or next((item.held for item in thread.items if item.held), None):
        held_card.notice(user, why, lacks_context=bool(remedies.held) and remedies.takes_context)
    if context := next(filter(None, map(item_view.context, thread.items)), None):
        text.show(context)
    # Once it is over, only another message has a use for a context.
    is_over = thread.status in ("done", "cancelled")
    if remedies.takes_context and user.may("admin") and (takes_text or not is_over):
        _context(user, thread, remedies, unsent.fields if unsent else {})
    if thread.status == "waiting":
        _questions(tab, thread, can_end=remedies.can_end and user.may("reviewer"))
    elif user.may("reviewer"):
        _remedies(tab, thread, remedies)
    elif remedies.can_end:
        text.muted("A reviewer can retry or end it. You are a viewer.")


def _context(user: UserDesk, thread: Thread, remedies: Remedies, faults: dict[str, str]) -> None:
    form = ContextForm.of(user, thread.graph, thread.id, remedies.context)
    with st.container(key="supply"):
        if remedies.held:
            box = st.container(border=True)
        else:
            name = "Supply a context" if remedies.context is None else "Correct the context"
            box = st.expander(name, type="compact")
        with box, st.form("context", border=False, enter_to_submit=False):
            if remedies.held:
                text.section("Context")
            form.draw(faults)
            supply = partial(_supply, Tab.current(), form, thread.updated_at)
            buttons.submit(SUPPLY, supply, key=f"supply-{thread.id}", type="primary")


def _supply(tab: Tab, form: ContextForm, shown_at: datetime) -> None:
    try:
        user = shell.user()
        if user.thread(form.thread_id).updated_at != shown_at:  # Perhaps to another turn.
            raise Conflict("This thread has changed meanwhile, so your context was not used.")
        form.supply(user, st.session_state.to_dict())
    except SignoffError as error:
        tab.unsent = UnsentClick.refused(form.thread_id, error)


def _questions(tab: Tab, thread: Thread, *, can_end: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        for item in told_apart(thread.items):
            name = text.label(item.name if len(thread.items) > 1 else item.headline)
            links.onward(links.REVIEW, f"Review {name}", item=item.id)
        if can_end:
            with st.popover("End", icon=":material/close:", type="tertiary"):
                text.muted(ENDING)
                end = partial(_apply, tab, "end", thread.id)
                buttons.button("End the thread", end, key=f"close-{thread.id}")


def _remedies(tab: Tab, thread: Thread, remedies: Remedies) -> None:
    if remedies.can_stop:
        with st.popover("Stop", icon=":material/stop_circle:"):
            text.show(STOPPING, css="so-muted so-hint")
            stop = partial(_apply, tab, "stop", thread.id)
            buttons.button("Stop this run", stop, key=f"stop-{thread.id}")
    offered: list[tuple[Remedy, str, str]] = []
    if remedies.retry_runs is not None:
        again = [node for node in remedies.retry_runs if node not in remedies.never_begun]
        runs = " ".join(filter(None, [_runs(again), _runs_unseen(remedies.never_begun)]))
        offered.append(("retry", "Retry", f"Goes on, with any answer already given. {runs}"))
    if remedies.reopen_runs is not None:
        runs = _runs(remedies.reopen_runs)
        offered.append(("reopen", "Ask again", f"Drops the answer and asks anew. {runs}"))
    if remedies.can_end:
        offered.append(("end", "End", ENDING))
    for remedy, label, effect in offered:
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            buttons.button(
                label,
                partial(_apply, tab, remedy, thread.id),
                key=f"{remedy}-{thread.id}",
                type="primary" if remedy == "retry" and not remedies.never_begun else "secondary",
                width=110,
            )
            text.muted(effect)


def _runs(nodes: list[str]) -> str:
    again = "again, and so repeats whatever that had already done."
    return f"Runs {_steps(nodes)} {again}" if nodes else ""


def _runs_unseen(nodes: list[str]) -> str:
    unseen = "It may stand behind a breakpoint that Signoff cannot see, and Retry passes that."
    return f"Runs {_steps(nodes)}, which may never have run. {unseen}" if nodes else ""


def _steps(nodes: list[str]) -> str:
    return ", ".join(f"“{wording.field_name(node)}”" for node in nodes)


def _apply(tab: Tab, remedy: Remedy, thread_id: str) -> None:
    try:
        user = shell.user()
        acts = {"retry": user.retry, "reopen": user.reopen, "stop": user.stop, "end": user.end}
        acts[remedy](thread_id)
    except SignoffError as error:
        tab.unsent = UnsentClick(thread_id, str(error))


def _why_empty(user: UserDesk, thread: Thread) -> str | None:
    kinds = (event.kind for event in reversed(user.history(thread.id)))
    return next((REMOVED[kind] for kind in kinds if kind in REMOVED), None)


def _state(user: UserDesk, thread: Thread) -> None:
    state = next((checkpoint.values for checkpoint in user.checkpoints(thread.id, 1)), None)
    if state is None:
        text.muted(_why_empty(user, thread) or "This thread has no state yet.")
        return
    text.show(readable.draw(readable.essentials(state)))
    with st.expander("In full, as JSON", type="compact"):
        text.show_json({"thread": thread.id, "graph": thread.graph, "state": state})


def _checkpoints(user: UserDesk, thread: Thread) -> None:
    checkpoints = {checkpoint.id: checkpoint for checkpoint in user.checkpoints(thread.id)}
    if not checkpoints:
        text.muted(_why_empty(user, thread) or "This thread has no checkpoints.")
        return

    def name(checkpoint_id: str) -> str:
        checkpoint = checkpoints[checkpoint_id]
        where = f"before {', '.join(checkpoint.next)}" if checkpoint.next else "at the end"
        return f"Step {checkpoint.step}, {where}"

    chosen = checkpoints[st.selectbox("Checkpoint", checkpoints, format_func=name, width=420)]
    text.show(text.facts(wording.moment(chosen.at, Tab.current().timezone), chosen.id))
    text.show_json({"state": chosen.values}, expanded=2)
