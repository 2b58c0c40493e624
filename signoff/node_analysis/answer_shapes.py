"""The parts that a node reads of its answer: their types, and what each may start from."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from signoff.domain import yes_no
from signoff.formats.prompts import split_prompt
from signoff.node_analysis.interpreter.notes import Notes, Use, place_in, subscript
from signoff.node_analysis.interpreter.operations import json_type
from signoff.node_analysis.interpreter.values import Path

# No node tests for this text, and it converts to a number as well.
SOME_TEXT = "7431"
SAMPLES: dict[str | None, Any] = {"boolean": True, "integer": 21, "number": 21.0}
SAMPLES |= {"string": SOME_TEXT, None: SOME_TEXT, "array": [SOME_TEXT], "object": {SOME_TEXT: 1}}
BLANKS: dict[str | None, Any] = {"string": "", "boolean": False, "array": [], "object": {}}
BLANK = re.compile(r"(?i)\b(leave (it )?(blank|empty)|(blank|empty) (to|if|for|means))\b")
_CORRECTED = re.compile(r"^(edited|new|revised|corrected|updated|modified|final|approved)_")
_NAMES_THE_PROPOSAL = re.compile(r"edit|correct|revised|updat|modif|^(args|data|text|content)$")


@dataclass
class Shape:
    notes: Notes
    """Of a pass that considered any answer."""
    payload: Any

    @cached_property
    def uses(self) -> dict[Path, Use]:
        return {(): Use()} | dict(self.notes.uses)

    @cached_property
    def keys(self) -> list[Path]:
        """The innermost parts of an answer that is a mapping or a list."""
        paths = [path for path in self.uses if path]
        for whole in filter(self._is_corrected_whole, self.uses):
            paths = [path for path in paths if path == whole or path[: len(whole)] != whole]
        return [p for p in paths if not any(q[: len(p)] == p and q != p for q in paths)]

    def _is_corrected_whole(self, path: Path) -> bool:
        """A record that is kept must not lose the fields which the node does not look at."""
        is_kept = any(part == path for part, _ in self.notes.passed_on)
        inner = (each for each in self.uses if len(each) > len(path) and each[: len(path)] == path)
        if not is_kept or any(yes_no.names_a_verdict(each[-1]) for each in inner):
            return False
        return isinstance(self._start_value(path), dict)

    def _start_value(self, path: Path) -> Any:
        return subscript(self.payload, place) if (place := self.start(path)) else ...

    @cached_property
    def field_names(self) -> dict[Path, str]:
        """What a form calls each part: by its own key, unless another part has that too."""
        names: dict[Path, str] = {}
        for path in (*sorted(self.keys, key=len), ()):
            name = next((key for key in reversed(path) if isinstance(key, str)), "answer")
            is_taken = name in names.values()
            names[path] = ("_".join(map(str, path)) or "whole_answer") if is_taken else name
        return names

    @cached_property
    def field_paths(self) -> dict[str, Path]:
        return {name: path for path, name in self.field_names.items()}

    def words(self, path: Path) -> list[Any]:
        """The words and whole numbers that the code compares that part with."""
        compared = self.uses[path].compared
        return [
            word
            for word in compared
            if type(word) is int or (isinstance(word, str) and re.search(r"\w", word))
            if self.type_of(path) not in ("integer", "number") or type(word) is not int or word
        ]

    def echo(self, path: Path) -> Any:
        """What the payload shows and the answer must repeat, or be one of. `...` if nothing."""
        place = self.uses[path].echoes
        return ... if place is None else subscript(self.payload, place)

    def offered(self, path: Path) -> list[Any]:
        """The words that its type or the payload lists."""
        echo = self.echo(path)
        return self.uses[path].allowed or (echo if isinstance(echo, list) else [])

    def is_flag(self, path: Path) -> bool:
        use = self.uses[path]
        is_compared = any(type(each) is bool for each in use.compared)
        return is_compared or "boolean" in use.types or self.type_of(path) == "boolean"

    def names(self, path: Path) -> list[str]:
        return [*(key for key in path[-1:] if isinstance(key, str)), *self.uses[path].names]

    def is_remark(self, path: Path) -> bool:
        is_named_so = any(map(yes_no.names_a_remark, self.names(path)))
        return is_named_so or (not path and self._may_be_left_blank and self.uses[()].is_tested)

    @cached_property
    def _may_be_left_blank(self) -> bool:
        """Whether the question says so itself, as in "Any feedback? Empty to send"."""
        return bool(BLANK.search((split_prompt(self.payload)[1] or "")[:2000]))

    def type_of(self, path: Path) -> str | None:
        use = self.uses[path]
        types = [each for each in use.types if each != "words"]
        if path == () and self.keys:  # Only its other forms count here.
            types = [each for each in types if each not in ("object", "array")]
        shown = json_type(self._start_value(path))
        if shown and (shown in types or not types):
            return "integer" if shown == "number" and "integer" in types else shown
        if types:
            return "integer" if types[0] == "number" and "integer" in types else types[0]
        if any(isinstance(each, str) for each in (*use.compared, *use.allowed)):
            return "string"
        is_text = self.is_remark(path) or any(map(yes_no.asks_for_a_change, self.names(path)))
        is_text &= not any(re.match(r"(needs|is|has|should)_", name) for name in self.names(path))
        is_flag_name = any(yes_no.polarity_of_name(name) is not None for name in self.names(path))
        is_text |= bool(path) and "words" in use.types and not is_flag_name
        if use.is_tested and not is_text:
            return "boolean"
        return "string" if "words" in use.types or self.is_remark(path) else None

    def sample(self, path: Path) -> Any:
        if (echo := self.echo(path)) is not ... and not isinstance(echo, list):
            return echo
        if isinstance(record := self._start_value(path), dict):
            return record
        return next(iter(self.offered(path)), SAMPLES[self.type_of(path)])

    def start(self, path: Path) -> Path | None:
        """Where the payload shows the value that this part would replace."""
        use, names = self.uses[path], self.names(path)
        is_verdict = "boolean" in use.types or any(map(yes_no.polarity, names))
        if is_verdict or any(map(yes_no.names_a_remark, names)):
            return None
        shown = (
            place_in(self.notes.shown, (*origin, *path[length:]))
            for length in range(len(path), -1, -1)
            for origin in self.uses.get(path[:length], Use()).replaces
        )
        by_name = (
            place
            for name in names
            for place in _places(self._proposal)
            if place[-1] in (name, _CORRECTED.sub("", name))
        )
        is_named_so = any(_NAMES_THE_PROPOSAL.search(name) for name in names)
        only = [(key,) for key in self._proposal] if len(self._proposal) == 1 else []
        for place in (*shown, *by_name, *only * is_named_so):
            found = ... if place is None else subscript(self.payload, place)
            types = {"number" if t == "integer" else t for t in use.types} - {"words"}
            # An exact number or a date is shown as text.
            fits = not types or json_type(found) in {*types, None} or hasattr(found, "kind")
            if place and found is not ... and fits and not isinstance(found, bool):
                return place
        return None

    @cached_property
    def _proposal(self) -> dict[str, Any]:
        rest = split_prompt(self.payload)[2] if isinstance(self.payload, dict) else {}
        return {key: value for key, value in rest.items() if key not in ("type", "options")}

    def schema(self, path: Path) -> dict[str, Any]:
        """The JSON Schema of one part, as the node takes it."""
        use, schema = self.uses[path], dict[str, Any]()
        if kind := self.type_of(path):
            schema["type"] = kind
        if offered := self.offered(path):
            schema["enum"] = offered
        elif (echo := self.echo(path)) is not ...:
            schema["const"] = echo
        return schema if use.default is ... else schema | {"default": use.default}

    def record(self, path: Path, payload: Any) -> dict[str, Any] | None:
        """For a mapping whose keys the code does not spell out, those that the payload names."""
        use, shown = self.uses[path], self.notes.shown
        for origin in use.keys_from:
            if place := place_in(shown, origin):
                keys = subscript(payload, place)
                if isinstance(keys, list | dict) and all(isinstance(key, str) for key in keys):
                    return dict.fromkeys(keys)
        if ("state",) in use.replaces:
            fields = {o[1]: p for o, p in shown.items() if len(o) == 2 and o[0] == "state"}
            found = {str(name): subscript(payload, place) for name, place in fields.items()}
            return {name: value for name, value in found.items() if value is not ...} or None
        return None


def assembled(parts: Mapping[Path, Any]) -> Any:
    """The answer that has these values at these paths."""
    if () in parts:
        return parts[()]
    firsts = dict.fromkeys(path[0] for path in parts)
    made = {
        key: assembled({path[1:]: value for path, value in parts.items() if path[0] == key})
        for key in firsts
    }
    is_list = made and all(type(key) is int for key in made)
    return [made[key] for key in sorted(made)] if is_list else made


def _places(value: dict[str, Any], depth: int = 3) -> Iterator[Path]:
    """The path of each entry, with a mapping's own before those nested in it."""
    yield from ((key,) for key in value)
    for key, entry in value.items():
        if isinstance(entry, dict) and depth > 1:
            yield from ((key, *place) for place in _places(entry, depth - 1))
