"""What a page shows only in the demo: its banner, the welcome, the tour and Reset."""

import streamlit as st
from streamlit.typing import UploadedFile

from signoff.demo import tour
from signoff.demo.pool import Full, Seat
from signoff.desk.user import UserDesk
from signoff.errors import InvalidInput
from signoff.ui.base import links, streamlit_private, text
from signoff.ui.shell import sandbox_access

_SANDBOX = "demo_sandbox"
_EXPIRED_ON = "demo_expired_on"


def arrive(seat: Seat, page: str) -> None:
    """Put the token in the address, and forget what this tab knew of an earlier sandbox."""
    asked = st.query_params.get(links.SANDBOX)
    if st.session_state.get(_SANDBOX) not in (None, seat.sandbox.id):
        st.session_state.clear()
    if _SANDBOX not in st.session_state and asked not in (None, seat.token):
        st.session_state[_EXPIRED_ON] = page
    elif st.session_state.get(_EXPIRED_ON) != page:
        st.session_state.pop(_EXPIRED_ON, None)
    st.session_state[_SANDBOX] = seat.sandbox.id
    if asked != seat.token:
        st.query_params[links.SANDBOX] = seat.token


def sandbox_id() -> str | None:
    """Of the sandbox that this page is drawn from. Reset makes another."""
    return st.session_state.get(_SANDBOX)


def has_expired() -> bool:
    """Whether the sandbox that this page was drawn from is gone. After a Reset, it is redrawn."""
    if _SANDBOX not in st.session_state:
        return False
    seat = sandbox_access.own_seat()
    if seat and seat.sandbox.id != st.session_state[_SANDBOX]:
        st.rerun()
    return seat is None


def check_uploads(seat: Seat) -> None:
    """Files count against the sandbox's size as soon as they arrive, since they take memory."""
    sizes = {key: _uploaded_bytes(value) for key, value in st.session_state.to_dict().items()}
    try:
        if total := sum(sizes.values()):
            seat.sandbox.check_size(total)
    except InvalidInput as error:
        streamlit_private.drop_uploads()
        for key in filter(sizes.get, sizes):
            del st.session_state[key]
        text.notice("bad", "The files were not taken.", str(error))
        st.button("Choose other files")
        st.stop()


def _uploaded_bytes(value: object) -> int:
    files = value if isinstance(value, list) else [value]
    return sum(file.size for file in files if isinstance(file, UploadedFile))


def show_full(error: Full) -> None:
    text.heading("The demo is full", text.badge("Demo", "info"))
    text.notice("info", str(error), "One comes free soon after a visitor leaves.")
    st.button("Try again", icon=":material/refresh:", type="primary")


def show_top(seat: Seat, user: UserDesk, *, first_screen: bool) -> None:
    if has_expired():
        gone = "This demo sandbox has expired."
        text.notice("warn", gone, "Reload the page for a new one.")
        return
    steps = tour.progress(user)
    with st.container(key="demo-mark", horizontal=True, vertical_alignment="center"):
        text.show(text.badge("Demo", "info"), _remark(steps), css="so-demo")
        _reset(seat)
    if _EXPIRED_ON in st.session_state:
        text.notice("warn", "Your earlier sandbox has expired.", "Here is a new one.")
    if seat.allowance.used_up:
        said = "Until tomorrow, Signoff's own rules read your text."
        text.notice("warn", "The demo's model requests are used up.", said)
    if first_screen:
        _welcome(steps)


def show_tour(user: UserDesk) -> None:
    if steps := tour.progress(user):
        with st.container(key="demo-tour", gap="xsmall"):
            text.section(_tour_title(steps, "Tour"))
            for number, progress in enumerate(steps, 1):
                _step_link(number, progress)


def _remark(steps: list[tour.Progress]) -> text.Html:
    """A step's hint takes this line, since a line of its own would move the buttons below."""
    shown = st.query_params.get("item") or st.query_params.get("thread")
    for number, progress in enumerate(steps, 1):
        if shown and shown in (progress.item_id, progress.thread_id) and not progress.done:
            lead = text.tag("strong", f"Step {number}. ")
            return text.tag("span", lead, progress.step.hint, css="so-step-hint", role="status")
    said = "Your own sandbox. Its key is in the address, so share pages with Copy link."
    return text.tag("span", said)


def _reset(seat: Seat) -> None:
    key = f"reset-{seat.sandbox.id}"  # A new key closes it.
    with st.popover("Reset", icon=":material/restart_alt:", type="tertiary", key=key):
        st.write("Drop everything that you did here, and put the samples back?")
        if st.button("Reset my sandbox", type="primary"):
            sandbox_access.reset(seat)
            links.go(links.INBOX)


def _welcome(steps: list[tour.Progress]) -> None:
    with st.container(key="demo-welcome"):
        lead = "Signoff is a review inbox for LangGraph:"
        rest = " an agent pauses, and you approve, correct or stop what it proposes."
        text.show(text.tag("strong", lead), rest, css="so-pitch")
        if not steps:
            return
        text.section(_tour_title(steps, "Take the two-minute tour"))
        with st.container(key="demo-steps"):
            for number, progress in enumerate(steps, 1):
                with st.container(key=f"demo-step-{number}", gap=None):
                    _step_link(number, progress)
                    text.muted(_hint(progress))


def _tour_title(steps: list[tour.Progress], at_first: str) -> str:
    done = sum(progress.done for progress in steps)
    return f"Tour: {done} of {len(steps)} done" if done else at_first


def _hint(progress: tour.Progress) -> str:
    if progress.done:
        return "Done."
    if progress.step.answered_by and not progress.item_id:
        if progress.account and not progress.account.went_through:
            return f"{progress.account.label}. {progress.account.sentence}"
        return "You answered this one another way. Reset brings it back."
    return progress.step.hint


def _step_link(number: int, progress: tour.Progress) -> None:
    icon = ":material/check_circle:" if progress.done else f":material/counter_{number}:"
    if progress.item_id:
        links.link(links.REVIEW, progress.step.title, {"item": progress.item_id}, icon=icon)
    else:
        links.link(links.THREADS, progress.step.title, {"thread": progress.thread_id}, icon=icon)
