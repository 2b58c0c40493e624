"""The answers that a check may give, in the order of the pauses."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from signoff.check.report import Finding, stopped_at
from signoff.domain import yes_no
from signoff.domain.items import Action, Item
from signoff.domain.limits import check_json
from signoff.domain.words import counted
from signoff.errors import InvalidAnswer, InvalidInput
from signoff.files.documents import check_size, decode, read_bytes, suffix_of
from signoff.formats import plain

Answer = tuple[Action, Any, str | None]
"""An action, its value or `...`, and a note."""
Tester = Callable[[Item, Action, Any, str | None], object]
"""Raises `InvalidAnswer` where the desk would."""


def read_answers(path: Path) -> list[Any]:
    """A JSON list, or one JSON value a line."""
    content = read_bytes(path)
    check_size(path.name, content)
    text = decode(path.name, content)
    lines = [(n, line) for n, line in enumerate(text.split("\n"), start=1) if line.strip()]
    if not lines:
        raise InvalidInput(f"{path.name} holds no answers.")
    as_list = text.lstrip().startswith("[") and suffix_of(path.name) not in ("jsonl", "ndjson")
    answers = []
    for number, part in [(1, text)] if as_list else lines:
        try:
            answers.append(json.loads(part))
        except (ValueError, RecursionError) as error:
            line = number + getattr(error, "lineno", 1) - 1
            raise InvalidInput(
                f"Line {line} of {path.name} is not JSON ({getattr(error, 'msg', 'too large')}): "
                "give a JSON list of answers, or a .jsonl file with one answer a line."
            ) from None
    if not as_list and len(answers) == 1 and isinstance(answers[0], list):
        raise InvalidInput(
            f"{path.name} could be a list of answers or one answer that is a list: "
            "name it .json, and put all its answers in one list."
        )
    return list(check_json(answers[0] if as_list else answers, path.name))


class Answers:
    def __init__(self, listed: Sequence[Any], approve_all: bool, limit: int) -> None:
        self._listed, self._approve_all, self._limit = listed, approve_all, limit
        self.given = 0
        self._sent: dict[str, Answer] = {}
        self._taken_back: dict[str, Answer] = {}
        self.misfit: str | None = None

    def next(self, item: Item, test: Tester) -> Answer | Finding:
        """The answer to this item, or why there is none."""
        if answer := self._taken_back.pop(item.interrupt_id, None):
            try:
                test(item, *answer)
            except InvalidAnswer:
                return stopped_at(4, item.node)
            return answer
        is_listed, number = self.given < len(self._listed), self.given + 1
        if not (is_listed or self._approve_all):
            fix = f"Add answer {number} to the file, or add --approve-all."
            fix = fix if self._listed else "Give --answers FILE or --approve-all."
            return Finding("HOLD", f"The run stopped at pause {number}.", item.node, fix)
        if self.given >= self._limit:
            said = f"The run stopped at the limit of {counted(self._limit, 'pause')}."
            fix = "Raise --max-pauses, or answer so that it ends."
            return Finding("HOLD", said, item.node, fix)
        answer = _meant(self._listed[self.given] if is_listed else True, item, test)
        try:
            test(item, *answer)
        except InvalidAnswer as error:
            if item.held:
                return stopped_at(9, item.node)
            what = f"Answer {number}" if is_listed else "An approval"
            said = f"{what} does not fit the question of {item.node}: {error}"
            self.misfit = said if is_listed else None
            return Finding("HOLD", said, item.node, "Give an answer that fits, with --answers.")
        self.given, self._sent[item.interrupt_id] = number, answer
        return answer

    def take_back(self) -> None:
        """A question has changed. Those that are asked anew get the answers that they had."""
        self._taken_back = dict(self._sent)


def _meant(entry: Any, item: Item, test: Tester) -> Answer:
    """An action, if it names one and the question has such actions. Anything else is a reply."""
    named = ("approve" if entry else "cancel") if isinstance(entry, bool) else entry
    if isinstance(entry, bool) and named not in item.actions:
        for value in _replies(item, entry):
            with suppress(InvalidAnswer):
                test(item, "reply", value, None)
                return "reply", value, None
    named = named.strip(" .").casefold() if isinstance(named, str) else None
    if named in ("approve", "cancel") and item.actions != ["reply"]:
        return cast(Action, named), ..., None
    if isinstance(entry, dict) and {"action"} <= entry.keys() <= {"action", "value", "note"}:
        is_for_the_graph = item.actions == ["reply"] and entry["action"] != "reply"
        if not is_for_the_graph:
            return entry["action"], entry.get("value", ...), entry.get("note")
    return "reply", entry, None


def _replies(item: Item, approves: bool) -> Iterator[Any]:
    """Those that say so to a plain question, as its page would send them untouched."""
    starts, verdict = plain.starts(item.form), "approved" if approves else "cancelled"
    whole = [c for c in item.choices if all(starts.get(name) is not None for name in c["needs"])]
    yield from (plain.filled(each, starts) for each in whole if each["verdict"] == verdict)
    if item.traits.options_decide:
        yield from (option for option in item.options if yes_no.polarity(option) is approves)
    if approves and len(item.choices) == 1:  # It asks for a correction, and gets none.
        yield from (plain.filled(each, starts) for each in whole if each["needs"])
