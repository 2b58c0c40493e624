"""One graph, for its author: its steps, its state, and its last check."""

import shlex
from datetime import datetime
from typing import Any

import streamlit as st

from signoff.desk.user import UserDesk
from signoff.domain.workflows import Workflow
from signoff.node_analysis.suggesting import as_toml
from signoff.ui.base import text, wording
from signoff.ui.base.tab import Tab
from signoff.ui.views import diagram

VERDICTS: dict[str, text.Tone] = {"PASS": "good", "FAIL": "bad", "HOLD": "warn", "NOTE": "info"}


def draw(user: UserDesk, workflow: Workflow) -> None:
    text.show(text.tag("div", workflow.title, css="so-card-title"))
    text.muted(workflow.description or "")
    steps, details = st.columns([2, 3], gap="large")
    with steps:
        text.section("Steps")
        diagram.draw(user.diagram(workflow.name), ())
    with details:
        text.section("Last check")
        _check(workflow, user.last_check(workflow.name))
        _answers(user, workflow.name)
        text.section("State")
        rows = [
            _row("td", field.name, field.type, field.reducer or "replaces")
            for field in user.state_fields(workflow.name)
        ]
        if rows:
            head = _row("th", "Field", "Type", "Reducer")
            text.show(text.tag("table", head, *rows, css="so-table so-state"))
        else:
            text.muted("This graph declares no state fields.")


def _check(workflow: Workflow, report: dict[str, Any] | None) -> None:
    if report is None:
        text.muted("It has not been checked. A check runs its nodes, so only a command starts one:")
        st.code(f"signoff check {shlex.quote(workflow.name)} --input JSON", language=None)
        return
    text.muted(wording.moment(datetime.fromisoformat(report["at"]), Tab.current().timezone))
    text.show(text.tag("ul", *map(_line, report["lines"]), css="so-list"))
    if lines := report.get("toml"):
        text.muted("For signoff.toml. If it has this table already, set these keys there:")
        st.code(lines, language=None)


def _answers(user: UserDesk, graph: str) -> None:
    in_force, suggested = user.declared_answers(graph)
    if in_force:
        text.section("Declared answers")
        st.code(as_toml(graph, in_force), language=None, wrap_lines=True)
    if suggested:
        text.section("Suggested answers")
    if usable := [each for each in suggested if each.declaration]:
        text.muted(
            "These were read from the code. In signoff.toml, they give a question Approve and "
            "Cancel, and let it be decided in bulk."
        )
        st.code(as_toml(graph, usable), language=None, wrap_lines=True)
    for each in suggested:
        if each.why_not:
            text.muted(f"None for “{each.node}”: {each.why_not}.")


def _line(line: dict[str, Any]) -> text.Html:
    said = [line["node"] and f"At “{line['node']}”.", line["detail"], line["fix"]]
    return text.tag(
        "li",
        text.badge(line["verdict"], VERDICTS[line["verdict"]]),
        f" {line['title']}",
        text.tag("div", " ".join(filter(None, said)), css="so-muted so-prose"),
    )


def _row(cell: str, *words: str) -> text.Html:
    return text.tag("tr", *(text.tag(cell, each) for each in words))
