"""What the log says of one rule, in the threads that a person may see."""

from collections import Counter
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, exists, func, select

from signoff.policy import limits
from signoff.policy.assessment import EntryKind
from signoff.policy.backtest import Case
from signoff.policy.rules import Rule
from signoff.storage import rulings
from signoff.storage.database import Database, Repository
from signoff.storage.rows import to_decision
from signoff.storage.tables import decisions, items, rule_log, threads
from signoff.storage.visibility import Visibility

_log = rule_log.c


class SpotChecks(NamedTuple):
    agreed: int
    differed: int
    waiting: int


class RuleReports(Repository):
    def __init__(self, database: Database, visible: Visibility) -> None:
        super().__init__(database)
        self._seen = visible.of_thread(_log.thread_id)

    def counts(self, rule: Rule) -> tuple[Counter[str], Counter[str]]:
        """The entries of each kind: of its present text, and of all that it has had."""
        query = select(_log.kind, _log.version, func.count()).group_by(_log.kind, _log.version)
        own, ever = Counter[str](), Counter[str]()
        for kind, version, count in self._rows(query.where(_log.rule == rule.name, *self._seen)):
            ever[kind] += count
            own[kind] += count if version == rule.version else 0
        return own, ever

    def decided(self, rule: Rule, limit: int) -> list[Case]:
        """The newest."""
        query = select(rule_log).where(_log.rule == rule.name, _log.kind == "decided", *self._seen)
        return [*map(self._case, self._rows(query.order_by(_log.at.desc()).limit(limit)))]

    def used(self, rule: Rule) -> tuple[int, dict[str, Decimal]]:
        """The calls and sums that count towards its limits now."""
        query = select(_log.facts).where(_log.rule == rule.name, _log.kind == "decided")
        since = datetime.now(UTC) - limits.WINDOW
        return limits.total(self._column(query.where(_log.at > since, *self._seen)))

    def spot_checks(self, rule: Rule) -> SpotChecks:
        """One whose item was withdrawn before anyone decided it is left out."""
        other, decided = rule_log.alias().c, decisions.c
        has_differed = exists().where(
            other.thread_id == _log.thread_id,
            other.item_id == _log.item_id,
            other.kind.concat("") == "suspended",  # So that SQLite looks it up by its thread.
        )
        is_decided = exists().where(
            decided.thread_id == _log.thread_id,
            decided.asked_id == _log.item_id,
            decided.state.in_(["stored", "done", "failed"]),
            decided.rule.is_(None),
        )
        waits = exists().where(items.c.id == _log.item_id)
        query = select(has_differed, is_decided, waits).where(*self._own(rule, "spot_check"))
        found = self._rows(query)
        return SpotChecks(
            agreed=sum(1 for differed, done, _ in found if done and not differed),
            differed=sum(1 for differed, _, _ in found if differed),
            waiting=sum(1 for differed, _, is_open in found if is_open and not differed),
        )

    def is_suspended(self, rule: Rule) -> bool:
        with self._read() as connection:
            return rulings.is_suspended(connection, rule)

    def suspended_by(self, rule: Rule) -> Case | None:
        """The last spot check that went against it since it was resumed."""
        about = (_log.rule == rule.name, _log.version == rule.version, _log.kind == "resumed")
        resumed = self._value(select(func.max(_log.id)).where(*about)) or 0
        query = select(rule_log).where(*self._own(rule, "suspended"), _log.id > resumed)
        return next(map(self._case, self._rows(query.order_by(_log.id.desc()).limit(1))), None)

    def shadowed(self, rule: Rule, limit: int) -> dict[str, str]:
        """The newest items that it would have applied to, each with its thread."""
        query = select(_log.item_id, _log.thread_id).where(*self._own(rule, "shadow"))
        return dict(self._rows(query.order_by(_log.at.desc()).limit(limit)))

    def _own(self, rule: Rule, kind: EntryKind) -> list[ColumnElement[bool]]:
        own = [_log.rule == rule.name, _log.version == rule.version, _log.kind == kind]
        return [*own, *self._seen]

    def _case(self, entry: Any) -> Case:
        for row in self._rows(select(decisions).filter_by(id=entry.decision_id or "")):
            decision = to_decision(row)
            what = decision.did if decision.rule else decision.summary
            return Case(entry.at, entry.thread_id, decision.id, decision.item.name, what)
        subject = self._value(select(threads.c.subject).filter_by(id=entry.thread_id))
        return Case(entry.at, entry.thread_id, None, subject or "A thread", "Its thread was ended")
