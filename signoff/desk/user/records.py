"""What graphs saved, and reports over all decisions."""

from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from signoff.desk.user.base import UserBase
from signoff.files import exporting
from signoff.policy.roles import needs
from signoff.records.store import Holding, Namespace, RecordKind, Records
from signoff.storage.record_writers import RecordWriters
from signoff.storage.reports import Reports

if TYPE_CHECKING:
    from signoff.desk.insights import Insights


class RecordsAndReports(UserBase):
    @needs("viewer")
    def declared_records(self) -> list[RecordKind]:
        return self._core.catalog.record_kinds

    @needs("viewer")
    def record_kinds(self) -> list[Namespace]:
        """The store's namespaces. The empty one stands for all that have owners."""
        stored = self._records()
        return sorted({() if stored.has_owners(each) else each for each in stored.namespaces()})

    @needs("viewer")
    def records(self, namespace: Namespace) -> dict[str, Any]:
        return {each.key: each.value for each in self._records().within(namespace)}

    @needs("viewer")
    def owners(self) -> list[str]:
        return self._records().owners()

    @needs("viewer")
    def holdings(self, owner: str) -> list[Holding]:
        return self._records().holdings(owner)

    def _records(self) -> Records:
        core, visible = self._core, self._visible()
        if visible.hides_nothing:
            return core.records
        if core.catalog.is_on_server:  # It does not tell which thread saved what.
            return replace(
                core.records, shown=lambda all: [] if self._hidden().any_queue() else all
            )
        shown = partial(RecordWriters(core.database).shown, visible=visible)
        return replace(core.records, shown=shown)

    @needs("viewer")
    def insights(self, graph: str | None = None, since: datetime | None = None) -> "Insights":
        from signoff.desk.insights import gather  # pandas is slow to import.

        return gather(Reports(self._core.database, self._visible()), graph, since)

    @needs("admin")
    def export(self, kind: exporting.Kind, format: exporting.Format) -> bytes:
        if kind == "records":
            rows = self._core.records.rows()
        elif kind == "history":
            in_order = sorted(self._core.reports.decisions(), key=lambda decision: decision.at)
            rows = map(exporting.history_row, self._core.as_of_now(in_order))
        else:
            rows = exporting.dataset_rows(self._core.reports.decisions())
        return exporting.render(rows, format)
