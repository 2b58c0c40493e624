"""The layouts for a question that takes a value.

There are three: its answers are known from its node's code, it has a schema, or nothing is known.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

import streamlit as st

from signoff.domain import yes_no
from signoff.domain.items import Choice, Item
from signoff.domain.json_values import is_same
from signoff.domain.schemas import Schema
from signoff.formats import plain
from signoff.ui.base import buttons, readable, text, wording
from signoff.ui.base.text import tag
from signoff.ui.fields import faults
from signoff.ui.fields.fields import Field
from signoff.ui.forms import choices, widgets
from signoff.ui.forms.choices import Choices, Chosen
from signoff.ui.forms.drafts import key_of
from signoff.ui.forms.typed_answer import TypedAnswerForm
from signoff.ui.review import card_parts, proposal_card
from signoff.ui.review.clicks import Box, Clicks
from signoff.ui.shell import shell
from signoff.ui.views import evidence, item_view, not_in_form, passages, payload, replies
from signoff.ui.views.passages import Passage

KINDS: dict[str, Box | None] = {
    "Text": Box("words"),
    "True or false": None,
    "Number": Box("number"),
    "JSON": Box("json"),
}
ONE_LINE = 40
TO_REFUSE = "To refuse, press End. That closes the thread, and nothing more runs."
ICONS = {"approved": ":material/check:", "cancelled": ":material/close:"}


def takes_a_value(item: Item) -> bool:
    offers_nothing = item.traits.options_decide and item.actions == ["reply"] and not item.options
    return item.traits.layout == "value" or offers_nothing or choices.are_offered(item)


def fields_of(item: Item) -> Sequence[Field]:
    if item.traits.has_answer_schema:
        found = TypedAnswerForm.of_item(item).fields
    else:
        found = Choices.of(item).fields if item.choices else []
    # Only the form shows the proposal, and on a phone a line would cut a longer text.
    return [
        replace(each, kind="paragraph")
        if each.kind == "text" and len(each.value or "") > ONE_LINE
        else each
        for each in found
    ]


def draw(clicks: Clicks) -> None:
    item = clicks.item
    (_typed if item.traits.has_answer_schema else _known if item.choices else _unknown)(clicks)


def _known(clicks: Clicks) -> None:
    item = clicks.item
    offer = Choices.of(item)
    held = _beside_form(clicks, {n: v for n, v in offer.starts.items() if offer.is_proposal(n)})
    verdicts = [choice["verdict"] for choice in offer.buttons]
    has_main = verdicts[0] == "approved" or len(verdicts) - verdicts.count("cancelled") == 1
    has_main = has_main and not clicks.is_confirming
    with card_parts.form(clicks):
        with st.container(key="answer"):
            _groups(clicks, offer, held)
            if "approved" in verdicts and "cancelled" not in verdicts:
                text.muted(TO_REFUSE)
            _what_is_sent(offer)
        with card_parts.actions(clicks):
            for position, key in enumerate(_shortcuts(offer.buttons)):
                choice = offer.buttons[position]
                # The key tells presses.js which button this is, and the style sheet its verdict.
                name = f"choice_{position}-{choice['verdict']}-{item.id}"
                buttons.submit(
                    text.label(choice["label"]),
                    partial(clicks.press, "reply", Chosen(position)),
                    key=buttons.on(key, name),
                    type="primary" if has_main and position == 0 else "secondary",
                    icon=ICONS.get(choice["verdict"]),
                )
            card_parts.end(clicks, has_key=True)


def _shortcuts(offered: Sequence[Choice]) -> list[str | None]:
    """Y or A for the first yes, N for the first no, and Ctrl+Enter for what must be written."""
    keys: list[str | None] = []
    digits = map(str, count(1))
    is_alone = sum(bool(choice["fields"]) for choice in offered) == 1
    for choice in offered:
        key = None
        if choice["verdict"] == "approved":
            key = "Y" if choice["label"].casefold() in ("yes", "y") else "A"
        elif choice["verdict"] == "cancelled":
            key = "N"
        elif choice["fields"] and is_alone:
            key = "Send"
        if key is None or key in keys:
            key = digit if len(digit := next(digits)) == 1 else None
        keys.append(key)
    return keys


def _groups(clicks: Clicks, offer: Choices, held: dict[str, payload.Path]) -> None:
    """The fields, under the buttons that send them. The proposal comes first."""
    form = clicks.form
    groups: dict[tuple[bool, tuple[int, ...]], list[str]] = {}
    for name in sorted(offer.starts, key=lambda name: name not in held):
        groups.setdefault((name in held, offer.senders(name)), []).append(name)
    found = _passages(clicks, held, offer.starts, clicks.item.form)
    for number, ((is_proposal, senders), names) in enumerate(groups.items()):
        positions = {n for n, field in enumerate(form.fields) if field.name in names}
        sender = senders[0] if len(senders) == 1 else "several"
        with st.container(key=f"sent_by_{sender}-{number}", gap="xsmall"):
            if is_proposal:
                text.section(_proposal_title({name: held[name] for name in names}))
            own = faults.about(clicks.faults, names)
            widgets.draw(form, own, (), positions, found, clicks.save)
            if len(offer.buttons) > 1:
                lead = "Changes are sent" if is_proposal else "Sent"
                text.muted(f"{lead} with {offer.names(senders)}.")
            _discard(clicks, [name for name in names if offer.is_proposal(name)])


def _discard(clicks: Clicks, names: Collection[str]) -> None:
    """The way back to a proposal, which only the form shows."""
    form = clicks.form
    positions = [n for n, field in enumerate(form.fields) if field.name in names]
    if any(str(position) in form.boxes for position in positions):
        key = f"again-{positions[0]}-{clicks.item.id}"
        discard = partial(clicks.start_again, positions)
        buttons.submit("Discard my changes", discard, key=key, icon=":material/undo:")


def _proposal_title(held: dict[str, payload.Path]) -> str:
    """It keeps the payload's own names, where the form's are others."""
    paths = (p[:-1] if p and name.endswith(p[-1]) else p for name, p in held.items())
    names = dict.fromkeys(_name(path) for path in paths if path)
    return ", ".join(names) or "Proposal"


def _name(path: payload.Path) -> str:
    return text.clip(" › ".join(map(wording.field_name, path)), 80)


def _what_is_sent(offer: Choices) -> None:
    lines = [
        part
        for choice in offer.buttons
        for part in (tag("dt", choice["label"]), tag("dd", text.exact(plain.spelt(choice), "code")))
    ]
    note = "A name in angle brackets stands for what that box holds." if offer.fields else None
    body = tag("dl", *lines, css="so-values"), note and tag("div", note, css="so-muted")
    text.show(text.fold("What each button sends", *body), css="so-sends")


def _unknown(clicks: Clicks) -> None:
    item, boxes = clicks.item, clicks.form.boxes
    _beside_form(clicks, {})
    with st.container(key="unread"):
        why = f"{item.unread}. " if item.unread else ""
        rest = f"{why}Any answer, even a no, may let the workflow act."
        more = tag("span", rest, tag("b", TO_REFUSE, css="so-refuse"))
        text.notice("warn", "Signoff cannot tell what answer this step expects.", more)
    begun = (kind for kind, box in KINDS.items() if box and box.name in boxes)
    st.session_state.setdefault(f"kind-{item.id}", next(begun, None))
    kind = st.segmented_control(
        "Answer with", KINDS, key=f"kind-{item.id}", on_change=clicks.change_kind
    )
    box = KINDS[kind] if kind else None
    with card_parts.form(clicks):
        with st.container(key="answer", gap="xsmall"):
            if box:
                _box(clicks, box)
        with card_parts.actions(clicks):
            if box:
                _send(clicks, box)
            elif kind:
                card_parts.button(clicks, "Send true", "reply", True)
                card_parts.button(clicks, "Send false", "reply", False)
            card_parts.end(clicks)


def _box(clicks: Clicks, box: Box) -> None:
    item = clicks.item
    key = key_of(item, box.name)
    if box.name == "number":
        st.text_input("Your answer", key=key, autocomplete="off")
        return
    st.text_area("Your answer", key=key, height="content")
    find: Callable[[Any], tuple[payload.Path, Any] | None]
    find = payload.record_in if box.name == "json" else payload.text_in
    if found := find(payload.of(item)):
        path, value = found
        start = replies.as_json(value) if box.name == "json" else value
        buttons.submit(
            text.label(f"Start from “{_name(path)}”" if path else "Start from the proposal"),
            partial(clicks.start_from, box, start),
            key=f"start-{box.name}-{item.id}",
            type="tertiary",
            icon=":material/content_copy:",
        )


def _send(clicks: Clicks, *box: Box) -> None:
    """While an answer waits to be confirmed, that button has the key and the colour."""
    on, look = (None, "secondary") if clicks.is_confirming else ("Send", "primary")
    card_parts.button(clicks, "Send answer", "reply", *box, on=on, type=look)


def _typed(clicks: Clicks) -> None:
    item = clicks.item
    expected = TypedAnswerForm.of_item(item)
    is_written = bool(expected.fields or not expected.ready)
    held = _beside_form(clicks, expected.proposed)
    if long := item_view.in_full(map(readable.words, expected.ready), not_in_form.LONGEST_OPTION):
        text.show(long)
    with card_parts.form(clicks):
        with st.container(key="answer"):
            if expected.fields:
                if held:
                    text.section(_proposal_title(held))
                found = _passages(clicks, held, expected.proposed, item.answer_schema)
                widgets.draw(clicks.form, clicks.faults, (), passages=found, save=clicks.save)
                _discard(clicks, expected.proposed)
                begun = "json" in clicks.form.boxes
                with st.expander("Answer in JSON instead", expanded=begun, type="compact"):
                    _json_box(clicks)
            elif is_written:
                _json_box(clicks)
        with card_parts.actions(clicks):
            if is_written:
                _send(clicks)
            for number, answer in enumerate(expected.ready, 1):
                key = "NY"[answer] if isinstance(answer, bool) else str(number)
                on = None if is_written or number > 9 else key
                same = (c["verdict"] for c in item.choices if is_same(c["value"], answer))
                verdict = next(same, "answered")
                is_yes = yes_no.polarity(answer) and verdict != "cancelled"
                buttons.submit(
                    _ready(answer),
                    partial(clicks.press, "reply", answer),
                    key=buttons.on(on, f"choice_{number}-{verdict}-{item.id}"),
                    type="primary" if is_yes else "secondary",
                    icon=ICONS.get(verdict),
                )
            card_parts.end(clicks)


def _beside_form(clicks: Clicks, starts: dict[str, Any]) -> dict[str, payload.Path]:
    """The conversation, and what the graph sent beside its words.

    It leaves out what the form starts from, and returns where the payload has that.
    """
    item = clicks.item
    in_part = {path[0] for path, _ in not_in_form.of(starts, clicks.form.fields)}
    starts = {name: start for name, start in starts.items() if name not in in_part}
    if item.conversation or proposal_card.has_document(item):
        with st.container(key="leading", gap="xsmall"):
            proposal_card.draw_source(item, evidence.gather(item, []))
    held = payload.places(payload.of(item), starts)
    if (rest := payload.without(payload.of(item), [*held.values()])) is not None:
        with st.container(border=True, key="beside"):
            found = passages.find(rest, None, clicks.show_as)
            text.show(item_view.laid_out(rest, shell.user().view(item.graph), found))
    return held


def _passages(
    clicks: Clicks, held: dict[str, payload.Path], starts: dict[str, Any], schema: Schema | None
) -> list[Passage]:
    """A form may start from a new text whose old one is only in the payload."""
    found = passages.moved(passages.find(payload.of(clicks.item), None, clicks.show_as), held)
    taken = {member.path for each in found for member in each.members}
    own = passages.find(starts, schema, clicks.show_as)
    return found + [each for each in own if taken.isdisjoint(m.path for m in each.members)]


def _json_box(clicks: Clicks) -> None:
    st.text_area("Your answer, in JSON", key=key_of(clicks.item, "json"))
    text.muted("It must fit this schema:")
    text.show_json(clicks.item.answer_schema, expanded=2)


def _ready(answer: Any) -> str:
    if answer is None:
        return "Send no value"
    return "Send it empty" if answer in readable.BLANK else text.label(readable.words(answer))
