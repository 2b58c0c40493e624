"""What a decision led to and where it failed. Mends the verdicts that earlier formats got wrong."""

import json
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from alembic.operations import Operations
from sqlalchemy import Column, Connection, Text, column, table, text, update

revision = "0004"
down_revision = "0003"

_DECISIONS = table("signoff_decisions", *map(column, ["id", "question", "verdict", "corrected"]))
_OF_BATCHES = text("""
    SELECT id, verdict, value, card FROM signoff_decisions
    WHERE NOT erased AND action != 'reply' AND value LIKE '{"calls":%'
""")
_OF_REVISED_THREADS = text("""
    SELECT id, thread_id, question, action, verdict, state, value, outcome, card
    FROM signoff_decisions
    WHERE NOT erased AND state IN ('done', 'failed')
        AND thread_id IN (SELECT thread_id FROM signoff_decisions WHERE verdict = 'revised')
    ORDER BY thread_id, question, at
""")
_ASKED_SINCE = text("""
    SELECT card FROM signoff_items WHERE thread_id = :thread UNION ALL
    SELECT card FROM signoff_decisions WHERE thread_id = :thread
""")


def upgrade(op: Operations) -> None:
    for name in ("led_to", "failed_at"):
        op.add_column("signoff_decisions", Column(name, Text))
    connection = op.get_bind()
    for id, columns in [*_batches(connection), *_reviews(connection)]:
        connection.execute(update(_DECISIONS).where(_DECISIONS.c.id == id).values(columns))


def _batches(connection: Connection) -> Iterator[tuple[str, dict[str, str]]]:
    """Replies to every call counted as a cancel, and any answer by call as a correction."""
    for row in connection.execute(_OF_BATCHES):
        calls, answers = json.loads(row.card).get("calls", []), json.loads(row.value)["calls"]
        if len(calls) < 2:
            continue
        changed = {
            name: None
            for call, answer in zip(calls, answers, strict=True)
            if isinstance(answer.get("value"), dict) and answer["action"] != "reply"
            for name, new in answer["value"].items()
            if call["args"].get(name) != new
        }
        has_reply = row.verdict == "cancelled" and any(a["action"] == "reply" for a in answers)
        corrected = json.dumps([*changed], ensure_ascii=False, separators=(",", ":"))
        yield row.id, {"verdict": "answered" if has_reply else row.verdict, "corrected": corrected}


def _reviews(connection: Connection) -> Iterator[tuple[str, dict[str, str]]]:
    """Any question of the same node was taken for a proposal's revision, even a parallel one."""
    rows = connection.execute(_OF_REVISED_THREADS).all()
    for (thread, question), group in groupby(rows, lambda row: (row.thread_id, row.question)):
        reviews: list[list[Any]] = []
        for row in group:
            card = json.loads(row.card)
            earlier = next((each for each in reviews if _comes_back(each[-1], card)), None)
            if earlier is None:
                reviews.append(earlier := [])
            earlier.append(row)
        for review in reviews:
            last, is_settled = review[-1], review[-1].verdict != "revised"
            if not is_settled and last.action == "approve" and _stood(connection, thread, last):
                is_settled = True
                yield last.id, {"verdict": "approved"}
            if len(reviews) > 1 and is_settled and last.state == "done":  # A retry needs its own.
                yield from ((row.id, {"question": f"{question}#{last.id}"}) for row in review)


def _stood(connection: Connection, thread: str, approval: Any) -> bool:
    cards = map(json.loads, connection.scalars(_ASKED_SINCE, {"thread": thread}))
    had_notice = not (approval.outcome or "").startswith("Waiting for review: ")
    return not (had_notice or any(_comes_back(approval, card) for card in cards))


def _comes_back(row: Any, card: dict[str, Any]) -> bool:
    """Whether the card is the proposal of this decision once more."""
    shown, changes = json.loads(row.card), json.loads(row.value)
    if row.verdict != "revised" or card["id"] == shown["id"] or card["node"] != shown["node"]:
        return False
    is_changed = isinstance(changes, dict) and isinstance(shown["data"], dict)
    is_same = card["data"] == (shown["data"] | changes if is_changed else shown["data"])
    is_named_alike = (card["title"], card["subject"]) == (shown["title"], shown["subject"])
    is_later = card["checkpoint_id"] > shown["checkpoint_id"]
    if row.action == "approve" and not (card["notice"] or is_same):
        return False
    return is_same or is_named_alike or is_later
