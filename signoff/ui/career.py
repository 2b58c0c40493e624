"""A story as a timeline: jobs, newest first, and the learning that led from one to the next."""

from collections.abc import Mapping
from typing import Any

from signoff.ui import values, wording
from signoff.ui.text import Html, badge, facts, tag

Record = Mapping[str, Any]


def is_story(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and "contexts" in value
        and value.keys() <= {"contexts", "trails"}
        and all(isinstance(part, list) for part in value.values())
        and all(isinstance(entry, dict) for part in value.values() for entry in part)
    )


def timeline(story: Record) -> Html:
    jobs, trails = story["contexts"], story.get("trails", [])
    ids = [job.get("context_id") for job in jobs]

    def place(trail: Record) -> int:
        """How many jobs came before it."""
        if (to := trail.get("to_context_id")) and to in ids:
            return ids.index(to)
        after = trail.get("from_context_id")
        return ids.index(after) + 1 if after and after in ids else len(ids)

    entries = []
    for position in range(len(jobs) + 1):
        entries += [_trail(trail) for trail in trails if place(trail) == position]
        entries += [_job(job) for job in jobs[position : position + 1]]
    return tag("ol", *reversed(entries), css="so-timeline")


def _job(job: Record) -> Html:
    rest = values.essentials(job)
    title = _joined(rest, " at ", "position", "company") or "A job"
    start, end = rest.pop("start", None), rest.pop("end", None)
    when = f"{start} to {end or 'now'}" if start else end and f"Until {end}"
    where = _joined(rest, ", ", "city", "country_code")
    pay = _joined(rest, " to ", "salary_exact", "salary_min", "salary_max")
    pay = pay and f"{pay} {rest.pop('currency', '')}"
    return _entry(title, facts(when, where, pay), rest, "info")


def _trail(trail: Record) -> Html:
    rest = values.essentials(trail)
    title = _joined(rest, " on ", "skill", "platform")
    weeks = rest.pop("duration_weeks") if isinstance(rest.get("duration_weeks"), int) else None
    cost = _joined(rest, " ", "cost", "currency") if "cost" in rest else None
    line = facts(badge("Learning", "quiet"), wording.count(weeks, "week") if weeks else None, cost)
    return _entry(title, line, rest, "quiet")


def _entry(title: str, line: Html, rest: dict[str, Any], tone: str) -> Html:
    details = values.readable(rest) if rest else None
    return tag("li", tag("div", title, css="so-card-title"), line, details, css=f"so-{tone}")


def _joined(record: dict[str, Any], between: str, *names: str) -> str:
    """Takes these fields out of the record, as one phrase."""
    found = [record.pop(name) for name in names if name in record]
    return between.join(
        f"{value:,}".removesuffix(".0") if isinstance(value, int | float) else str(value)
        for value in found
    )
