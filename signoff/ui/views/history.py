"""A history of events, oldest first."""

from collections.abc import Iterator, Sequence

import streamlit as st

from signoff.domain import ruling_words
from signoff.domain.decisions import Event, EventKind
from signoff.ui.base import links, readable, text, wording
from signoff.ui.base.tab import Tab
from signoff.ui.base.text import Html, tag
from signoff.ui.views import replies, summaries

TONES: dict[EventKind, text.Tone] = {
    "decided": "info",
    "supplied": "info",
    "handed": "info",
    "failed": "bad",
    "tool_error": "bad",
    "stale": "warn",
    "repeated": "warn",
    "refused": "warn",
}


def draw(events: Sequence[Event]) -> None:
    """With what each decision said, and a link to its receipt."""
    with st.container(key="events", gap=None):
        for position, (event, tone) in enumerate(_toned(events)):
            with st.container(key=f"event-{position}", gap=None):
                text.show(*_lines(event, *_said(event)), css=f"so-event so-{tone}")
                if event.kind == "decided" and event.decision_id:
                    links.onward(links.RECEIPT, "Receipt", decision=event.decision_id)


def brief(events: Sequence[Event]) -> Html:
    lines = (tag("li", *_lines(event), css=f"so-{tone}") for event, tone in _toned(events))
    return tag("ol", *lines, css="so-timeline")


def _signature(event: Event) -> Html:
    """Every name has one of these, so that none can be typed to look like a verified one."""
    if event.verified:
        badge = text.badge("Verified", "info")
    else:
        badge = text.badge(
            "Automatic" if ruling_words.is_by_rule(event) else "Unverified name", "quiet"
        )
    return tag("span", badge, css="so-signature")


def _lines(event: Event, *details: Html) -> list[Html]:
    when = wording.moment(event.at, Tab.current().timezone)
    signed = _signature(event) if event.is_signed else None
    return [
        tag("div", event.text, signed, css="so-prose"),
        *([text.exact(event.about)] if event.about else []),
        *details,
        tag("div", when, css="so-muted"),
    ]


def _said(event: Event) -> list[Html]:
    value, is_reply = event.value, event.action == "reply"
    answer = {"answer": replies.spelt(value)} if is_reply else readable.of_changes(value)
    parts = (answer, event.note and {"note" if event.kind == "handed" else "reason": event.note})
    said = [readable.draw(part) for part in parts if part]
    if account := event.account:
        sentence = account.sentence if account.is_open else None  # Else the next events say it.
        said.append(text.facts(summaries.badge(account), sentence))
    return said


def _toned(events: Sequence[Event]) -> Iterator[tuple[Event, text.Tone]]:
    """That a thread finished or asked says nothing by itself: its decision's account does."""
    tones = {event.decision_id: event.account.tone for event in events if event.account}
    for event in events:
        tone = tones.get(event.decision_id, "quiet")
        is_told = event.kind == "finished" or (event.kind == "asked" and tone == "warn")
        yield event, tone if is_told else TONES.get(event.kind, "quiet")
