"""A plain, choice or typed question whose answers are declared in signoff.toml.

It is an ordinary item. Its `wire` has those answers, and `at`, the proposal's path in the payload.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from signoff.config.declarations import Declaration, Steps, data_slots, data_steps, fill, names_in
from signoff.domain.items import Action, Question
from signoff.domain.json_values import is_same, kinds_in, map_texts, to_json
from signoff.domain.words import humanize, one_line
from signoff.errors import InvalidAnswer
from signoff.formats import choice, typed
from signoff.formats.changes import check_changes, check_whole, schema_of
from signoff.formats.merging import merge, part_of, rebased
from signoff.formats.prompts import split_prompt

NAME = "declared"
_CONFIRMATION = ["type", "confirmation"]

Q = TypeVar("Q", bound=Question)


def misfit(declaration: Declaration, payload: Any) -> str | None:
    """The path that the declaration names and this payload lacks, if any."""
    sent = (steps for each in declaration.answers.values() for steps in data_slots(each).values())
    paths = [declaration.at, *(declaration.at + steps for steps in sent)]
    return next((".".join(path) for path in paths if part_of(payload, path) is ...), None)


def declare(question: Question, payload: Any, declaration: Declaration) -> Question:
    """`question` is what the payload reads as by itself, and has no `misfit`."""
    at, answers = declaration.at, declaration.answers
    data = part_of(payload, at)
    wire: dict[str, Any] = {"at": list(at), "answers": answers, "of": question.format}
    if question.format == typed.NAME:
        wire["response_schema"] = question.answer_schema
    title, description, _ = _split(payload, at)
    forms = [{"title": humanize(action)} | _schema(each, data) for action, each in answers.items()]
    made = Question(
        format=NAME,
        title=title,
        description=description,
        actions=list(answers),
        data=data,
        answer_schema=forms[0] if len(forms) == 1 else {"anyOf": forms},
        wire=wire,
        payload=payload if at else None,
    )
    return replace(made, kinds=kinds_in(record(made)))


def without_data(question: Q, inexact: Callable[[Steps], bool] = lambda steps: True) -> Q:
    """Without the actions that would send a part of the proposal of which it has only a copy."""
    slots = {action: data_slots(each) for action, each in question.wire["answers"].items()}
    left = [action for action in question.actions if not any(map(inexact, slots[action].values()))]
    return replace(question, actions=left)


def proposal_in(question: Question, payload: Any) -> Any:
    return part_of(payload, question.wire["at"])


def record(question: Question) -> dict[str, Any]:
    """The proposal as fields. One that is a single value has the name of its key."""
    return question.data if isinstance(question.data, dict) else {_name(question): question.data}


def changes(question: Question, value: Any) -> Any:
    """A proposal that is a single value is changed by giving the new one."""
    is_bare = not (isinstance(question.data, dict) or isinstance(value, dict | None))
    return {_name(question): value} if is_bare else value


def changeable(question: Question) -> list[str]:
    """The fields of `record` that an edit would send."""
    sent = data_slots(question.wire["answers"].get("edit")).values()
    if not isinstance(question.data, dict):
        return [_name(question)] if sent else []
    return [name for name in question.data if any(steps[:1] in ((), (name,)) for steps in sent)]


def to_show(question: Q) -> Q:
    """With `record` for its data, less the words that are its title and description already."""
    fields = record(question) if question.data is not None or question.wire["at"] else {}
    if not question.wire["at"] and isinstance(question.data, dict | str):
        said = _split(question.data, ())[2]
        # Such as a ticket's title, which is part of what is proposed.
        kept = {*changeable(question)} - {"question", "options", "instruction"}
        kept -= {"message"} if str(fields.get("message")).rstrip().endswith("?") else set()
        fields = {name: value for name, value in fields.items() if name in {*said, *kept}}
    return replace(question, data=fields or None)


def beside(question: Question) -> Any:
    """What the payload holds besides its words and the proposal, or None."""
    at = question.wire["at"]
    return (_split(question.payload, at)[2] or None) if at else None


def used(action: Action, value: Any) -> Action:
    """Which of the declared answers a decision sends."""
    return "edit" if action == "approve" and value not in (None, {}) else action


def answer(question: Question, action: Action, value: Any, note: str | None, by: str) -> Any:
    answers, data = question.wire["answers"], question.data
    if (action := used(action, value)) == "edit":
        if "edit" not in question.actions:
            raise InvalidAnswer("This item cannot be changed: approve it as it is, or refuse it.")
        data = _changed(question, changes(question, value))
    sent = fill(answers[action], partial(_part, data), by, note or "")
    others = {
        other: fill(each, partial(_part, question.data), by, note or "")
        for other, each in answers.items()
        if other not in (action, "edit")
    }
    if action == "cancel" and is_same(_loosely(sent), _loosely(others.get("approve", ...))):
        raise InvalidAnswer("With this reason, Cancel would send what Approve does: reword it.")
    if action == "edit" and not is_same(data, question.data):
        for other in (other for other, each in others.items() if is_same(sent, each)):
            raise InvalidAnswer(
                f"With this value, the edit would send what {humanize(other)} does."
            )
    # LangGraph does not enforce a schema that was given as a dict, and a wrong answer would stick.
    if schema := question.wire.get("response_schema"):
        try:
            check_whole(sent, schema)
        except InvalidAnswer as error:
            said = f"The graph's own schema refuses the declared `{action}`. {error}"
            raise InvalidAnswer(said) from None
    return sent


def with_real_values(question: Question, action: Action, sent: Any, payload: Any) -> Any:
    """Wherever `$data` stands, the graph's own value with the reviewer's changes."""
    for place, steps in data_slots(question.wire["answers"].get(action)).items():
        real = part_of(payload, [*question.wire["at"], *steps])
        if real is ... or (new := part_of(sent, place)) is ...:
            continue
        # A volatile field has another value by now, and the graph's own one counts.
        new = rebased(part_of(question.data, steps), new, to_json(real))
        sent = _with(sent, place, merge(real, new, steps[-1] if steps else _name(question)))
    return sent


def means_the_same(shown: Question, asked: Question, action: Action) -> bool:
    """Whether an answer to the item as it was shown is what the declaration in force sends."""
    if NAME not in (shown.format, asked.format):
        return True
    old, new = ([q.wire.get("at"), q.wire.get("answers", {}).get(action)] for q in (shown, asked))
    return is_same(old, new)


def _name(question: Question) -> str:
    named = (step for step in reversed(question.wire["at"]) if not step.isdecimal())
    return next(named, "text" if isinstance(question.data, str) else "value")


def _changed(question: Question, value: Any) -> Any:
    old = record(question)
    new = old | check_changes(old, None, value, question.kinds)
    data = new if isinstance(question.data, dict) else new[_name(question)]
    if data is None:
        raise InvalidAnswer("An edit must give the new value.")
    sent = data_slots(question.wire["answers"]["edit"]).values()
    for path in _differing(question.data, data):
        if not any(path[: len(steps)] == steps for steps in sent):
            name = path[0] if path and isinstance(question.data, dict) else _name(question)
            field = one_line(".".join(path) or name)
            said = f"{field} cannot be changed: an edit does not send it."
            raise InvalidAnswer(said, {name: said})
    return data


def _differing(old: Any, new: Any, path: Steps = ()) -> Iterator[Steps]:
    if isinstance(old, list) and isinstance(new, list):
        old, new = ({str(n): entry for n, entry in enumerate(each)} for each in (old, new))
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differing(old.get(key, ...), new.get(key, ...), (*path, key))
    elif not is_same(old, new):
        yield path


def _part(data: Any, steps: Steps) -> Any:
    if (found := part_of(data, steps)) is ...:
        raise InvalidAnswer(f"{one_line('.'.join(steps))} cannot be left out.")
    return found


def _loosely(value: Any) -> Any:
    """As most nodes read a word."""
    return map_texts(value, lambda text: text.strip().casefold())


def _with(whole: Any, place: Sequence[Any], part: Any) -> Any:
    if not place:
        return part
    made = whole.copy()
    made[place[0]] = _with(whole[place[0]], place[1:], part)
    return made


def _split(payload: Any, at: Sequence[str]) -> tuple[str, str | None, dict[str, Any]]:
    """As `split_prompt`, of what is left without the proposal and a choice's own options."""
    rest = _without(payload, at) if at else payload
    if not isinstance(rest, dict):
        return split_prompt(rest if rest or not at else {})
    if choice.read(rest, None):
        rest = {k: v for k, v in rest.items() if k != "options" and [k, v] != _CONFIRMATION}
    return split_prompt(rest)


def _without(value: Any, at: Sequence[str]) -> Any:
    if not isinstance(value, dict | list):
        return value
    entries = dict(value.items() if isinstance(value, dict) else enumerate(value))
    for key in [key for key in entries if str(key) == at[0]]:
        entries[key] = _without(entries[key], at[1:]) if at[1:] else None
        if not entries[key]:
            del entries[key]
    return entries if isinstance(value, dict) else [*entries.values()]


def _schema(part: Any, data: Any) -> dict[str, Any]:
    """Of what one declared answer sends."""
    if isinstance(part, dict):
        members = {key: _schema(entry, data) for key, entry in part.items()}
        return {"type": "object", "properties": members, "required": list(part)}
    if isinstance(part, list):
        entries = {"prefixItems": [_schema(entry, data) for entry in part]} if part else {}
        return {"type": "array", **entries, "minItems": len(part), "maxItems": len(part)}
    if (steps := data_steps(part)) is not None:
        return schema_of(part_of(data, steps))
    if isinstance(part, str) and names_in(part):
        return {"type": "string"}
    return schema_of(part) | {"const": fill(part, repr, "", "")}
