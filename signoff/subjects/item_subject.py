"""The subject of one item alone, and the details that a list may need to tell it from others."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from signoff.config.signoff_toml import GraphConfig
from signoff.domain.dotted_paths import follow
from signoff.domain.format_traits import Traits
from signoff.domain.items import Item, Question
from signoff.domain.words import humanize, one_line
from signoff.formats.prompts import below_title
from signoff.subjects import details
from signoff.subjects.details import Detail, Leaf, Rank
from signoff.subjects.masking import HIDDEN, Masker, is_secret_field

MAX_STATE_VALUES = 120
MAX_NAMED_VALUES = 5
MAX_PARTS = 3
MAX_LINE = 100
MIN_TEXT = 24
DIFFERENCE = 8
"""How much of a text is shown from where it differs, at least."""


class Part(NamedTuple):
    detail: Detail
    differs_at: int = 0
    """Where its text first differs from its neighbours'."""


def describe(
    question: Question, state: Mapping[str, Any], request: str | None, config: GraphConfig
) -> dict[str, Any]:
    """An item's `title`, `subject` and `details`. A subject that was given needs no details."""
    masker = Masker()
    title = masker.certain(question.title)
    is_given = question.traits.subject_leads and question.subject
    # One that only repeats the title leads too, but a list may need details beside it.
    repeats_title = question.subject == question.title
    if is_given and not (config.subject or repeats_title):
        return {"title": title, "subject": masker.certain(question.subject)}
    # In order of name, because databases differ in the order of a checkpoint's fields.
    fields = {name: state[name] for name in sorted(state) if name != "messages"}
    of_state = details.leaves(fields, masker, MAX_STATE_VALUES)
    of_payload = _leaves(question, masker)
    if parts := [*_named(config.subject, question, state, masker)]:
        return {"title": title, "subject": line(parts)}
    if is_given and not repeats_title:
        return {"title": title, "subject": masker.certain(question.subject)}

    found = details.ranked(of_payload, masker, config.volatile)
    if len(question.calls) > 1:
        names = one_line(", ".join(dict.fromkeys(humanize(c["name"]) for c in question.calls)))
        found.insert(0, Detail("calls", "", names, int(Rank.LEADING)))
    if request and (said := one_line(masker.possible(request[:1200]), 1000)):
        found.append(Detail("request", "", said, int(Rank.REQUEST)))
    seen = {leaf.value for leaf in of_payload} | {question.title, request}
    if more := [leaf for leaf in of_state if leaf.value not in seen]:
        found += details.ranked(more, masker, config.volatile, of_state=True)
    found.sort(key=lambda detail: detail.rank)
    own = chosen(question.traits, title, found)
    subject = title if is_given else line([Part(each) for each in own])
    return {"title": title, "subject": subject, "details": [*map(list, found)]}


def adds_to_card(item: Item) -> bool:
    """Whether its subject may say something that its proposal and its shown state do not."""
    own = chosen(item.traits, item.title, [Detail(*each) for each in item.details])
    hidden = (d for d in own if d.rank > Rank.REQUEST and d.path.split(".")[1] not in item.state)
    return item.traits.subject_leads or not item.details or any(hidden)


def chosen(traits: Traits, title: str, found: Sequence[Detail]) -> list[Detail]:
    """What an item's own subject is made of. `found` is in order of rank."""
    request = [each for each in found if each.rank == Rank.REQUEST]
    if traits.subject_leads and request:  # Then it must read as a headline.
        return request
    minor = [each for each in found if each.rank == Rank.MINOR]
    if best := [each for each in found if each.rank <= Rank.ORDINARY]:
        return (best if len(best) > 1 else best + minor)[:MAX_PARTS]
    # The payload says little, so the state may say more than its title does.
    useful = (Rank.REQUEST, Rank.STATE_LEADING, Rank.STATE_ORDINARY)
    said = f" {title} {request[0].text if request else ''} ".replace("?", " ").replace(". ", " ")
    news = [d for d in found if d.rank in useful and (d in request or f" {d.text} " not in said)]
    return (news + minor)[:MAX_PARTS]


def _leaves(question: Question, masker: Masker) -> list[Leaf]:
    """Those of the proposal, and then of what was sent beside it."""
    calls = _calls(question)
    data = question.data
    if len(question.calls) > 1:
        data = [call["args"] for call in calls]
    elif question.has_calls_in_data:
        first = {"tool": ", ".join(humanize(call["name"]) for call in calls)}
        rest = {name: value for name, value in data.items() if name != "tool_calls"}
        data = first | calls[0]["args"] | {"args": [{}, *(c["args"] for c in calls[1:])]} | rest
    found = details.leaves(data, masker)
    if isinstance(question.payload, dict) and not question.calls:
        beside = {name: value for name, value in question.payload.items() if name != "options"}
        known = {leaf.value for leaf in found}
        others = {name: value for name, value in beside.items() if value is not data}
        found += [leaf for leaf in details.leaves(others, masker) if leaf.value not in known]
    elif question.description and (question.traits.is_breakpoint or not found):
        found.append(Leaf((0,), question.description))
    return [leaf for each in found if (leaf := _beside_title(each, question))]


def _beside_title(leaf: Leaf, question: Question) -> Leaf | None:
    """The graph's words to the reviewer have no label, and the title is on the row already."""
    path, value = leaf
    if not isinstance(value, str) or len(path) > 1 or question.calls:
        return leaf
    if value.strip() == question.title:
        return None
    if path[:1] in (("question",), ("prompt",), ("title",), ()):
        return Leaf((0,), below_title(question.title, value))
    return leaf


def _calls(question: Question) -> Sequence[Mapping[str, Any]]:
    if question.has_calls_in_data:
        made = question.data.get("tool_calls") or [{"name": "", "args": {}}]
        return [call if isinstance(call["args"], dict) else call | {"args": {}} for call in made]
    return question.calls


def _named(
    paths: Sequence[str], question: Question, state: Mapping[str, Any], masker: Masker
) -> Iterator[Part]:
    """The operator's choice. A path that an item does not have adds nothing."""
    for path in paths:
        root, *steps = path.split(".")
        values = follow(state if root == "state" else question.data, steps)
        if root == "data" and not values:
            values = follow([call["args"] for call in _calls(question)], steps)
        place = tuple(int(step) if step.isdecimal() else step for step in steps)
        if not (found := details.leaves(values, masker, MAX_NAMED_VALUES)):
            continue
        texts = (
            HIDDEN
            if any(is_secret_field(step, leaf.value) for step in steps)
            else masker.likely(details.spelt(leaf.value)[:1000])
            for leaf in found
        )
        if text := one_line(", ".join(dict.fromkeys(texts))):
            yield Part(Detail(path, details.labels([Leaf(place, "")])[0], text, Rank.LEADING))


def line(parts: Sequence[Part]) -> str:
    """Joins details into one line. Short texts are whole, and long ones share the room left."""
    leads = [f"{part.detail.label}: " if part.detail.label else "" for part in parts]
    room = MAX_LINE - sum(map(len, leads)) - len(" · ") * (len(parts) - 1)
    texts: dict[int, str] = {}
    for index in sorted(range(len(parts)), key=lambda index: len(parts[index].detail.text)):
        share = max(room // (len(parts) - len(texts)), MIN_TEXT)
        texts[index] = _fitted(parts[index].detail.text, parts[index].differs_at, share)
        room -= len(texts[index])
    return " · ".join(lead + texts[index] for index, lead in enumerate(leads))


def _fitted(text: str, differs_at: int, width: int) -> str:
    if len(text) > width and differs_at + DIFFERENCE >= width:
        earliest = max(min(differs_at - width // 3, len(text) - width + 1), 0)
        text = "…" + text[max(text.find(" ", earliest, differs_at) + 1, earliest) :]
    return text if len(text) <= width else text[: width - 1].rstrip() + "…"
