"""What the rules make of an item: on Review, in the Inbox's rows and before a bulk decision.

With no rules, each of these gives nothing.
"""

from datetime import UTC, datetime

from signoff.domain import ruling_words as words
from signoff.domain.items import Item
from signoff.domain.rulings import DEFAULT_PRIORITY, Deadline
from signoff.domain.show_as import ShowAs
from signoff.domain.words import listed
from signoff.ui.base import text, wording
from signoff.ui.base.text import Html, tag
from signoff.ui.views import changes, replies

SOON_SECONDS = 3600
SPOT_CHECK = (
    "It would have been approved by itself, so read it with care. "
    "If you cancel or correct it, the rule is suspended."
)
_ABOUT_TO = {"approve": "approve it", "cancel": "cancel it", "end": "end its thread"}


def place(item: Item, *, with_queue: bool = True) -> list[Html]:
    """Badges for its queue, and for a priority that is not the usual."""
    badges = []
    if item.queue and with_queue:
        badges.append(text.badge(f"Queue: {text.clip(item.queue, 30)}", "quiet"))
    if item.priority > DEFAULT_PRIORITY:
        badges.append(text.badge(f"High priority ({item.priority})", "warn"))
    elif item.priority < DEFAULT_PRIORITY:
        badges.append(text.badge(f"Low priority ({item.priority})", "quiet"))
    return badges


def marks(item: Item) -> list[Html]:
    """Badges for a row, which has no room for sentences."""
    badges = []
    if words.are_several(item.approvals):
        badges.append(text.badge(words.progress(item.approvals), "info"))
    if item.ruling.get("is_spot_check"):
        badges.append(text.badge("Spot check", "info"))
    if deadline := item.ruling.get("deadline"):
        badges.append(text.badge(_time_left(deadline), _urgency(deadline)))
    return badges


def standing(item: Item, timezone: str | None) -> list[Html]:
    """What may change while the item is open: its approvals, and its time."""
    lines, approvals, ruling = [], item.approvals, item.ruling
    if words.are_several(approvals):
        given = f"Approved by {listed(approvals.given)}. " if approvals.given else ""
        by_rules = ruling.get("demanded_by")
        why = (
            tag("span", f" Asked for by {words.rules(by_rules)}.", css="so-muted")
            if by_rules
            else None
        )
        needed = f"{given}Still needed: {words.still_needed(approvals)}."
        lines.append(_line(words.progress(approvals), "info", needed, why))
    if automatic := ruling.get("automatic"):
        about_to = f"The rule “{ruling['decided_by']}” is about to {_ABOUT_TO[automatic]}."
        lines.append(_line("Automatic", "info", about_to))
    elif deadline := ruling.get("deadline"):
        when = wording.moment(datetime.fromisoformat(deadline["at"]), timezone)
        then = f"If it still waits on {when}, {words.at_deadline(deadline)}."
        why = tag("span", f" Set by {words.rules([deadline['rule']])}.", css="so-muted")
        lines.append(_line(_time_left(deadline), _urgency(deadline), then, why))
    return lines


def reasons(item: Item) -> list[Html]:
    """Why it is with this person."""
    lines, ruling = [], item.ruling
    if handover := ruling.get("handover"):
        note = handover["note"] and tag("div", handover["note"], css="so-prose so-note")
        said = f"To the queue {item.queue}, by {words.who(handover['by'])}."
        lines.append(_line("Handed over", "info", said, note))
    if ruling.get("is_spot_check"):
        lines.append(_line("Spot check", "info", f"{ruling['left']} {SPOT_CHECK}"))
    elif left := ruling.get("left"):
        said = f"A rule would approve this, but {left[0].lower()}{left[1:]}"
        lines.append(_line("Left to a person", "quiet", said))
    for name, fault in ruling.get("faults", {}).items():
        said = f"The rule “{name}” could not be evaluated: {fault}."
        is_demanding = name in ruling.get("demanded_by", ())
        so = "To be safe, its approvals are needed." if is_demanding else "It decides nothing here."
        lines.append(_line("Rule failed", "warn", f"{said} {so}"))
    return lines


def earlier_answer(item: Item, show_as: ShowAs) -> Html | None:
    """What those who have approved it changed, or which reply they gave."""
    if (reply := item.approvals.reply) and (given := item.approvals.given):
        exact = tag("div", text.exact(replies.as_json(reply["value"]), "code"), css="so-exact")
        rule = "The same reply counts as another approval. Any other sets this one aside."
        said = exact, _differing(reply.get("allowed", [])), tag("div", rule, css="so-muted")
        return _box(f"The reply of {listed(given)}", *said)
    if (revision := item.revision) is None:
        return None
    changed = changes.of(item.as_asked, revision["value"], show_as, with_declined=True)
    rule = "The proposal below has these changes. Another change sets earlier approvals aside."
    return _box(
        f"What {revision['by']} changed",
        changed,
        _differing(revision["allowed"]),
        tag("div", rule, css="so-muted") if changed else None,
    )


def _differing(allowed: list[str]) -> Html | None:
    if not allowed:
        return None
    names = listed([f"“{wording.field_name(name)}”" for name in allowed])
    return tag("div", f"⚠ {names} may differ when the step runs.", css="so-doubt")


def _box(title: str, *body: Html | None) -> Html:
    return tag("div", tag("div", title, css="so-section"), *body, css="so-context so-revision")


def _line(label: str, tone: text.Tone, *said: Html | str | None) -> Html:
    return tag("div", tag("span", text.badge(label, tone)), tag("div", *said), css="so-ruling")


def _seconds_left(deadline: Deadline) -> float:
    return (datetime.fromisoformat(deadline["at"]) - datetime.now(UTC)).total_seconds()


def _time_left(deadline: Deadline) -> str:
    seconds = _seconds_left(deadline)
    return f"{wording.duration(seconds).capitalize()} left" if seconds > 0 else "Time is up"


def _urgency(deadline: Deadline) -> text.Tone:
    return "warn" if _seconds_left(deadline) < SOON_SECONDS else "quiet"
