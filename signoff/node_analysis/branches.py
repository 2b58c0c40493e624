"""The way that a graph goes on with one answer, and how two ways compare."""

from dataclasses import dataclass, field
from typing import Any

from signoff.domain import yes_no
from signoff.node_analysis.interpreter.notes import Effect, Notes
from signoff.node_analysis.interpreter.values import Path


@dataclass(frozen=True)
class Way:
    """Two answers go the same way if the graph may then do the same things."""

    effects: frozenset[Effect]
    assuming: tuple[frozenset[Effect], ...]
    """Those that are left if each unknown condition is true, and if each is false."""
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
        """Unlike a last step that both always take."""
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
