"""An item as text to read: beside its form on Review, before a bulk decision, and on a receipt.

A new way to draw a whole proposal is a row of `VIEWS`. One for some of its fields is a passage.
"""

import html
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from signoff import formats
from signoff.domain.declared_views import View
from signoff.domain.items import Item, ToolCall
from signoff.domain.schemas import Schema
from signoff.domain.show_as import UNDECLARED, ShowAs
from signoff.formats.prompts import below_title
from signoff.ui.base import markdown, readable, wording
from signoff.ui.base.text import LONGEST_LABEL, Html, exact, fold, is_partly_folded, tag
from signoff.ui.views import (
    before_after,
    changed_question,
    evidence,
    layouts,
    not_in_form,
    passage_view,
    passages,
    payload,
)
from signoff.ui.views.not_in_form import LONGEST_OPTION
from signoff.ui.views.passages import Passage

REPEATS = (
    "Answering may repeat an earlier action.",
    "This step has had an answer before, and LangGraph runs it again from its start.",
)
STEP_OF_SEVERAL = "This is one step of a longer review. Cancel may discard the other steps too."
BULK_CHARACTERS = 2000
BULK_LINES = 60
"""A longer card would not be read among others."""
MAX_CALLS_WITH_PASSAGES = 20
_DEFAULT_PREFIX = "Tool execution requires approval"


class Shown(NamedTuple):
    """A value to draw, and what is known about it."""

    value: Any
    declared: View | None
    """The layout that its graph's listing or signoff.toml gives it."""
    before: Any = None
    schema: Schema | None = None
    unfolded: bool = False
    passages: Sequence[Passage] = ()


def _in_layout(shown: Shown) -> Html | None:
    if shown.declared is None:
        return None
    named = layouts.names_in(shown.declared)
    free = (p for p in shown.passages if named.isdisjoint(each.path[-1] for each in p.members))
    value = passage_view.embedded(shown.value, free)
    return layouts.draw(shown.declared, value, unfolded=shown.unfolded)


def _as_changes(shown: Shown) -> Html | None:
    if isinstance(shown.before, dict) and isinstance(shown.value, dict):
        return before_after.table(
            shown.before, shown.value, shown.schema, unfolded=shown.unfolded, found=shown.passages
        )
    return None


VIEWS: list[tuple[Callable[[Shown], Html | None], str, str]] = [
    (_in_layout, "Proposal", "The proposal"),
    (_as_changes, "Changes", "Changes to what is saved"),
]
"""What draws a value, or gives None; its title if it comes first; and else that of its fold."""


def overview(shown: Shown) -> tuple[str, Html | None]:
    """A title, and the first of `VIEWS` that fits, if any. Others that fit are folded below it."""
    fitting = [(drawn, title, summary) for draw, title, summary in VIEWS if (drawn := draw(shown))]
    if not fitting:
        return "Proposal", None
    (first, title, _), *others = fitting
    folds = [fold(summary, drawn, is_open=shown.unfolded) for drawn, _, summary in others]
    return title, tag("div", first, *folds) if folds else first


def laid_out(
    value: Any, view: View | None, found: Sequence[Passage] = (), *, unfolded: bool = False
) -> Html:
    drawn = overview(Shown(value, view, unfolded=unfolded, passages=found))[1]
    return drawn or readable.draw(passage_view.embedded(value, found))


def passages_of(item: Item, show_as: ShowAs) -> list[Passage]:
    """Those of its data. Each of several calls has its own."""
    tool = item.calls[0]["name"] if item.calls else None
    return passages.find(item.data, item.schema, show_as, tool)


def passages_of_call(call: ToolCall, show_as: ShowAs) -> list[Passage]:
    return passages.find(call["args"], call["schema"], show_as, call["name"])


def proposal(item: Item, view: View | None = None, show_as: ShowAs = UNDECLARED) -> Html:
    """What the graph says and proposes, with every warning that Review gives."""
    faults = [f"{label(item, name)}: {message}" for name, message in item.errors.items()]
    doubted = evidence.warning(label(item, name) for name in item.unsupported)
    return tag(
        "div",
        item.notice and tag("div", item.notice, css="so-doubt so-prose"),
        changed_question.table(item),
        tag("div", f"⚠ {' '.join(REPEATS)}", css="so-doubt") if item.repeats else None,
        exact(item.calls[0]["name"]) if has_cut_name(item) else None,
        description(item),
        None if item.data is None else _data(item, view, show_as),
        beside_proposal(item),
        doubted and tag("div", doubted, css="so-doubt"),
        *(tag("div", fault, css="so-fault") for fault in faults),
        state(item),
        context(item),
        css="so-stack",
    )


def fits_in_bulk(item: Item, show_as: ShowAs = UNDECLARED) -> bool:
    """Whether its card among others shows all of it at once, and is short enough to be read."""
    if len(repr([item.data, item.before])) > 20 * BULK_CHARACTERS:  # Drawing it would take long.
        return False
    drawn = proposal(item, None, show_as)
    words = item.title + item.subject + html.unescape(re.sub("<[^>]*>", "", drawn.markup))
    rows = '<div class="so-line .*?</div>|<(?:dd|li|tr|ins|del)[ >]'
    lines = len(re.findall(rows, drawn.markup)) + words.count("\n")
    is_short = len(words) <= BULK_CHARACTERS and lines <= BULK_LINES
    # A breakpoint's messages are part of the state that goes on, unless it runs their tool calls.
    has_messages = item.traits.is_breakpoint and not item.has_calls_in_data
    if has_messages and any(turn["text"] != item.source for turn in item.conversation):
        return False
    return is_short and item.held_for != "size" and not is_partly_folded(drawn)


def on_cancel(item: Item) -> str | None:
    """What to tell someone who is about to cancel, if the item has more to say than "no"."""
    return item.on_cancel or (STEP_OF_SEVERAL if item.interim and item.progress else None)


def state(item: Item) -> Html | None:
    """The fields that the operator has shown beside every question of the graph."""
    return _titled("About this thread", item.state or None, css="so-context so-shown-state")


def context(item: Item) -> Html | None:
    """What was supplied for the thread to go on with, which is part of what is decided."""
    return _titled("Runs with this context", item.context or None)


def beside_proposal(item: Item) -> Html | None:
    """What the payload holds besides its words and its proposal."""
    has_table = isinstance(item.before, dict) and isinstance(item.data, dict)
    rest = _titled("Also in the question", formats.beside(item))
    before = None if has_table else _titled("What it replaces", item.before)
    return tag("div", rest, before, css="so-stack") if rest or before else None


def in_full(labels: Iterable[str], limit: int) -> Html | None:
    """Those of the buttons' labels that a button would cut."""
    if not (long := [exact(each) for each in labels if len(each) > limit]):
        return None
    title = tag("div", "The long choices, in full", css="so-section")
    return tag("div", title, readable.bullets(long), css="so-context")


def description(item: Item) -> Html | None:
    if len(item.calls) == 1:
        return call_description(item, item.calls[0])
    words = below_title(item.title, item.description)
    # Only the kit's replies are drawn on buttons that wrap.
    long = in_full(item.options, LONGEST_LABEL if item.traits.is_conversation else LONGEST_OPTION)
    said = exact(words) if words.strip() else None
    return tag("div", said, long, css="so-stack") if long else said


def call_description(item: Item, call: ToolCall) -> Html | None:
    words = call["description"] or ""
    if item.traits.description_repeats_call:  # By default it ends with the call, on one line.
        own, _, arguments = words.partition(f"\n\nTool: {call['name']}\nArgs: ")
        words = own if "\n" not in arguments and arguments.endswith("}") else words
    if not words.strip() or words == _DEFAULT_PREFIX:
        return None
    return markdown.render(words) if item.traits.description_is_markdown else exact(words)


def calls(item: Item, show_as: ShowAs = UNDECLARED) -> Html:
    def arguments(number: int, call: ToolCall) -> Html:
        found = passages_of_call(call, show_as) if number <= MAX_CALLS_WITH_PASSAGES else []
        return laid_out(call["args"], None, found)

    entries = [
        tag(
            "div",
            tag("b", call_name(number, call)),
            call_description(item, call),
            arguments(number, call) if call["args"] else None,
        )
        for number, call in enumerate(item.calls, 1)
    ]
    return readable.bullets(entries, "calls")


def has_cut_name(item: Item) -> bool:
    return len(item.calls) == 1 and item.title.endswith("…")


def call_name(number: int, call: ToolCall) -> str:
    return f"{number}. {wording.field_name(call['name'])}"


def label(item: Item, name: str) -> str:
    return not_in_form.label((name,), item.schema) if name else "The whole record"


def _titled(title: str, value: Any, css: str = "so-context") -> Html | None:
    if value is None:
        return None
    drawn = laid_out(value, None, passages.find(value, None))
    return tag("div", tag("div", title, css="so-section"), drawn, css=css)


def _data(item: Item, view: View | None, show_as: ShowAs) -> Html | None:
    if len(item.calls) > 1:
        return calls(item, show_as)
    if item.traits.data_is_payload or item.traits.has_declared_answers:
        value = payload.of(item) if item.traits.data_is_payload else formats.to_show(item).data
        if value is None or (item.traits.has_declared_answers and not value):
            return None
        return laid_out(value, view, passages.find(value, None, show_as), unfolded=True)
    found = passages_of(item, show_as)
    if item.calls or item.traits.is_breakpoint:  # A blank argument is part of what runs.
        return None if item.data in readable.BLANK else laid_out(item.data, None, found)
    if drawn := overview(Shown(item.data, view, item.before, item.schema, True, found))[1]:
        return drawn
    if not isinstance(item.data, dict):
        return laid_out(item.data, None, found)
    parts = [((name,), item.data[name]) for name in not_in_form.in_order(item.data, item.schema)]
    listed = not_in_form.with_passages(parts, found)
    return not_in_form.draw_by_weight(listed, item.schema, unfolded=True)
