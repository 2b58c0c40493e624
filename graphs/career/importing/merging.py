"""Joining an imported story with the saved one, so that neither loses anything."""

from collections.abc import Collection, Sequence
from datetime import date
from itertools import pairwise

from signoff.kit import rebase

from ..duplicates import LIKELY_JOB, LIKELY_TRAIL, Test, twins
from ..records import Record
from ..story import Story, in_order


def merged(
    ours: Story, old: Story, new: Story, today: date, apart: Collection[str] = ()
) -> tuple[Story, dict[str, str]]:
    """`new`, with what `ours` adds to or changes in `old`; and the saved id of each twin job.

    The saved records with ids in `apart` are known to have no further twin.
    """
    jobs, ids = _joined("context_id", ours.contexts, old.contexts, new.contexts, LIKELY_JOB, apart)
    relinked = [
        trail | {"from_context_id": ids.get(start, start)}
        if (start := trail.get("from_context_id"))
        else trail
        for trail in ours.trails
    ]
    trails, _ = _joined("trail_id", relinked, old.trails, new.trails, LIKELY_TRAIL, apart)
    return linked(Story(in_order(jobs), trails), new, today), ids


def linked(story: Story, saved: Story, today: date) -> Story:
    """A new trail leads to the next job, and a new current job closes the saved open trails."""
    ids = [job["context_id"] for job in story.contexts]
    following = dict(pairwise(ids))
    latest = story.latest_job(today)
    new_current = latest["context_id"] if latest and not saved.job(latest["context_id"]) else None
    olds = {trail["trail_id"]: trail for trail in saved.trails}

    def link(trail: Record) -> Record:
        start, old = trail.get("from_context_id"), olds.get(trail["trail_id"])
        end = (old.get("to_context_id") or new_current) if old else following.get(start)
        ends = {"from_context_id": start, "to_context_id": end}
        return trail | {name: job if job in ids else None for name, job in ends.items()}

    return Story(story.contexts, [link(trail) for trail in story.trails])


def _joined(
    key: str,
    ours: list[Record],
    old: list[Record],
    new: list[Record],
    tests: Sequence[Test],
    apart: Collection[str],
) -> tuple[list[Record], dict[str, str]]:
    mine, was = ({record[key]: record for record in records} for records in (ours, old))
    result = {}
    for record in new:
        id = record[key]
        if id in mine:
            result[id] = _carried(mine[id], was.get(id, {}), record)
        elif record != was.get(id):  # Otherwise the reviewer dropped it, as it still is.
            result[id] = record
    added = [
        record for record in ours if record[key] not in result and record != was.get(record[key])
    ]
    free = [record for id, record in result.items() if id not in apart]
    renamed = {}
    for record, twin in zip(added, twins(added, free, tests), strict=True):
        if twin:
            renamed[record[key]] = twin[key]
            record = _carried(record, {}, twin)
        result[record[key]] = record
    return list(result.values()), renamed


def _carried(ours: Record, old: Record, new: Record) -> Record:
    return rebase(ours, old, new, [name for name in ours if not name.endswith("_id")])
