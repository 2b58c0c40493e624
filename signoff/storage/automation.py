"""What rules are due to do, and what people do to queues and rules."""

from collections.abc import Collection
from datetime import UTC, datetime

from sqlalchemy import Connection, bindparam, select

from signoff.domain.items import Item
from signoff.domain.rulings import RULE_PREFIX
from signoff.domain.words import hint, nearest, one_line
from signoff.errors import Conflict, InvalidInput
from signoff.policy.assessment import Entry, assess
from signoff.storage import approvals, index, job_steps, rulings
from signoff.storage.database import Repository
from signoff.storage.rulings import ThreadRulings
from signoff.storage.tables import items

_DUE = (
    select(items.c.thread_id)
    .where(items.c.due_at <= bindparam("now"))
    .where(items.c.graph.concat("").in_(bindparam("graphs", expanding=True)))
    .order_by(items.c.due_at)
)


class RuleActions(Repository):
    def due_threads(self, graphs: Collection[str]) -> list[str]:
        """Those with an item that a rule is to decide, or whose deadline has passed."""
        found = self._rows(_DUE, now=datetime.now(UTC), graphs=list(graphs))
        return [*dict.fromkeys(row.thread_id for row in found)]

    def renew(self, thread_id: str) -> list[Item]:
        """Its items as the rules have them now. A deadline that moves one has then done so."""
        with self._write(thread_id) as connection:
            return index.renew_items(connection, thread_id)

    def give_up(self, item_id: str, thread_id: str, why: str) -> None:
        """It does not take its rule's answer. Then a person approves it, or its thread is ended."""
        with self._write(thread_id) as connection:
            if asked := approvals.waiting(connection, item_id):
                book = rulings.in_force(connection)
                past = ThreadRulings(connection, thread_id, book).past(asked)
                for rule, *_ in assess(book, asked, past, datetime.now(UTC)).deciding[:1]:
                    entry = Entry("left", rule.name, rule.version, {"why": why})
                    rulings.log(connection, asked, [entry])
                index.renew_items(connection, thread_id)

    def end(self, item_id: str, thread_id: str) -> bool:
        """Ends the thread if a rule says so, once the decisions on its other items have run."""
        with self._write(thread_id) as connection:
            asked = approvals.waiting(connection, item_id)
            if asked is None or job_steps.of_thread(connection, thread_id):
                return False
            found = ThreadRulings(connection, thread_id, rulings.in_force(connection)).apply(asked)
            if found.item.ruling.get("automatic") != "end":
                return False
            rules = [match.rule for match in found.deciding]
            facts = {"action": "end", "grounds": found.grounds()}
            rulings.log(
                connection, asked, [Entry("decided", r.name, r.version, facts) for r in rules]
            )
            job_steps.end(connection, thread_id, RULE_PREFIX + rules[0].name)
        return True

    def hand_over(self, item: Item, queue: str, note: str | None, by: str) -> bool:
        """False if the item no longer waits in the queue in which it was seen."""
        with self._write(item.thread_id) as connection:
            queues = rulings.in_force(connection).queues
            if queue not in queues:
                meant = hint(nearest(queue, queues))
                raise InvalidInput(f"There is no queue {one_line(queue, 60)!r}{meant}")
            if not _is_in(connection, item):
                return False
            if queue == item.queue:
                raise Conflict(f"This item is in the queue {queue} already.")
            move = Entry("moved", "", "", {"queue": queue, "by": str(by), "note": note})
            rulings.log(connection, item.as_asked, [move])
            index.add_act(connection, item.thread_id, "handed", f"Handed to {queue}", by)
            index.renew_items(connection, item.thread_id)
        return True

    def resume(self, name: str, by: str) -> None:
        """What the rule has left to people meanwhile stays with them."""
        with self._write() as connection:
            rule = rulings.in_force(connection).rule(name)
            if not rulings.is_suspended(connection, rule):
                raise Conflict(f"The rule “{name}” is not suspended.")
            rulings.log(connection, None, [Entry("resumed", name, rule.version, {"by": str(by)})])


def _is_in(connection: Connection, item: Item) -> bool:
    query = select(items.c.id).filter_by(id=item.id, queue=item.queue or "")
    return connection.scalar(query) is not None
