"""What the decisions say about the graphs: how long items wait, and what reviewers correct."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd

from signoff.domain import outcomes, reviews
from signoff.storage.reports import Reports

BACKLOG_POINTS = 60


@dataclass(frozen=True)
class Insights:
    waits: pd.DataFrame
    """For each `graph`: its `decisions`, and the `median` and `p90` of their waits, in seconds."""
    backlog: pd.DataFrame
    """How many items were `waiting` `at` even steps from the period's start until now."""
    results: pd.DataFrame
    """How many `reviews` of each `graph` had each `result`."""
    corrections: pd.DataFrame
    """In how many `reviews` of a `graph` a `field` was corrected, and their `share`. Most first."""
    by_rules: pd.DataFrame
    """How many `decisions` each `rule` made with each `result`. The backlog counts those too."""


def gather(reports: Reports, graph: str | None, since: datetime | None) -> Insights:
    results: Counter[tuple[str, str]] = Counter()
    fields: Counter[tuple[str, str]] = Counter()
    totals: Counter[str] = Counter()
    by_rules: Counter[tuple[str, str]] = Counter()
    for review, times, rule in _reviews(reports, graph, since):
        name, fault = review[0].graph, outcomes.fault(review[-1].state, review[-1].tool_error)
        result = outcomes.label(fault).lower() if fault else reviews.result(review)
        if rule:
            by_rules[rule, result.removesuffix(" unchanged")] += times
            continue
        totals[name] += times
        results[name, result] += times
        for field in reviews.corrected(review):
            fields[name, field] += times

    decided = _table(reports.decided_times(graph, since), "graph", "since", "until")
    waiting = _table(reports.waiting_times(graph), "since")
    seconds = (decided["until"] - decided["since"]).dt.total_seconds().clip(lower=0)
    by_people = decided["graph"] != ""
    waits = seconds[by_people].groupby(decided["graph"][by_people])
    return Insights(
        waits=pd.DataFrame(
            {"decisions": waits.size(), "median": waits.median(), "p90": waits.quantile(0.9)}
        ).reset_index(),
        backlog=_backlog(pd.concat([decided["since"], waiting["since"]]), decided["until"], since),
        results=pd.DataFrame(
            [(*key, count) for key, count in results.items() if count > 0],
            columns=["graph", "result", "reviews"],
        ),
        corrections=pd.DataFrame(
            [(*key, count, count / (totals[key[0]] or 1)) for key, count in fields.most_common()],
            columns=["graph", "field", "reviews", "share"],
        ),
        by_rules=pd.DataFrame(
            [(*key, count) for key, count in by_rules.most_common()],
            columns=["rule", "result", "decisions"],
        ),
    )


def _reviews(
    reports: Reports, graph: str | None, since: datetime | None
) -> Iterator[tuple[list[Any], int, str | None]]:
    """Reviews, how many times each counts, and the rule that decided it.

    Most are one decision, so the database counts every review by its last. Where that one had
    revisions before it, it is taken back and the whole review is counted in its place.
    """
    for review in reviews.reviews(reports.of_revised_threads(graph, since)):
        if len(review) > 1:
            yield from ((review[-1:], -1, None), (review, 1, None))
    # Second, so that a review which ends between the two queries is not taken back uncounted.
    yield from (([row], row.times, row.rule) for row in reports.endings(graph, since))


def _table(batches: Iterator[Sequence[Any]], *names: str) -> pd.DataFrame:
    """Every column but `graph` holds times."""
    parts: dict[str, list[Any]] = {name: [_column(name, ())] for name in names}
    for batch in batches:
        for name, values in zip(names, zip(*batch, strict=True), strict=True):
            parts[name].append(_column(name, values))
    return pd.DataFrame({name: np.concatenate(each) for name, each in parts.items()})


def _column(name: str, values: Sequence[Any]) -> Any:
    if name == "graph":
        return np.array([*map(sys.intern, values)], object)
    if values and isinstance(values[0], datetime):  # Each library is the quicker at one kind.
        return pd.DatetimeIndex([*values]).as_unit("us").to_numpy()
    return np.array(values, "datetime64[us]")


def _backlog(
    came: "pd.Series[Any]", went: "pd.Series[Any]", since: datetime | None
) -> pd.DataFrame:
    if came.empty:
        return pd.DataFrame(columns=["at", "waiting"])
    arrivals, departures = (pd.DatetimeIndex(np.sort(times), tz=UTC) for times in (came, went))
    first = max(arrivals[0], since) if since else arrivals[0]
    steps = pd.date_range(first, datetime.now(UTC), periods=BACKLOG_POINTS, unit="us")
    arrived, left = (times.searchsorted(steps, side="right") for times in (arrivals, departures))
    return pd.DataFrame({"at": steps, "waiting": arrived - left})
