"""What the decisions say about the graphs: how long items wait, and what reviewers correct."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime

import pandas as pd

from signoff import reviews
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


def gather(reports: Reports, graph: str | None, since: datetime | None) -> Insights:
    decided = [row for row in reports.verdicts(since) if graph in (None, row.graph)]
    waiting = [at for name, at in reports.waiting_since() if graph in (None, name)]

    results: Counter[tuple[str, str]] = Counter()
    fields: Counter[tuple[str, str]] = Counter()
    totals: Counter[str] = Counter()
    for review in reviews.reviews(decided):
        name = review[0].graph
        totals[name] += 1
        results[name, reviews.result(review)] += 1
        fields.update((name, field) for field in reviews.corrected(review))

    seconds = [(row.graph, max((row.at - row.asked_at).total_seconds(), 0)) for row in decided]
    waits = (
        pd.DataFrame(seconds, columns=["graph", "wait"])
        .astype({"wait": float})
        .groupby("graph")["wait"]
    )
    return Insights(
        waits=pd.DataFrame(
            {"decisions": waits.size(), "median": waits.median(), "p90": waits.quantile(0.9)}
        ).reset_index(),
        backlog=_backlog(
            [*(row.asked_at for row in decided), *waiting], [r.at for r in decided], since
        ),
        results=pd.DataFrame(
            [(*key, count) for key, count in results.items()],
            columns=["graph", "result", "reviews"],
        ),
        corrections=pd.DataFrame(
            [(*key, count, count / totals[key[0]]) for key, count in fields.most_common()],
            columns=["graph", "field", "reviews", "share"],
        ),
    )


def _backlog(came: list[datetime], went: list[datetime], since: datetime | None) -> pd.DataFrame:
    if not came:
        return pd.DataFrame(columns=["at", "waiting"])
    first = max(min(came), since) if since else min(came)
    steps = pd.date_range(first, datetime.now(UTC), periods=BACKLOG_POINTS, unit="us")
    arrived, left = (
        pd.DatetimeIndex(sorted(times), tz=UTC).as_unit("us").searchsorted(steps, side="right")
        for times in (came, went)
    )
    return pd.DataFrame({"at": steps, "waiting": arrived - left})
