"""A history of events, oldest first."""

from collections.abc import Sequence

import streamlit as st

from signoff.decisions import Event, EventKind
from signoff.ui import links, replies, text, values, visit, wording
from signoff.ui.text import Html, tag

TONES: dict[EventKind, text.Tone] = {
    "decided": "info",
    "finished": "good",
    "supplied": "info",
    "failed": "bad",
    "tool_error": "bad",
    "stale": "warn",
    "repeated": "warn",
    "refused": "warn",
}


def draw(events: Sequence[Event]) -> None:
    """With what each decision said, and a link to its receipt."""
    with st.container(key="events", gap=None):
        for position, event in enumerate(events):
            with st.container(key=f"event-{position}", gap=None):
                text.show(*_lines(event, *_said(event)), css=f"so-event {_tone(event)}")
                if event.kind == "decided" and event.decision_id:
                    links.onward(links.RECEIPT, "Receipt", decision=event.decision_id)


def brief(events: Sequence[Event]) -> Html:
    return tag("ol", *(tag("li", *_lines(e), css=_tone(e)) for e in events), css="so-timeline")


def signature(verified: bool) -> Html:
    """Every name has one of the two, so that none can be typed to look like the other."""
    mark = text.badge("Verified", "good") if verified else text.badge("Unverified name", "quiet")
    return tag("span", mark, css="so-signature")


def _lines(event: Event, *details: Html) -> list[Html]:
    when = wording.moment(event.at, visit.current().timezone)
    mark = signature(event.verified) if event.is_signed else None
    return [
        tag("div", event.text, mark, css="so-prose"),
        *details,
        tag("div", when, css="so-muted"),
    ]


def _said(event: Event) -> list[Html]:
    is_reply = event.action == "reply"
    answer = {"answer": replies.spelt(event.value)} if is_reply else values.of_changes(event.value)
    return [
        values.readable(part) for part in (answer, event.note and {"reason": event.note}) if part
    ]


def _tone(event: Event) -> str:
    return f"so-{TONES.get(event.kind, 'quiet')}"
