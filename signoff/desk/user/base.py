"""What the parts of `UserDesk` share: the person, and what they are permitted."""

from datetime import date, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from signoff.desk.core import Core
from signoff.domain.limits import check_name
from signoff.domain.people import Person, Role
from signoff.policy.permissions import Permissions
from signoff.policy.roles import covers, needs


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
