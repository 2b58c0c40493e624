"""The answers that signoff.toml declares for a plain question, and the `$names` in them."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, Self

from pydantic import JsonValue, model_validator
from pydantic_core import PydanticCustomError

from signoff.domain.declared_views import Declared
from signoff.domain.items import Action
from signoff.domain.json_values import is_same

DECLARABLE: tuple[Action, ...] = ("approve", "edit", "cancel")

Steps = tuple[str, ...]

_NAME = re.compile(r"\$(\$|[A-Za-z_]\w*)")
_DATA = re.compile(r"\$data((?:\.[^.\s$]+)*)")


class Declaration(Declared):
    proposal: str | None = None
    """The dotted path of the payload's part that is reviewed. All of it by default."""
    approve: JsonValue = None
    edit: JsonValue = None
    cancel: JsonValue = None

    @property
    def at(self) -> Steps:
        return tuple(self.proposal.split(".")) if self.proposal else ()

    @property
    def answers(self) -> dict[Action, Any]:
        given = {action: getattr(self, action) for action in DECLARABLE}
        return {action: answer for action, answer in given.items() if answer is not None}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if fault := next(self._faults(), None):
            raise PydanticCustomError("declaration", "{fault}", {"fault": fault})
        return self

    def _faults(self) -> Iterator[str]:
        answers = self.answers
        if self.proposal is not None and not all(self.proposal.split(".")):
            yield '`proposal` should be a path in the payload, such as "details" or "order.lines"'
        for action in DECLARABLE:
            if action in self.model_fields_set and action not in answers:
                yield f"`{action}` cannot be null, so give a value or leave it out"
        if not answers:
            yield "it declares none of `approve`, `edit` and `cancel`"
        for action, answer in answers.items():
            yield from (f"`{action}` {fault}" for fault in _faults_in(answer))
        if "edit" in answers and not data_slots(self.edit):
            yield "`edit` has no $data, so a reviewer's changes would not reach the graph"
        for action in ("approve", "edit"):
            # With no note, `$note` is blank.
            pair = (fill(each, repr, "$by", "") for each in (answers.get(action), self.cancel))
            if action in answers and is_same(*pair):
                yield f"`cancel` sends the same as `{action}`, so a refusal would act"


def fill(answer: Any, data: Callable[[Steps], Any], by: str, note: str) -> Any:
    """One pass over the declared value, so a `$name` in a reviewer's own text stays text."""
    if isinstance(answer, dict):
        return {key: fill(entry, data, by, note) for key, entry in answer.items()}
    if isinstance(answer, list):
        return [fill(entry, data, by, note) for entry in answer]
    if not isinstance(answer, str):
        return answer
    if (steps := data_steps(answer)) is not None:
        return data(steps)
    return _NAME.sub(lambda found: {"$": "$", "by": by, "note": note}[found[1]], answer)


def data_steps(part: Any) -> Steps | None:
    """The path in the proposal, if this is `$data` or `$data.field`."""
    found = _DATA.fullmatch(part) if isinstance(part, str) else None
    return tuple(found[1].split(".")[1:]) if found else None


def data_slots(answer: Any) -> dict[tuple[Any, ...], Steps]:
    """By its place in the answer, each path in the proposal that is sent."""
    found = ((place, data_steps(text)) for place, text in _texts(answer))
    return {place: steps for place, steps in found if steps is not None}


def names_in(text: str) -> list[str]:
    return [name for name in _NAME.findall(text) if name != "$"]


def escaped(text: str) -> str:
    """The declared value that sends this very text."""
    return text.replace("$", "$$") if _NAME.search(text) else text


def _faults_in(answer: Any) -> Iterator[str]:
    try:
        json.dumps(answer, allow_nan=False)
    except ValueError:
        yield "holds a number that is not finite"
    for _, text in _texts(answer):
        for name in names_in(text) if data_steps(text) is None else ():
            if name == "data":
                yield "has $data inside a longer text, but that can only be a whole value"
            elif name not in ("by", "note"):
                yield f"has the unknown name ${name} (known: $by, $note, $data, and $$ for a $)"


def _texts(value: Any, place: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], str]]:
    if isinstance(value, dict | list):
        for key, entry in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(entry, (*place, key))
    elif isinstance(value, str):
        yield place, value
