"""Several approvers. Approvals are of one exact proposal, by different people."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from signoff.domain.decisions import Decision, call_answers
from signoff.domain.items import Action, Item
from signoff.domain.json_values import is_same
from signoff.domain.people import Person, same_name
from signoff.domain.rulings import Approvals, Revision
from signoff.policy.rules import Rule

IN_QUEUE = "queue:"
"""Among what someone is known as, before the name of each queue that they are in."""


class Vote(NamedTuple):
    """An approval that counts towards those that an item needs."""

    id: str
    by: str
    verified: bool
    known_as: Sequence[str]
    action: Action
    value: Any
    allowed: list[str]
    proposal: dict[str, Any] | None
    """The item's fields that its changes replace. Without an `id`, only the rules see them."""

    def agrees_with(self, other: "Vote") -> bool:
        if self.action == other.action == "reply":
            return is_same(self.value, other.value) and self.allowed == other.allowed
        ids = [(vote.proposal or {}).get("id") for vote in (self, other)]
        return "reply" not in (self.action, other.action) and ids[0] == ids[1]


def known_as(person: Person, queues: Sequence[str]) -> list[str]:
    """The entries of `one_from` that they satisfy, if they are in these queues."""
    return [*sorted(person.memberships), *(IN_QUEUE + queue for queue in queues)]


def may_let_it_act(decision: Decision) -> bool:
    """Whether it is an approval, or a reply that its graph could take for one."""
    traits = decision.item.traits
    if decision.verdict == "cancelled":
        return False
    if traits.is_conversation and decision.action == "edit":  # It comes back for another look.
        return False
    return not (traits.reply_is_result and decision.verdict == "answered")


def is_reply(decision: Decision) -> bool:
    """Whether any of it is words, of which only its graph knows what they let run."""
    item, action = decision.item, decision.action
    if item.traits.options_decide and action == "edit" and not decision.value:
        return True
    of_calls = [] if action == "reply" else call_answers(item, decision.value)
    has_words = any(answer["action"] == "reply" for answer in of_calls)
    return action == "reply" or (has_words and not item.traits.reply_is_result)


def is_edit_in_words(decision: Decision) -> bool:
    """A choice's graph reads "edit: ..." as changes, which the rules would not see."""
    item, value = decision.item, decision.value
    is_offered = item.traits.options_decide and "edit" in item.actions
    return is_offered and isinstance(value, str) and bool(re.match(r"\W*edit\W+\w", value, re.I))


def is_on_the_same_terms(approved: Item, asked: Item) -> bool:
    """An item's id covers its question, but not its context or its declared answers."""
    terms = [[item.format, item.context, *item.declaration] for item in (approved, asked)]
    return bool(asked.held) or is_same(*terms)


def takes_only_replies(item: Item) -> bool:
    return not {"approve", "edit"} & set(item.actions)


def approvals(
    rules: Sequence[Rule], revised: Item | None, votes: Sequence[Vote], rerouted: str | None
) -> Approvals:
    """`rerouted` is the queue that a change has taken it to. Its members must have their say."""
    earlier = revised.approvals if revised else Approvals()
    groups = [*earlier.one_from, *(rule.one_from for rule in rules if rule.one_from)]
    groups += [[IN_QUEUE + rerouted]] if rerouted else []
    one_from = [list(group) for group in dict.fromkeys(map(tuple, groups))]
    present = {entry for vote in votes for entry in vote.known_as}
    return Approvals(
        needed=max([earlier.needed, *(rule.approvals or 1 for rule in rules)]),
        given=[*{same_name(vote.by): vote.by for vote in votes}.values()],
        one_from=one_from,
        lacking=[group for group in one_from if present.isdisjoint(group)],
        reply=_reply(votes[0]) if votes and votes[0].action == "reply" else None,
        decision_ids=[vote.id for vote in votes],
    )


def _reply(vote: Vote) -> dict[str, Any]:
    return {"value": vote.value} | ({"allowed": vote.allowed} if vote.allowed else {})


def as_changed(asked: Item, votes: Sequence[Vote]) -> Item | None:
    """With the values that would run, if those are others."""
    return replace(asked, **votes[0].proposal) if votes and votes[0].proposal else None


def as_shown(asked: Item, votes: Sequence[Vote]) -> Item:
    """A changed proposal is another item, which remembers the one that its graph asks."""
    if not votes or "id" not in (changed := votes[0].proposal or {}) or asked.held:
        return asked
    first, own = votes[0], {name: getattr(asked, name) for name in changed}
    revision = Revision(
        by=first.by, action=first.action, value=first.value, allowed=first.allowed, asked=own
    )
    return replace(asked, **changed, revision=revision)
