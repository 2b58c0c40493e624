"""What the rules make of an item, in a reviewer's words. The pages and the command share them."""

from collections.abc import Sequence

from signoff.domain.decisions import Event
from signoff.domain.rulings import RULE_PREFIX, Approvals, Automatic, Deadline
from signoff.domain.words import counted, listed

_DONE: dict[Automatic, str] = {
    "approve": "it is approved",
    "cancel": "it is cancelled",
    "end": "its thread is ended",
}


def rules(names: Sequence[str]) -> str:
    return f"the rule{'s' * (len(names) > 1)} {listed([f'“{name}”' for name in names])}"


def who(by: str) -> str:
    return rules([by.removeprefix(RULE_PREFIX)]) if by.startswith(RULE_PREFIX) else by


def is_by_rule(event: Event) -> bool:
    return event.kind in ("decided", "ended", "handed") and (event.by or "").startswith(RULE_PREFIX)


def are_several(approvals: Approvals) -> bool:
    """Whether there is anything to say of them."""
    return approvals.are_demanded or bool(approvals.given)


def progress(approvals: Approvals) -> str:
    """For example "1 of 2 approvals". It may take more, if the right people are not among them."""
    given = len(approvals.given)
    return f"{given} of {counted(given + _missing(approvals), 'approval')}"


def still_needed(approvals: Approvals) -> str:
    """For example "1 more approval, from a member of the group controllers"."""
    missing = _missing(approvals)
    count = counted(missing, "more approval" if approvals.given else "approval")
    groups = [f"from {listed([*map(_member, group)], 'or')}" for group in approvals.lacking]
    if not groups:
        others = "from someone else" if approvals.given else "from anyone"
        return f"{count}, {'from different people' if missing > 1 else others}"
    if missing == len(groups) == 1:
        return f"{count}, {groups[0]}"
    if missing == 1:
        return f"an approval {', and one '.join(groups)}"
    return f"{count}, including one {', and one '.join(groups)}"


def at_deadline(deadline: Deadline) -> str:
    """What happens then, such as "it is cancelled"."""
    if deadline["auto"]:
        return _DONE[deadline["auto"]]
    queue, priority = deadline["queue"], deadline["priority"]
    moves = [f"goes to the queue {queue}"] if queue else []
    return "it " + listed(moves + ([] if priority is None else [f"gets the priority {priority}"]))


def _missing(approvals: Approvals) -> int:
    # If the rules have been relaxed, the approvals that were given still wait for a last one.
    return max(approvals.needed - len(approvals.given), 1)


def _member(entry: str) -> str:
    kind, _, name = entry.partition(":")
    if name and kind in ("group", "queue"):
        return f"a member of the {kind} {name}"
    return f"someone at {entry[1:]}" if entry.startswith("@") else entry
