"""What the parts of `UserDesk` share: the person, and what they are permitted."""

from datetime import date, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from signoff.desk.core import Core
from signoff.domain.limits import check_name
from signoff.domain.people import Person, Role
from signoff.policy.permissions import Permissions
from signoff.policy.roles import covers, needs
from signoff.storage.visibility import EVERYTHING, NO_QUEUE, Visibility


class UserBase:
    def __init__(self, core: Core, person: Person, permissions: Permissions) -> None:
        check_name(person.name, "Your name")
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
            return Visibility([NO_QUEUE, *config.book.queues_of(self.person)])
        return EVERYTHING
