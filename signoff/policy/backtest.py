"""What a rule would have made of people's past reviews, judged as a rule in force is."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from signoff.domain.items import Item
from signoff.domain.reviews import Result
from signoff.policy import error_bound, limits
from signoff.policy.assessment import Assessment, Past, assess
from signoff.policy.rules import Rule, RuleBook

MAX_CASES = 100
MAX_REASONS = 10
NOT_EVERY_CALL = "Not every one of its calls matches."
NOT_DUE = "A person decided before its deadline."

Kind = Literal["unmatched", "fault", "left", "agreed", "differed", "matched"]


class PastReview(NamedTuple):
    """A proposal as it was first asked, and what people made of it in the end."""

    item: Item
    past: Past
    """As it was when the item began to wait."""
    answered_at: datetime
    """When it stopped waiting."""
    result: Result
    decision_id: str
    """With `by`, of the decision that ended it."""
    by: str

    def judged(self, book: RuleBook) -> Assessment:
        return assess(book, self.item, self.past, self.answered_at)


class Case(NamedTuple):
    """A decision, or the end of a thread, for a link to it."""

    at: datetime
    thread_id: str
    decision_id: str | None
    about: str
    what: str
    """For example "Cancelled by Lee"."""


@dataclass(frozen=True, kw_only=True)
class Backtest:
    rule: Rule
    reviews: int
    """All that it was tried on."""
    taken: int
    """Those that it would have decided. For a rule without `auto`, those that it matches."""
    errors: int
    """Those of them in which a person decided otherwise."""
    cases: list[Case] = field(default_factory=list)
    """The newest of those."""
    left: dict[str, int] = field(default_factory=dict)
    """By the reason, how many it matches and would have left to a person."""
    faults: dict[str, int] = field(default_factory=dict)
    """By the reason, for how many its condition could not be evaluated."""

    @property
    def bound(self) -> float | None:
        """Of its error rate, with 95% confidence."""
        is_tried = self.rule.auto and self.taken
        return error_bound.upper_bound(self.errors, self.taken) if is_tried else None

    @property
    def verdict(self) -> str | None:
        """For example "0 of 212; at most 1.4%"."""
        if (bound := self.bound) is None:
            return None
        return f"{self.errors:,} of {self.taken:,}; at most {error_bound.percent(bound)}"


def run(rule: Rule, reviews: Iterable[PastReview]) -> Backtest:
    """The rule alone, as if it were in force. Spot checks and daily limits hold nothing back."""
    kinds, newest = Counter[Kind](), list[tuple[datetime, str, Case]]()
    reasons = {"left": Counter[str](), "fault": Counter[str]()}
    for review, kind, why in outcomes(rule, reviews):
        kinds[kind] += 1
        if why:  # A fault may quote the data, and so differ each time.
            has_room = why in reasons[kind] or len(reasons[kind]) < MAX_REASONS
            reasons[kind][why if has_room else "Other reasons."] += 1
        if kind == "differed":
            keep = heapq.heappush if len(newest) < MAX_CASES else heapq.heappushpop
            keep(newest, (review.answered_at, review.decision_id, _case(review)))
    return Backtest(
        rule=rule,
        reviews=kinds.total(),
        taken=kinds["agreed"] + kinds["differed"] + kinds["matched"],
        errors=kinds["differed"],
        cases=[case for *_, case in sorted(newest, reverse=True)],
        left=dict(reasons["left"].most_common()),
        faults=dict(reasons["fault"].most_common()),
    )


def outcomes(rule: Rule, reviews: Iterable[PastReview]) -> Iterator[tuple[PastReview, Kind, str]]:
    """Each review, with what the rule makes of it. For "left" and "fault", also why."""
    book = RuleBook([as_if_live(rule)])
    for review in reviews:
        yield review, *_outcome(rule, review, review.judged(book))


def as_if_live(rule: Rule) -> Rule:
    return rule.model_copy(update={"shadow": False, "spot_check": 0})


def _outcome(rule: Rule, review: PastReview, found: Assessment) -> tuple[Kind, str]:
    ruling = found.item.ruling
    if "automatic" in ruling:
        try:
            limits.use_of(found.deciding[0], found.facts)
        except limits.Passed as why:
            return "left", str(why)
        return "differed" if _differs(rule, review) else "agreed", ""
    if fault := ruling.get("faults", {}).get(rule.name):
        return "fault", f"{fault[0].upper()}{fault[1:]}."
    if "rules" not in ruling:
        return "unmatched", ""
    if "deadline" in ruling:
        return "left", NOT_DUE
    return ("left", ruling.get("left", NOT_EVERY_CALL)) if rule.auto else ("matched", "")


def _differs(rule: Rule, review: PastReview) -> bool:
    if not rule.refuses:
        return review.result != "approved unchanged"
    if review.result == "answered":  # Its graph may have taken the reply for an approval.
        return not review.item.traits.reply_is_result
    return review.result != "cancelled"


def _case(review: PastReview) -> Case:
    did = {"approved unchanged": "Approved"}.get(review.result, review.result.capitalize())
    item = review.item
    return Case(
        review.answered_at, item.thread_id, review.decision_id, item.name, f"{did} by {review.by}"
    )
