"""Tries answers on a node's code, and compares the ways in which the graph goes on with them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from signoff.domain import yes_no
from signoff.domain.words import humanize
from signoff.node_analysis.answer_shapes import SOME_TEXT, Shape, assembled
from signoff.node_analysis.interpreter.notes import Effect, Notes
from signoff.node_analysis.interpreter.values import Path

WRITTEN = object()
"""In place of a verdict's value: whatever the reviewer writes."""


@dataclass(frozen=True)
class Way:
    """Two answers go the same way if the graph may then do the same things."""

    effects: frozenset[Effect]
    assuming: tuple[frozenset[Effect], ...]
    """The effects if every unknown condition is true, and those if every one is false."""
    fails: bool
    passed_on: frozenset[tuple[Path, str]] = field(compare=False)
    lost: frozenset[Path] = field(compare=False)
    comes_back: bool = field(compare=False)

    @classmethod
    def of(cls, notes: Notes, assuming: list[Notes]) -> "Way":
        found = frozenset(notes.passed_on), frozenset(notes.lost), notes.comes_back
        narrower = tuple(frozenset(each.effects) for each in assuming)
        return cls(frozenset(notes.effects), narrower, notes.fails, *found)

    @property
    def only_raises(self) -> bool:
        return {effect.kind for effect in self.effects} == {"raise"}

    @property
    def is_taken(self) -> bool:
        """Whether the node takes the answer, and neither fails nor asks for another."""
        asks_again = any(effect.kind == "ask again" for effect in self.effects)
        return not (self.fails or asks_again or self.only_raises)

    @property
    def acts(self) -> set[str]:
        return _acts(self.effects)

    def places_of(self, path: Path) -> set[str]:
        """Where that part of the answer goes, alone or with the rest."""
        return {place for part, place in self.passed_on if overlap(part, path)}

    def says_no(self, other: "Way") -> bool:
        """Whether what only this way does is called a refusal, such as `goto="rejected"`."""
        own = self.effects - other.effects
        acts = {effect for effect in own if effect.kind in ("call", "goto")}
        return any(map(_tells_of_a_refusal, acts or own))

    def says_yes(self, other: "Way") -> bool:
        """Whether what only this way writes is called an approval."""
        own = self.effects - other.effects
        return any(yes_no.leaning(said) for each in own for said in (each.name, *each.detail))

    def holds_back(self, other: "Way") -> bool:
        """Whether it plainly leaves undone what the other does. Names alone do not tell here."""
        own, theirs = self.effects - other.effects, other.effects - self.effects
        if other.says_no(self):
            return False
        return self.says_no(other) or bool(
            not _acts(own) and (_acts(theirs) or (theirs and not own))
        )

    def sometimes_does_all_of(self, other: "Way") -> bool:
        """Whether it does all that the other does, but only under some unknown condition."""
        pairs = zip(self.assuming, other.assuming, strict=True)
        is_always = all(_acts(theirs) <= _acts(own) for own, theirs in pairs)
        return other.acts <= self.acts and not is_always

    def does_all_of(self, other: "Way") -> bool:
        return bool(other.acts) and other.acts <= self.acts and not self.says_no(other)


def guards(word: Any, given: Way, otherwise: Way) -> bool:
    """Whether the graph acts only on this word or flag, which may as well choose an extra."""
    if given.says_no(otherwise):
        return False
    if otherwise.says_no(given):
        return True
    if otherwise.acts:  # Such as a last step that every way shares.
        is_one_word = str(word).isalpha()
        return bool(is_one_word and yes_no.leaning(word)) and otherwise.acts <= given.acts
    return otherwise.holds_back(given) or bool(yes_no.leaning(word))


def may_be_inverted(yes: Way, no: Way) -> bool:
    """Whether only a false value makes the graph act, and no name tells which is meant."""
    is_held = yes.says_no(no) or not (yes.acts - no.acts or yes.says_yes(no))
    if is_held and not no.says_no(yes) and any(map(yes_no.leaning, no.acts - yes.acts)):
        return not no.comes_back  # As in `"abort" if answer else "execute"`.
    is_idle = not yes.acts - no.acts and (yes.effects <= no.effects or yes.says_no(no))
    return is_idle and bool(no.acts - yes.acts) and not (no.says_no(yes) or no.comes_back)


def overlap(one: Path, other: Path) -> bool:
    return one[: len(other)] == other[: len(one)]


def _acts(effects: frozenset[Effect]) -> set[str]:
    return {effect.name for effect in effects if effect.kind in ("call", "goto")}


def _tells_of_a_refusal(effect: Effect) -> bool:
    if effect.kind == "write" and effect.detail == ("False",):
        return yes_no.polarity_of_name(effect.name) is True
    said = [effect.name] if effect.kind in ("goto", "may go to") else [effect.name, *effect.detail]
    if effect.kind == "write" and effect.detail != ("True",):
        said = [*effect.detail]  # A field named `reject_reason` may be given a blank.
    return effect.kind == "raise" or any(map(yes_no.tells_of_a_refusal, said))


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
