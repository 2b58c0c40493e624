"""Names, counts and times as a reviewer would say them."""

from collections.abc import Mapping
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from signoff.domain.items import Item
from signoff.domain.limits import COUNT_LIMIT
from signoff.domain.words import counted, humanize


def field_name(key: str) -> str:
    """Turn an identifier such as `course_name` into words. Anything else is left as it is."""
    return (key.isidentifier() and humanize(key)) or key


def count(number: int, noun: str) -> str:
    return f"{COUNT_LIMIT:,}+ {noun}s" if number > COUNT_LIMIT else counted(number, noun)


def age(since: datetime) -> str:
    """For example "2 h"."""
    return duration((datetime.now(UTC) - since).total_seconds())


def duration(seconds: float) -> str:
    minutes = int(seconds // 60)
    if minutes < 1:
        return "under a minute"
    if minutes < 60:
        return f"{minutes} min"
    if minutes < 48 * 60:
        return f"{minutes // 60} h"
    return f"{minutes // (24 * 60)} days"


def moment(at: datetime, timezone: str | None) -> str:
    """For example "11 Mar 2026, 14:05:09 CET"."""
    local = at.astimezone(ZoneInfo(timezone) if timezone else UTC)
    return f"{local.day} {local:%b %Y, %H:%M:%S %Z}"


def whose(owner: str | None) -> str | None:
    return f"For {owner}" if owner else None


def workflow(item: Item, given_titles: Mapping[str, str]) -> str | None:
    """The title that the operator gave its graph, unless the item has it already."""
    title = given_titles.get(item.graph)
    return None if title == item.title else title


def names(item: Item) -> tuple[str, str | None]:
    """What to call an item first, and second."""
    others = (name for name in (item.title, item.subject) if name and name != item.headline)
    return item.headline, next(others, None)
