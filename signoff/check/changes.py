"""A question that was another when its node ran again, and whether `volatile` can allow that."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from signoff.formats import comparing
from signoff.items import Difference


@dataclass(frozen=True)
class Change:
    node: str
    fields: list[str]
    """As `volatile` names them."""
    can_allow: bool


def change_of(node: str, found: Iterable[Difference], volatile: Collection[str]) -> Change | None:
    """None if the desk would give the node its answer all the same."""
    left = [each for each in found if not comparing.is_allowed(each, volatile)]
    if not left:
        return None
    if fixed := [each["name"] for each in left if not each["can_allow"]]:
        return Change(node, [*dict.fromkeys(fixed)], can_allow=False)
    # Keys that came in place of others, such as fresh ids, will be others again the next time.
    gone = {_parent(each["name"]) for each in left if each["now"] is None}
    rekeyed = gone & {_parent(each["name"]) for each in left if each["was"] is None}
    names = [each["name"] for each in left]
    if "" in rekeyed:
        return Change(node, [*dict.fromkeys(names)], can_allow=False)
    names = [_parent(name) if _parent(name) in rekeyed else name for name in names]
    return Change(node, [*dict.fromkeys(names)], can_allow=True)


def volatile_for(changes: Iterable[Change], declared: Iterable[str]) -> list[str]:
    names = (name for change in changes if change.can_allow for name in change.fields)
    return [*dict.fromkeys([*declared, *names])]


def _parent(name: str) -> str:
    return name.rpartition(".")[0]
