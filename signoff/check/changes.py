"""A question that was another when its node ran again, and whether `volatile` would mend that."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal

from signoff.check.node_run import Run
from signoff.domain.items import Difference
from signoff.formats import comparing

Kind = Literal["fields", "fixed", "whole", "tools"]


@dataclass(frozen=True)
class Change:
    node: str
    fields: list[str]
    """As `volatile` names them."""
    kind: Kind
    """Only "fields" are for `volatile`. The desk refuses that for what is "fixed", and it would
    let any question through if the "whole" differs, or if "tools" ask in any order."""


def change_of(
    run: Run, payload: object, found: Iterable[Difference], volatile: Collection[str]
) -> Change | None:
    """None if the desk would give the node its answer all the same."""
    left = [each for each in found if not comparing.is_allowed(each, volatile)]
    if not left:
        return None
    # Keys that came in place of others, such as fresh ids, will be others again the next time.
    gone = {_parent(each["name"]) for each in left if each["now"] is None}
    rekeyed = gone & {_parent(each["name"]) for each in left if each["was"] is None}
    names = [each["name"] for each in left]
    kind: Kind = "fields"
    if sum(call.kind == "tool" and not call.finished for call in run.calls) > 1:
        kind = "tools"
    elif fixed := [each["name"] for each in left if not each["can_allow"]]:
        kind, names = "fixed", fixed
    elif "" in rekeyed or (not isinstance(payload, dict) and "question" in names):
        kind = "whole"
    else:
        names = [_parent(name) if _parent(name) in rekeyed else name for name in names]
    return Change(run.name, [*dict.fromkeys(names)], kind)


def volatile_for(changes: Iterable[Change], declared: Iterable[str]) -> list[str]:
    names = (name for change in changes if change.kind == "fields" for name in change.fields)
    return [*dict.fromkeys([*declared, *names])]


def _parent(name: str) -> str:
    return name.rpartition(".")[0]
