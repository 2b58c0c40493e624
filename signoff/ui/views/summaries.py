"""An item or a decision on one line."""

import json
from typing import Any

from signoff.domain.decisions import Account, Decision
from signoff.domain.items import OMIT, Item
from signoff.domain.json_values import gist
from signoff.ui.base import readable, text, wording
from signoff.ui.base.text import Html, clip, tag


def name(item: Item) -> str:
    """For one line, where "Pay" alone would not tell one call from the next."""
    first = wording.names(item)[0]
    about = item.subject if item.subject != first and not item.traits.subject_leads else None
    return f"{first} ({clip(about, 48)})" if about else first


def decided(decision: Decision) -> Html:
    said = answer(decision.value) if decision.action == "reply" else decision.note
    if not said and decision.value and len(decision.item.calls) < 2:
        said = gist(readable.spelt_out({n: v for n, v in decision.value.items() if v != OMIT}))
    said = " · ".join(filter(None, [said, left_out(decision)]))
    return tag(
        "div",
        tag("b", f"{decision.summary}: "),
        clip(name(decision.item), 120),
        said and tag("span", f" — {clip(said, 200)}", css="so-muted"),
        " ",
        None if decision.account.kind in ("cancelled", "answered") else badge(decision.account),
    )


def meanwhile(decision: Decision | None) -> str | None:
    """Why an item no longer waits, if this decision on it is the reason."""
    return f"{decision.summary} meanwhile." if decision and decision.counts else None


def changed_meanwhile(item: Item) -> str:
    """Why this item waits in the place of the one that was shown."""
    if item.revision:
        return f"{item.revision['by']} has changed this proposal meanwhile."
    return "The changes to this proposal were withdrawn meanwhile."


def badge(account: Account) -> Html:
    return text.badge(account.label, account.tone)


def left_out(decision: Decision) -> str | None:
    """Names the arguments that a decision took out of its tool calls."""
    item, value = decision.item, decision.value
    if not (item.calls and value and decision.action != "reply"):
        return None
    changes = [value] if len(item.calls) == 1 else [each.get("value") for each in value["calls"]]
    pairs = (pair for each in changes if isinstance(each, dict) for pair in each.items())
    names = dict.fromkeys(wording.field_name(name) for name, new in pairs if new == OMIT)
    return f"{clip(', '.join(names), 120)} left out." if names else None


def answer(value: Any) -> str:
    """A blank is an answer too, and which blank matters."""
    return json.dumps(value) if value in readable.BLANK else readable.words(value)
