"""Records, the decision history and an evaluation set, as CSV or JSON Lines."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from signoff.domain import reviews
from signoff.domain.decisions import Decision

Kind = Literal["records", "history", "dataset"]
Format = Literal["csv", "jsonl"]
Row = dict[str, Any]

_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def history_row(decision: Decision) -> Row:
    item = decision.item
    return {
        "decision": decision.id,
        "at": decision.at.isoformat(),
        "by": decision.by,
        "verified": decision.verified,
        "graph": item.graph,
        "thread": decision.thread_id,
        "owner": item.owner,
        "title": item.title,
        "subject": item.subject,
        "asked_at": item.since.isoformat(),
        "shown": item.data,
        "action": decision.action,
        "value": decision.value,
        "note": decision.note,
        "state": decision.state,
        "outcome": decision.outcome,
        "account": decision.account.kind,
        "account_sentence": decision.account.sentence,
        "rule": decision.rule,
        "approvers": decision.approvers if _is_peoples_approval(decision) else [],
    }


def _is_peoples_approval(decision: Decision) -> bool:
    """Whether it is the approval with which people let an item go on."""
    is_approval = decision.verdict == "approved" or bool(decision.earlier)
    return is_approval and decision.counts and not decision.rule


def dataset_rows(decisions: Iterable[Decision]) -> Iterator[Row]:
    """One row for each proposal that people approved or cancelled, with what it became."""
    for review in reviews.reviews(
        d for d in decisions if d.state in ("done", "failed") and not d.erased
    ):
        first, last = review[0].item, review[-1]
        if last.verdict != "answered" and not last.rule:
            yield {
                "graph": first.graph,
                "thread": first.thread_id,
                "input": first.source,
                "producer": first.producer,
                "proposal": first.data,
                "result": last.approved_data,
                "verdict": reviews.result(review).removesuffix(" unchanged"),
                "account": last.account.kind,
                "corrected": reviews.corrected(review),
                "declined_calls": last.declined_calls,
            }


def render(rows: Iterable[Row], format: Format) -> bytes:
    if format == "jsonl":
        return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
    table = list(rows)
    names = list(dict.fromkeys(name for row in table for name in row))
    writer = csv.writer(out := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([map(_cell, names)] if names else [])
    writer.writerows([_cell(row.get(name)) for name in names] for row in table)
    return out.getvalue().encode("utf-8-sig")  # Without the mark, Excel misreads any accent.


def _cell(value: Any) -> Any:
    if isinstance(value, dict | list | bool):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS):
        return "'" + value  # A spreadsheet then shows it, and does not run it.
    return value
