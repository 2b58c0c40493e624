"""An item as text to read, where there is no form: before a bulk decision, and on a receipt."""

import html
import re
from collections.abc import Mapping
from typing import Any

from signoff.formats import declared
from signoff.formats.prompts import below_title, split_prompt
from signoff.items import Item
from signoff.ui import career, differences, fields, markdown, merge, values, wording
from signoff.ui.text import Html, exact, is_partly_folded, tag

REPEATS = (
    "Answering may repeat an earlier action.",
    "This step has had an answer before, and LangGraph runs it again from its start.",
)
STEP_OF_SEVERAL = "This is one step of a longer review. Cancel may discard the other steps too."
BULK_CHARACTERS = 2000
BULK_LINES = 60
"""A longer card would not be read among others."""
_DEFAULT_PREFIX = "Tool execution requires approval"


def proposal(item: Item) -> Html:
    """What the graph says and proposes, with every warning that Review gives."""
    faults = [f"{label(item, name)}: {message}" for name, message in item.errors.items()]
    doubted = ", ".join(label(item, name) for name in item.unsupported)
    return tag(
        "div",
        item.notice and tag("div", item.notice, css="so-doubt so-prose"),
        differences.table(item),
        tag("div", f"⚠ {' '.join(REPEATS)}", css="so-doubt") if item.repeats else None,
        description(item),
        None if item.data is None else _data(item),
        beside_proposal(item),
        doubted and tag("div", f"⚠ Not found in the source: {doubted}", css="so-doubt"),
        *(tag("div", fault, css="so-fault") for fault in faults),
        state(item),
        context(item),
        css="so-stack",
    )


def fits_in_bulk(item: Item) -> bool:
    """Whether its card among others shows all of it at once, and is short enough to be read."""
    drawn = proposal(item)
    words = item.title + item.subject + html.unescape(re.sub("<[^>]*>", "", drawn.markup))
    lines = len(re.findall("<(?:dd|li|tr|ins|del)[ >]", drawn.markup)) + words.count("\n")
    is_short = len(words) <= BULK_CHARACTERS and lines <= BULK_LINES
    return is_short and item.held_for != "size" and not is_partly_folded(drawn)


def on_cancel(item: Item) -> str | None:
    """What to tell someone who is about to cancel, if the item has more to say than "no"."""
    return item.on_cancel or (STEP_OF_SEVERAL if item.interim and item.progress else None)


def state(item: Item) -> Html | None:
    """The fields that the operator has shown beside every question of the graph."""
    if not item.state:
        return None
    title = tag("div", "About this thread", css="so-section")
    return tag("div", title, values.readable(item.state), css="so-context so-shown-state")


def beside_proposal(item: Item) -> Html | None:
    """The rest of a payload whose proposal is declared to be one part of it."""
    if item.format != declared.NAME or (rest := declared.beside(item)) is None:
        return None
    title = tag("div", "Also in the question", css="so-section")
    return tag("div", title, values.readable(rest), css="so-context")


def context(item: Item) -> Html | None:
    """What was supplied for the thread to go on with, which is part of what is decided."""
    if not item.context:
        return None
    title = tag("div", "Runs with this context", css="so-section")
    return tag("div", title, values.readable(item.context), css="so-context")


def description(item: Item) -> Html | None:
    if len(item.calls) == 1:
        return call_description(item, item.calls[0])
    words = below_title(item.title, item.description)
    return exact(words) if words.strip() else None


def call_description(item: Item, call: Mapping[str, Any]) -> Html | None:
    words = call["description"] or ""
    if item.format == "middleware":  # Its default ends with the call once more, on one line.
        own, _, arguments = words.partition(f"\n\nTool: {call['name']}\nArgs: ")
        words = own if "\n" not in arguments and arguments.endswith("}") else words
    if not words.strip() or words == _DEFAULT_PREFIX:
        return None
    return markdown.render(words) if item.format == "agent-inbox" else exact(words)


def beside_prompt(item: Item) -> Any:
    """What a plain or typed question holds besides its words, or None."""
    if isinstance(item.data, dict):
        return split_prompt(item.data)[2] or None
    return None if isinstance(item.data, str) else item.data


def calls(item: Item) -> Html:
    entries = [
        tag(
            "div",
            tag("b", call_name(number, call)),
            call_description(item, call),
            values.readable(call["args"]) if call["args"] else None,
        )
        for number, call in enumerate(item.calls, 1)
    ]
    return values.with_tail(entries, values.bullets, "calls")


def call_name(number: int, call: Mapping[str, Any]) -> str:
    return f"{number}. {wording.field_name(call['name'])}"


def label(item: Item, name: str) -> str:
    if not name:
        return "The whole record"
    return fields.labels({name: None}, item.schema).get(name, wording.field_name(name))


def _data(item: Item) -> Html | None:
    if len(item.calls) > 1:
        return calls(item)
    if item.format in ("plain", "typed"):
        rest = beside_prompt(item)
        return None if rest is None else values.readable(rest)
    if item.format == declared.NAME:
        fields_shown = declared.to_show(item).data
        return values.readable(fields_shown) if fields_shown else None
    if item.calls or item.format == "breakpoint":  # A blank argument is part of what runs.
        return values.readable(item.data) if item.data else None
    if career.is_story(item.data):
        return career.timeline(item.data)
    if not isinstance(item.data, dict):
        return values.readable(item.data)
    if isinstance(item.before, dict):
        return merge.table(item.before, item.data, item.schema, unfolded=True)
    return _filled(item.data, fields.labels(item.data, item.schema))


def _filled(data: Mapping[str, Any], labels: Mapping[str, str]) -> Html:
    lines = [
        part
        for name, words in labels.items()
        if data.get(name) not in values.BLANK
        for part in (tag("dt", words), tag("dd", values.readable(data[name])))
    ]
    return tag("dl", *lines, css="so-values")
