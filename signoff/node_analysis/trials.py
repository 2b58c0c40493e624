"""Makes whole answers around one value, and tries them on a node's code."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from signoff.domain import yes_no
from signoff.domain.words import humanize
from signoff.node_analysis.answer_shapes import SOME_TEXT, Shape, assembled
from signoff.node_analysis.branches import Way
from signoff.node_analysis.interpreter.values import Path

WRITTEN = object()
"""In place of a verdict's value: whatever the reviewer writes."""


@dataclass(frozen=True)
class Option:
    """One answer that the node tells from others."""

    label: str
    path: Path
    value: Any
    says: bool | None
    """True if it lets the graph go on as proposed, and False if it is a no."""
    way: Way


@dataclass
class Trials:
    shape: Shape
    way_of: Callable[[Any], Way]
    offered: Mapping[str, str]
    """The payload's options, with their labels."""

    def answer(self, path: Path, value: Any) -> Any:
        return assembled(self.parts(path, value))

    def option(self, label: str, path: Path, value: Any, says: bool | None) -> Option:
        sample = self.shape.sample(path) if value is WRITTEN else value
        if value is WRITTEN and (self.shape.words(path) or self.shape.echo(path) is not ...):
            sample = SOME_TEXT
        return Option(label, path, value, says, self.way_of(self.answer(path, sample)))

    def word(self, path: Path, word: Any, says: bool | None) -> Option:
        label = {"y": "Yes", "n": "No"}.get(str(word).casefold()) or humanize(str(word))
        return self.option(self.offered.get(word, label), path, word, says)

    def parts(self, path: Path, value: Any) -> dict[Path, Any]:
        """A whole answer around one value, with a sample for each other key."""
        if not path:
            return {(): value}
        others = [key for key in self.shape.keys if key != path]
        parts = {key: self.shape.sample(key) for key in others if not self.is_verdict(key)}
        # A second verdict is either another way to say the first, or must agree with it.
        says, is_tested = self._says(path, value), value in self.shape.words(path)
        goes_on = is_tested if says is None else says
        agreeing = {
            key: said
            for key in others
            if key not in parts
            for said in [*self.shape.words(key), *[True, False] * self.shape.is_flag(key)][::-1]
            if self._says(key, said) is goes_on
        }
        return {path: value} | agreeing | parts

    def fixed(self, option: Option) -> dict[Path, Any]:
        """The parts of its answer that the reviewer does not write."""
        if option.value is WRITTEN:
            parts = self.parts(option.path, SOME_TEXT)
            return {key: value for key, value in parts.items() if self._is_echo(key)}
        parts = self.parts(option.path, option.value)
        fixed = {
            key: value for key, value in parts.items() if key == option.path or self.is_fixed(key)
        }
        for key in [key for key in fixed if key != option.path and not self._is_echo(key)]:
            fewer = {path: value for path, value in parts.items() if path != key}
            if self.way_of(assembled(fewer)) == option.way:
                parts = fewer
                del fixed[key]
        return fixed

    def is_fixed(self, key: Path) -> bool:
        return bool(key) and (self.is_verdict(key) or self._is_echo(key))

    def is_verdict(self, key: Path) -> bool:
        if self.shape.is_flag(key) and yes_no.polarity_of_name(key[-1]) is not None:
            return self.shape.uses[key].is_tested or bool(self.shape.uses[key].compared)
        return any(yes_no.polarity(word) is not None for word in self.shape.words(key))

    def _is_echo(self, key: Path) -> bool:
        return self.shape.echo(key) is not ... and not isinstance(self.shape.echo(key), list)

    def _says(self, path: Path, value: Any) -> bool | None:
        is_inverted = type(value) is bool and yes_no.polarity_of_name(path[-1]) is False
        return not value if is_inverted else yes_no.polarity(value)
