"""What the rules have done, what one would have done, and which are worth having."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from signoff.desk import suggested_rules
from signoff.desk.suggested_rules import Suggestions
from signoff.desk.user.base import UserBase
from signoff.domain.limits import check_name, check_text
from signoff.errors import InvalidInput
from signoff.policy import backtest, conditions
from signoff.policy.backtest import Backtest, Case, PastReview
from signoff.policy.roles import needs
from signoff.policy.rules import Rule
from signoff.storage.past_reviews import PastReviews, Progress
from signoff.storage.rule_reports import RuleReports, SpotChecks

NEWEST_DECIDED, NEWEST_SHADOWED = 3, 1000
LONG_HISTORY = 5000
"""From this many decisions on, a back-test reports its progress."""
TYPED_SECONDS, TYPED_SECONDS_EACH = 5.0, 0.005
"""Of the processor, for a condition that anyone may have typed: in all, and for each review."""


class Limit(NamedTuple):
    """Over the last 24 hours."""

    path: str | None
    """What is summed. None for the number of approvals."""
    used: Decimal
    most: Decimal


@dataclass(frozen=True, kw_only=True)
class RuleReport:
    """Decisions and limits go by the rule's name, and the rest by its present text."""

    rule: Rule
    matched: int
    faults: int
    """The items for which its condition could not be evaluated."""
    has_matched_before: bool
    """With this text or another."""
    decided: int
    newest: list[Case]
    """Of what it decided."""
    limits: list[Limit]
    spot_checks: SpotChecks
    shadow: Backtest | None
    """If it is in shadow: on the newest items that it matched, once people have decided them."""
    is_suspended: bool
    suspended_by: Case | None
    """None if this person may not see that."""

    @property
    def marks(self) -> list[str]:
        never = "Not matched since it changed" if self.has_matched_before else "Never matched"
        marks = {"Suspended": self.is_suspended, "In shadow": self.rule.shadow}
        return [mark for mark, holds in (marks | {never: not self.matched}).items() if holds]


class Rules(UserBase):
    """All of it counts only the threads that this person may see."""

    @needs("viewer")
    def has_rules(self) -> bool:
        """Or queues. It reads nothing, since every page asks."""
        return bool(self._core.catalog.config.book)

    @needs("viewer")
    def rules(self) -> list[RuleReport]:
        self._core.config.refresh()
        reports = RuleReports(self._core.database, self._visible())
        return [self._rule_report(rule, reports) for rule in self._core.catalog.config.rules]

    @needs("viewer")
    def backtest(self, name: str, progress: Progress | None = None) -> Backtest:
        """Of a rule in force."""
        self._core.config.refresh()
        rule = self._core.catalog.config.book.rule(check_name(name, "The rule's name"))
        return backtest.run(rule, self._past_reviews().all(_if_long(progress)))

    @needs("viewer")
    def backtest_typed(
        self, when: str, auto: str | None = "approve", progress: Progress | None = None
    ) -> Backtest:
        """Of a condition. With no `auto`, it only counts what that matches."""
        check_text(when, "The condition", conditions.MAX_LENGTH)
        if auto not in ("approve", "cancel", None):
            raise InvalidInput("A rule can be tested to approve, to cancel, or only to match.")
        effect: dict[str, Any] = {"auto": auto} if auto else {"approvals": 1}
        rule = Rule(name="typed", when=when, **effect)
        try:
            rule.condition.check()
        except conditions.Fault as fault:
            end = "" if str(fault).endswith("?") else "."
            raise InvalidInput(f"The condition is not valid: {fault}{end}") from None
        return backtest.run(rule, _within_time(self._past_reviews().all(_if_long(progress))))

    @needs("viewer")
    def suggested_rules(self) -> Suggestions:
        self._core.config.refresh()
        reviews = self._past_reviews().newest(suggested_rules.MAX_DECISIONS)
        return suggested_rules.suggest(reviews, self._core.catalog.config)

    @needs("admin")
    def resume_rule(self, name: str) -> None:
        self._core.rule_actions.resume(check_name(name, "The rule's name"), self.person.by)

    def _past_reviews(self) -> PastReviews:
        return PastReviews(self._core.database, self._visible())

    def _rule_report(self, rule: Rule, reports: RuleReports) -> RuleReport:
        own, ever = reports.counts(rule)
        is_suspended = reports.is_suspended(rule)
        return RuleReport(
            rule=rule,
            matched=own["matched"] + own["shadow"],
            faults=own["fault"],
            has_matched_before=bool(ever["matched"] + ever["shadow"]),
            decided=ever["decided"],
            newest=reports.decided(rule, NEWEST_DECIDED) if ever["decided"] else [],
            limits=_limits(rule, reports),
            spot_checks=reports.spot_checks(rule) if own["spot_check"] else SpotChecks(0, 0, 0),
            shadow=self._in_shadow(rule, reports) if rule.shadow and rule.auto else None,
            is_suspended=is_suspended,
            suspended_by=reports.suspended_by(rule) if is_suspended else None,
        )

    def _in_shadow(self, rule: Rule, reports: RuleReports) -> Backtest:
        threads = reports.shadowed(rule, NEWEST_SHADOWED)
        reviews = self._past_reviews().of_threads(set(threads.values()))
        return backtest.run(rule, (review for review in reviews if review.item.id in threads))


def _limits(rule: Rule, reports: RuleReports) -> list[Limit]:
    if rule.daily_limit is None and not rule.daily_sum:
        return []
    calls, sums = reports.used(rule)
    most = rule.daily_limit
    found = [] if most is None else [Limit(None, Decimal(calls), Decimal(most))]
    for path, amount in rule.daily_sum.items():
        found.append(Limit(path, sums.get(path, Decimal()), Decimal(repr(amount))))
    return found


def _if_long(progress: Progress | None) -> Progress | None:
    def report(done: int, total: int) -> None:
        if progress and total >= LONG_HISTORY:
            progress(done, total)

    return report if progress else None


def _within_time(reviews: Iterable[PastReview]) -> Iterator[PastReview]:
    """A condition's work is bounded for one item, which a history would multiply."""
    left = TYPED_SECONDS
    for review in reviews:
        began = time.thread_time()
        yield review
        left += TYPED_SECONDS_EACH - (time.thread_time() - began)
        if left < 0:
            raise InvalidInput("This condition takes too long to test. Try a simpler one.")
