"""What the decisions say, for a graph's author: first what to fix, then the charts behind it."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

import streamlit as st

from signoff.domain.words import counted
from signoff.domain.workflows import Workflow
from signoff.ui.base import readable, text, wording
from signoff.ui.base.text import Html, tag
from signoff.ui.screens import insights_charts, lists

if TYPE_CHECKING:
    from pandas import DataFrame

    from signoff.desk.insights import Insights

PERIOD_DAYS = {"Last 24 hours": 1, "Last 7 days": 7, "Last 30 days": 30}
MOST_FIELDS = 8
FAULTS = {"Failed": "failed", "Refused by the tool": "had a call refused by its tool"}
REFUSALS = {"Cancelled": "was cancelled", "Partly approved": "had some of its calls declined"}
# Below these, a finding is noise.
OFTEN_SHARE = 0.1
LONG_SECONDS = 3600


def start_of(period: str | None) -> datetime | None:
    return datetime.now(UTC) - timedelta(days=PERIOD_DAYS[period]) if period else None


def draw(insights: "Insights", workflows: list[Workflow]) -> None:
    titles = lists.titles(workflows)  # All differ, so no two workflows share a bar.

    def name(graph: str) -> str:
        return titles.get(graph, graph)

    results, corrections = _results(insights, name), _corrections(insights, name)
    waits = insights.waits.assign(Workflow=insights.waits["graph"].map(name))
    waits = waits.sort_values("median", ascending=False)
    text.show(*_figures(insights, results), css="so-figures")
    if not insights.by_rules.empty:
        _by_rules(insights.by_rules)
    if not results.empty:
        findings = list(_findings(corrections, results, waits))
        calm = tag("li", "Nothing stands out: proposals are seldom corrected or cancelled.")
        text.section("What to fix first")
        text.show(tag("ul", *findings or [calm], css="so-list"))
    left, right = st.columns(2, border=True)
    with left:
        _title("Most corrected fields", "The share of its workflow's reviews that changed it.")
        _chart(insights_charts.corrections, corrections, "No field has been corrected.")
    with right:
        _title("How reviews ended", "A review counts once, however many edits it took.")
        _chart(insights_charts.results, results, "No review has ended.")
    left, right = st.columns(2, border=True)
    with left:
        _title("Waiting time", "From the question to its decision.")
        _chart(insights_charts.waits, _measures(waits), "Nothing has been decided.")
    with right:
        _title("Backlog", "How many items were waiting.")
        insights_charts.backlog(insights.backlog)


def _by_rules(rows: "DataFrame") -> None:
    made: dict[str, list[str]] = {}
    for row in rows.to_dict("records"):
        made.setdefault(row["rule"], []).append(f"{row['decisions']:,} {row['result']}")
    apart = "These are counted apart: the rates and waiting times here are those of people."
    text.section("Decided by rules")
    lines = readable.lines((rule, tag("span", ", ".join(said))) for rule, said in made.items())
    text.show(lines, tag("div", apart, css="so-muted"), css="so-stack")


def _results(insights: "Insights", name: Callable[[str], str]) -> "DataFrame":
    rows = insights.results
    totals = rows.groupby("graph")["reviews"].transform("sum")
    named = rows.assign(
        Workflow=rows["graph"].map(name),
        Result=rows["result"].map(str.capitalize),
        Reviews=rows["reviews"],
        Of=totals,
        Share=rows["reviews"] / totals,
    )
    return named.sort_values(["Of", "Workflow"], ascending=[False, True])


def _corrections(insights: "Insights", name: Callable[[str], str]) -> "DataFrame":
    rows = insights.corrections.head(MOST_FIELDS)
    fields, workflows = rows["field"].map(wording.field_name), rows["graph"].map(name)
    return rows.assign(
        Field=fields,
        Workflow=workflows,
        Name=[" · ".join(pair) for pair in zip(fields, workflows, strict=True)],
        Reviews=rows["reviews"],
        Share=rows["share"],
    )


def _measures(waits: "DataFrame") -> "DataFrame":
    # The longer bar first, so that the shorter is drawn over it.
    measures = {"p90": "9 in 10 within", "median": "Half within"}
    renamed = waits.rename(columns=measures)
    rows = renamed.melt("Workflow", list(measures.values()), "Measure", "Seconds")
    return rows.assign(Wait=rows["Seconds"].map(wording.duration))


def _figures(insights: "Insights", results: "DataFrame") -> Iterator[Html]:
    total = results["Reviews"].sum()
    figures = {"Waiting now": f"{insights.backlog['waiting'].iloc[-1]:,}", "Reviews": f"{total:,}"}
    for result in ("Approved unchanged", "Edited", "Cancelled"):
        reviews = results.loc[results["Result"] == result, "Reviews"].sum()
        figures[result] = f"{reviews / total:.0%}" if total else "—"
    if partly := results.loc[results["Result"] == "Partly approved", "Reviews"].sum():
        figures["Partly approved"] = f"{partly / total:.0%}"
    if faults := results.loc[results["Result"].isin(FAULTS), "Reviews"].sum():
        figures["Failed or refused"] = f"{faults / total:.0%}"
    for label, figure in figures.items():
        yield tag("div", tag("div", label, css="so-muted"), tag("strong", figure))


def _findings(corrections: "DataFrame", results: "DataFrame", waits: "DataFrame") -> Iterator[Html]:
    faults = results[results["Result"].isin(FAULTS)]
    for row in faults.sort_values("Reviews", ascending=False).head(2).to_dict("records"):
        yield _finding(
            row["Workflow"],
            f"{FAULTS[row['Result']]} after {_out_of(row['Reviews'], row['Of'])}.",
            "The decision history has each cause.",
        )
    for row in corrections[corrections["Share"] >= OFTEN_SHARE].head(3).to_dict("records"):
        reviews = _out_of(row["Reviews"], round(row["Reviews"] / row["Share"]))
        yield _finding(
            row["Field"],
            f"was corrected in {reviews} of “{row['Workflow']}”.",
            "Improve the rule, prompt or description that fills it. The data set has each case.",
        )
    for result, fact in REFUSALS.items():
        often = results[(results["Result"] == result) & (results["Share"] >= OFTEN_SHARE)]
        for row in often.sort_values("Reviews").tail(1).to_dict("records"):
            yield _finding(
                row["Workflow"],
                f"{fact} in {_out_of(row['Reviews'], row['Of'])}.",
                "See what it should not have proposed. The decision history has the reasons.",
            )
    for row in waits[waits["median"] >= LONG_SECONDS].head(1).to_dict("records"):
        yield _finding(
            row["Workflow"],
            f"waits longest: half of its items took {wording.duration(row['median'])} or more.",
            "It may need more reviewers, or a question that is easier to judge.",
        )


def _out_of(some: int, total: int) -> str:
    return f"{some:,} of {counted(total, 'review')}"


def _finding(subject: str, fact: str, advice: str) -> Html:
    lead = tag("strong", text.clip(subject, 200))
    return tag("li", lead, f" {fact}", tag("div", advice, css="so-muted"))


def _title(title: str, meaning: str) -> None:
    text.show(tag("h2", title), tag("div", meaning, css="so-muted"), css="so-chart-title")


def _chart(chart: Callable[["DataFrame"], None], rows: "DataFrame", otherwise: str) -> None:
    if rows.empty:
        text.show(otherwise, css="so-muted so-no-chart")
    else:
        chart(rows)
