"""What the parts of `UserDesk` share: the person, and what they are permitted."""

from collections.abc import Sequence
from datetime import date, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from signoff.desk.core import Core, unknown_thread
from signoff.desk.user import withholding
from signoff.domain.decisions import Decision
from signoff.domain.limits import check_name
from signoff.domain.people import Person, Role
from signoff.policy.permissions import Permissions
from signoff.policy.roles import covers, needs
from signoff.storage.visibility import EVERYTHING, NO_QUEUE, Hidden, Visibility


class UserBase:
    def __init__(self, core: Core, person: Person, permissions: Permissions) -> None:
        check_name(person.name, "Your name")
        person.expect_own_name()
        self._core, self.person, self.permissions = core, person, permissions

    def may(self, role: Role) -> bool:
        """Whether this person has that role or a higher one, for a page to offer what works."""
        return covers(self.person.role, role)

    @needs("viewer")
    def today(self) -> date:
        try:
            zone = ZoneInfo(self.person.timezone) if self.person.timezone else None
        except (ZoneInfoNotFoundError, ValueError):  # The browser may send anything.
            zone = None
        return datetime.now().astimezone(zone).date()

    @needs("viewer")
    def queues(self) -> list[str]:
        """This person's, in the file's order. An admin is in all."""
        self._core.config.refresh()
        return self._core.catalog.config.book.queues_of(self.person)

    @needs("reviewer")
    def all_queues(self) -> list[str]:
        """Those that an item can be handed to."""
        self._core.config.refresh()
        return [*self._core.catalog.config.queues]

    @needs("viewer")
    def is_outside_a_queue(self) -> bool:
        return bool(self._core.catalog.config.queues.keys() - self.queues())

    @needs("viewer")
    def has_priorities(self) -> bool:
        """Whether a rule may put an item before an older one."""
        self._core.config.refresh()
        rules = self._core.catalog.config.rules
        return any(rule.priority is not None and not rule.shadow for rule in rules)

    def _visible(self) -> Visibility:
        """Asked at every call, because a page keeps its desk while another file is loaded."""
        core = self._core
        if self.may("admin"):
            return EVERYTHING
        core.config.refresh()
        was_replaced = core.config.version > 1  # Then a queue may have been removed.
        config = core.catalog.config
        if config.queues or (was_replaced and core.queries.has_had_queues()):
            return Visibility([NO_QUEUE, *config.book.queues_of(self.person)], self.person.name)
        return EVERYTHING

    def _hidden(self) -> Hidden:
        return Hidden(self._core.database, self._visible())

    def _sees_whole(self, thread_id: str) -> bool:
        """False if they see only its status. If not even that, it raises as for an unknown id."""
        access = self._hidden().access(check_name(thread_id, "The thread id"))
        if access == "none":
            raise unknown_thread(thread_id)
        return access == "whole"

    def _as_seen(self, decisions: Sequence[Decision]) -> list[Decision]:
        """Those that this person may see, and of each no more than they may."""
        hidden = self._hidden()
        threads = hidden.threads({each.thread_id for each in decisions})
        ids = hidden.decisions([each.id for each in decisions])
        shown = (each for each in decisions if each.id not in ids)
        return [withholding.alone(each) if each.thread_id in threads else each for each in shown]
