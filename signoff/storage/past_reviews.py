"""People's past reviews, as back-tests and suggestions read them: a batch of threads at a time."""

import json
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import Any, NamedTuple, cast

from sqlalchemy import Text, bindparam, func, select, type_coerce

from signoff.domain import reviews
from signoff.domain.decisions import DecisionState, LedTo
from signoff.domain.items import Verdict
from signoff.domain.people import TOKEN_PREFIX
from signoff.domain.reviews import Judgement, Result
from signoff.policy.assessment import Past
from signoff.policy.backtest import PastReview
from signoff.storage.database import Database, Repository
from signoff.storage.rows import from_card
from signoff.storage.rulings import is_objection
from signoff.storage.tables import decisions, events
from signoff.storage.visibility import Visibility

BATCH = 200

Progress = Callable[[int, int], None]
"""Is told how many decisions have been read, and of how many."""


class _Decided(NamedTuple):
    """It has what `reviews` reads of a `Judgement`."""

    turn: int
    id: str
    thread_id: str
    question: str
    verdict: Verdict
    state: DecisionState
    led_to: LedTo | None
    corrected: list[str]
    declined_calls: list[int]
    action: str
    value: Any
    by: str
    at: datetime
    rule: str | None
    card: str


_THREADS = bindparam("threads", expanding=True)  # type: ignore[var-annotated]
_DECISIONS = (
    select(*decisions.c[_Decided._fields[1:-1]], type_coerce(decisions.c.card, Text))
    .where(decisions.c.thread_id.in_(_THREADS), ~decisions.c.erased)
    .order_by(decisions.c.thread_id, decisions.c.at)
)
_SENDERS = (
    select(*events.c["thread_id", "by", "at"])
    .where(events.c.thread_id.in_(_THREADS), events.c.kind.in_(["submitted", "sent"]))
    .order_by(events.c.thread_id, events.c.id)
)


class PastReviews(Repository):
    """No connection is held between batches, however slow the reader is."""

    def __init__(self, database: Database, visible: Visibility) -> None:
        super().__init__(database)
        self._seen = visible.of_thread(decisions.c.thread_id)

    def all(self, progress: Progress | None = None) -> Iterator[PastReview]:
        counting = select(func.count()).select_from(decisions).where(*self._seen)
        total, done = self._value(counting) if progress else 0, 0
        threads = select(decisions.c.thread_id, func.count()).where(*self._seen)
        threads = threads.group_by(decisions.c.thread_id).order_by(decisions.c.thread_id)
        batch = self._rows(threads.limit(BATCH))
        while batch:
            yield from self.of_threads([thread_id for thread_id, _ in batch])
            done += sum(count for _, count in batch)
            if progress:
                progress(min(done, total), total)
            batch = self._rows(threads.where(decisions.c.thread_id > batch[-1][0]).limit(BATCH))

    def newest(self, limit: int) -> Iterator[PastReview]:
        """Those that were ended by one of people's last `limit` decisions."""
        last = select(*decisions.c["id", "thread_id"]).where(decisions.c.rule.is_(None))
        found = self._rows(last.where(*self._seen).order_by(decisions.c.at.desc()).limit(limit))
        ids, threads = {row.id for row in found}, {row.thread_id for row in found}
        return (review for review in self.of_threads(threads) if review.decision_id in ids)

    def of_threads(self, thread_ids: Iterable[str]) -> Iterator[PastReview]:
        ids = sorted(thread_ids)
        for start in range(0, len(ids), BATCH):
            batch = ids[start : start + BATCH]
            decided = self._rows(_DECISIONS.where(*self._seen), threads=batch)
            sent = groupby(self._rows(_SENDERS, threads=batch), key=lambda row: row.thread_id)
            senders = {thread_id: list(rows) for thread_id, rows in sent}
            for thread_id, rows in groupby(decided, key=lambda row: row.thread_id):
                yield from _of_thread(list(rows), senders.get(thread_id, []))


def _of_thread(rows: Sequence[Any], senders: Sequence[Any]) -> Iterator[PastReview]:
    """Each with the `Past` that a rule would have been shown, as `ThreadRulings.past` has it."""
    sent_at = [each.at for each in senders]
    decided = [_Decided(bisect_right(sent_at, row.at), *row) for row in rows]
    by_rules = [each.at for each in decided if each.rule]
    objections: dict[int, datetime] = {}  # The first of each turn.
    ran, asked_after, last = [], {}, dict[tuple[int, str], datetime]()
    for each in decided:
        if not each.rule and each.state != "undone" and is_objection(each):
            objections.setdefault(each.turn, each.at)
        if each.state in ("done", "failed"):
            asked_after[each.id] = last.get((each.turn, each.question))
            last[each.turn, each.question] = each.at
            ran += [] if each.rule or each.by.startswith(TOKEN_PREFIX) else [each]
    for (first, *later), result in _reviews(ran):
        item, final = from_card(json.loads(first.card)), later[-1] if later else first
        # A node's second question has the checkpoint of its first.
        since = max(item.since, asked_after[first.id] or item.since)
        objected = objections.get(first.turn)
        past = Past(
            submitter=senders[first.turn - 1].by if first.turn else None,
            waits_since=since,
            is_touched=objected is not None and objected <= since and objected < first.at,
            automatic=bisect_right(by_rules, since),
        )
        yield PastReview(item, past, first.at, result, final.id, final.by)


def _reviews(ran: Sequence[_Decided]) -> Iterator[tuple[Sequence[_Decided], Result]]:
    """A proposal that was corrected and never settled is no agreement either, so it counts."""
    settled = set[str]()
    for review in reviews.reviews(cast(Sequence[Judgement], ran)):
        own = cast(Sequence[_Decided], review)
        settled.update(each.id for each in own)
        yield own, reviews.result(review)
    unsettled: dict[tuple[int, str], list[_Decided]] = {}
    for each in (each for each in ran if each.id not in settled):
        unsettled.setdefault((each.turn, each.question), []).append(each)
    yield from ((own, "edited") for own in unsettled.values() if any(d.corrected for d in own))
