"""The Rules page: the rules in force, a form for trying one, and suggestions."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import streamlit as st

from signoff.desk.user import UserDesk
from signoff.desk.user.rules import NEWEST_SHADOWED, Limit, RuleReport
from signoff.domain.words import counted
from signoff.errors import InvalidInput, SignoffError
from signoff.policy import conditions, wording
from signoff.policy.rules import DEFAULT_SPOT_CHECK, Rule
from signoff.ui.base import buttons, text
from signoff.ui.base.tab import Message, Tab
from signoff.ui.base.text import Html, Tone, tag
from signoff.ui.screens import backtests
from signoff.ui.shell import shell

EFFECTS = {"Approve": "approve", "Cancel": "cancel", "Only count": None}
MARKS: dict[str, Tone] = {"Suspended": "bad", "In shadow": "info"}
EXAMPLE = 'tool == "refund" && data.amount <= 50'
VARIABLES = {
    "graph, node, tool": 'Where it was asked. The tool is "" if there is none.',
    "data, before": "The proposal or a call's arguments, and the record that it changes.",
    "owner, submitter": "Whose thread it is, and who sent its last message.",
    "supported": "True if every value was found in the source.",
}

Titles = Mapping[str, str]


def in_force(user: UserDesk, reports: Sequence[RuleReport], titles: Titles) -> None:
    tab = Tab.current()
    message, tab.message = tab.message, None
    with st.container():  # Always there, so that a message moves nothing that follows it.
        if message:
            text.notice(message.tone, message.lead, message.detail)
    if not reports:
        hint = "Every item waits for a person. Rules are written in signoff.toml."
        text.empty("No rule is in force", hint)
    for number, report in enumerate(reports):
        with st.container(key=f"rule-{number}"):
            _rule(user, report, titles)
    if queues := user.queues():
        text.muted(f"{'Queues' if user.may('admin') else 'Your queues'}: {', '.join(queues)}.")
    if not user.may("admin") and (queues or any(report.rule.queue for report in reports)):
        text.muted("These figures count only the threads that you may see.")


def _rule(user: UserDesk, report: RuleReport, titles: Titles) -> None:
    rule = report.rule
    marks = [text.badge(mark, MARKS.get(mark, "warn")) for mark in report.marks]
    text.show(
        tag("div", tag("h2", rule.name), *marks or [text.badge("Active", "good")], css="so-about"),
        _words(rule, titles),
        tag("code", rule.when),
        tag("div", " · ".join(wording.safeguards(rule)), css="so-muted"),
        css="so-rule",
    )
    if report.is_suspended:
        _suspension(user, report)
    text.show(*_figures(report), css="so-rule-figures")
    if report.newest:
        backtests.cases("Last decided", report.newest)
    if report.shadow and report.shadow.cases:
        backtests.cases("In shadow, a person decided otherwise", report.shadow.cases[:3])
    shell.fragment(_test_in_force)(user, rule)


def _words(rule: Rule, titles: Titles) -> Html:
    return tag("p", wording.sentence(rule, titles), css="so-rule-words")


def _suspension(user: UserDesk, report: RuleReport) -> None:
    until = "It approves nothing until an admin resumes it, or its text changes."
    text.notice("bad", "A spot check went against this rule.", until)
    if report.suspended_by:
        backtests.cases("The spot check", [report.suspended_by])
    if user.may("admin"):
        resume, key = partial(_resume, report.rule.name), f"resume-{report.rule.version}"
        buttons.button("Resume", resume, key=key, icon=":material/play_arrow:", type="primary")


def _resume(name: str) -> None:
    try:
        shell.user().resume_rule(name)
        kept = "What it left to people meanwhile stays with them."
        Tab.current().message = Message("good", f"“{name}” approves again.", kept)
    except SignoffError as error:
        Tab.current().message = Message("warn", str(error))


def _figures(report: RuleReport) -> Iterator[Html]:
    rule, checks, figure = report.rule, report.spot_checks, backtests.figure
    yield figure("Matched", f"{report.matched:,}")
    if report.decided or (rule.auto and not rule.shadow):
        yield figure("Decided", f"{report.decided:,}")
    if (shadow := report.shadow) is not None:
        last = "the last " if report.matched > NEWEST_SHADOWED else ""
        among = f"of {last}{shadow.reviews:,} that people decided"
        yield figure("Would have decided", f"{shadow.taken:,}", among)
        if shadow.taken:
            agreed = f"{shadow.taken - shadow.errors:,} of {shadow.taken:,}"
            yield figure("People agreed", agreed, backtests.at_most(shadow))
    if any(checks) or (rule.auto == "approve" and rule.spot_check and not rule.shadow):
        done = checks.agreed + checks.differed
        agreed = f"{checks.agreed:,} of {done:,}" if done else "—"
        yield figure(
            "Spot checks agreed", agreed, f"{checks.waiting:,} waiting" * bool(checks.waiting)
        )
    yield from map(_limit, () if rule.shadow else report.limits)
    if report.faults:
        yield figure("Could not be evaluated", f"{report.faults:,}", tone="warn")


def _limit(limit: Limit) -> Html:
    label = f"Sum of {limit.path}, 24 h" if limit.path else "Approvals, 24 h"
    of = f"{wording.number(limit.used)} of {wording.number(limit.most)}"
    share = min(1.0, float(limit.used / limit.most)) if limit.most else 1.0
    bar = backtests.bar([(share, "warn" if share >= 1 else "good"), (1 - share, None)])
    return backtests.figure(label, of, bar)


def _test_in_force(user: UserDesk, rule: Rule) -> None:
    if st.button("Back-test", key=f"test-{rule.version}", icon=":material/history:"):
        backtests.draw(backtests.with_progress(partial(user.backtest, rule.name)))


def try_a_rule(user: UserDesk, titles: Titles, start: str) -> None:
    """`start` is a condition to begin with, which shows the fields that are in use."""
    text.muted(
        "See what a rule would have done, and how often people decided otherwise. "
        "Nothing is stored, and nothing is decided."
    )
    with st.form("try-a-rule", border=False):
        when = st.text_area(
            "Condition",
            start,
            placeholder=EXAMPLE,
            max_chars=conditions.MAX_LENGTH,
            height=68,
            key="when",
        )
        effect = st.radio("When it holds", EFFECTS, horizontal=True)
        is_sent = st.form_submit_button("Back-test", icon=":material/history:", type="primary")
    if is_sent:
        try:
            test = backtests.with_progress(partial(user.backtest_typed, when, EFFECTS[effect]))
        except InvalidInput as error:
            text.notice("bad", str(error))
        else:
            with st.container(key="rule-typed"):
                if test.rule.auto:
                    text.show(_words(test.rule, titles), css="so-rule")
                backtests.draw(test)
    rows = (
        tag(cell, words)
        for pair in VARIABLES.items()
        for cell, words in zip(("dt", "dd"), pair, strict=True)
    )
    language = tag("p", "A condition is written in CEL, the Common Expression Language. It sees:")
    listed = tag("dl", *rows, css="so-values")
    text.show(text.fold("What a condition can read", language, listed, is_open=not is_sent))


def suggestions(user: UserDesk, titles: Titles) -> None:
    with st.spinner("Reading the history"):
        found = user.suggested_rules()
    if not found.found:
        lead = "Too little history for a suggestion" if found.needed else "Nothing to suggest"
        text.empty(lead, found.why_none)
        return
    text.muted(
        "Each was found in the earlier half of people's reviews, and judged only on the later. "
        f"In force, it still leaves {DEFAULT_SPOT_CHECK:.0%} of its approvals to a person."
    )
    for number, each in enumerate(found.found):
        with st.container(key=f"rule-suggested-{number}"):
            basis = f"Found in {counted(each.found_in, 'review')}, and judged on those since."
            text.show(
                _words(each.test.rule, titles), tag("div", basis, css="so-muted"), css="so-rule"
            )
            backtests.draw(each.test, "later review")
            text.section("For signoff.toml")
            # Streamlit's syntax colours are too pale to read in the light theme.
            st.code(each.toml, language=None, wrap_lines=True)
