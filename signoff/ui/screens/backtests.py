"""A back-test on the Rules page: its progress, and its result."""

from collections.abc import Callable, Sequence

import streamlit as st

from signoff.policy import error_bound, wording
from signoff.policy.backtest import Backtest, Case
from signoff.ui.base import links, text
from signoff.ui.base.text import Html, Tone, tag
from signoff.ui.base.wording import age

FIRST_CASES, MOST_CASES = 5, 30


def with_progress(run: Callable[[Callable[[int, int], None]], Backtest]) -> Backtest:
    place = st.empty()

    def show(done: int, total: int) -> None:
        place.progress(done / total, f"Tested against {done:,} of {total:,} decisions")

    try:
        return run(show)
    finally:
        place.empty()


def draw(test: Backtest, noun: str = "past review") -> None:
    left, faults = (sum(reasons.values()) for reasons in (test.left, test.faults))
    agreed = "People agreed" if test.rule.auto else "Matched"
    parts: list[tuple[str, int, Tone | None]] = [
        (agreed, test.taken - test.errors, "good" if test.rule.auto else "info"),
        ("Decided otherwise", test.errors, "bad"),
        ("Left to a person", left, "quiet"),
        ("Could not be evaluated", faults, "warn"),
        ("Did not match", test.reviews - test.taken - left - faults, None),
    ]
    parts = [part for part in parts if part[1]]
    legend = (tag("li", f"{label} ", tag("b", f"{n:,}"), css=_css(t)) for label, n, t in parts)
    reasons = (
        tag("li", f"{count:,} {lead}: {why}")
        for lead, some in (("left to a person", test.left), ("not evaluated", test.faults))
        for why, count in some.items()
    )
    text.show(
        figure("Decided otherwise", test.verdict) if test.verdict else None,
        tag("p", wording.summary(test, noun)),
        bar([(count / test.reviews, tone) for _, count, tone in parts]) if parts else None,
        tag("ul", *legend, css="so-legend") if parts else None,
        tag("ul", *reasons, css="so-reasons so-muted") if left or faults else None,
        css="so-backtest",
    )
    if test.cases:
        cases("Where a person decided otherwise", test.cases[:FIRST_CASES])
    if more := test.cases[FIRST_CASES:MOST_CASES]:
        of = f", of {test.errors - FIRST_CASES:,}" if test.errors > MOST_CASES else ""
        with st.expander(f"{len(more)} more{of}"):
            cases(None, more)


def cases(title: str | None, found: Sequence[Case]) -> None:
    with st.container():
        if title:
            text.section(title)
        for case in found:
            label = text.label(f"{text.clip(case.about, 90)} — {case.what}, {age(case.at)} ago")
            if case.decision_id:
                links.onward(links.RECEIPT, label, decision=case.decision_id)
            else:
                links.onward(links.THREADS, label, thread=case.thread_id)


def figure(label: str, value: str, below: Html | str = "", tone: Tone | None = None) -> Html:
    number = tag("strong", value, css=_css(tone))
    return tag("div", tag("div", label, css="so-muted"), number, tag("div", below, css="so-small"))


def at_most(test: Backtest) -> str:
    return f"wrong at most {error_bound.percent(test.bound or 1)}"


def bar(shares: Sequence[tuple[float, Tone | None]]) -> Html:
    """It only repeats figures that stand beside it."""
    parts = (tag("i", css=_css(t), style=f"flex-grow: {1000 * s:.3f}") for s, t in shares if s > 0)
    return tag("div", *parts, css="so-bar", **{"aria-hidden": "true"})


def _css(tone: Tone | None) -> str:
    return f"so-{tone}" if tone else ""
