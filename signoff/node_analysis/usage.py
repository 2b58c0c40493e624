"""How one question's answer is used: the answers to offer, and where any answer would lead."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from signoff.domain import yes_no
from signoff.domain.items import Choice, Verdict
from signoff.domain.json_values import is_same
from signoff.node_analysis import choices, verdicts
from signoff.node_analysis.answer_shapes import SOME_TEXT, Shape, assembled
from signoff.node_analysis.interpreter.notes import Notes, subscript
from signoff.node_analysis.interpreter.values import Path
from signoff.node_analysis.trials import WRITTEN, Option, Trials, Way, overlap


@dataclass
class Usage:
    shape: Shape
    read: Callable[..., Notes]
    """One pass over the code, with this answer and perhaps with `Notes.assumed` and the facts."""
    offered: dict[str, str]
    """The payload's options, with their labels."""
    facts: dict[str, Any] | None = None
    """What is known of the thread's state."""
    is_called: bool = False
    """Whether its graph is called by code that goes on with the result."""

    def __post_init__(self) -> None:
        self._ways: dict[str, Way] = {}
        self.trials = Trials(self.shape, self._way_of_sample, self.offered)

    def way_of(self, answer: Any) -> Way:
        notes = self.read(answer)
        assuming = [self.read(answer, truth) for truth in (True, False) if notes.is_forked]
        return Way.of(notes, assuming or [notes, notes])

    def _way_of_sample(self, answer: Any) -> Way:
        if (key := repr(answer)) not in self._ways:
            self._ways[key] = self.way_of(answer)
        return self._ways[key]

    @cached_property
    def options(self) -> list[Option]:
        """Every answer that was found, with its other spellings."""
        return [replace(o, says=None) if o in self.unsure else o for o in self._found]

    @cached_property
    def _found(self) -> list[Option]:
        keyed, bare = verdicts.of_keys(self.trials), verdicts.at(self.trials, ())
        if self.shape.keys and not keyed:
            key = self.shape.keys[0]
            way = self._way_of_sample(self.trials.answer(key, self.shape.sample(key)))
            keyed = [] if way.fails else [Option("Send answer", key, WRITTEN, None, way)]
        if all(option.value is not WRITTEN for option in bare):
            bare += self._written([*keyed, *bare])
        if [option.value for option in bare] == [WRITTEN] and self.shape.type_of(()) == "string":
            ready = [self.trials.word((), word, None) for word in self.offered]
            bare = [*(option for option in ready if option.way.is_taken), *bare]
        return [*keyed, *bare]

    @cached_property
    def unsure(self) -> list[Option]:
        """Each no that does what a yes does on some other condition, such as in a last round."""

        def acts(option: Option) -> set[str]:
            answer = self.trials.answer(option.path, option.value)
            return Way.of(self.read(answer, None, self.facts), []).acts

        return [
            no
            for no in self._found
            for yes in self._found
            if (no.says, yes.says) == (False, True) and no.way.sometimes_does_all_of(yes.way)
            if self.facts is None or acts(yes) <= acts(no)
        ]

    def _written(self, others: list[Option]) -> list[Option]:
        """The whole answer as a text, a number or a record, if the node does anything with that."""
        kind, way = self.shape.type_of(()), self._way_of_sample(self.shape.sample(()))
        if kind == "boolean" and "string" in self.shape.uses[()].types:
            kind, way = "string", self._way_of_sample(SOME_TEXT)
        if kind in (None, "boolean") or way.fails or self.shape.words(()) or self.shape.offered(()):
            return []
        # Beside a flag, a text counts only where it goes somewhere that the flag does not.
        flags = (option.way for option in others if not option.path and option.value is True)
        is_used = way.places_of(()) - {place for way in flags for place in way.places_of(())}
        is_checked = not others and (not way.is_taken or not self.shape.notes.passed_on)
        return [Option("Send answer", (), WRITTEN, None, way)] if is_used or is_checked else []

    @cached_property
    def is_ignored(self) -> bool:
        notes, use = self.shape.notes, self.shape.uses[()]
        is_read = use.is_tested or use.compared or set(use.types) - {"words"} or self.shape.keys
        return not (is_read or notes.passed_on or notes.lost)

    @cached_property
    def is_lost(self) -> bool:
        """Whether only code that could not be followed tells one answer from another."""
        ways = [option.way for option in self.options] or [self._way_of_sample(SOME_TEXT)]
        is_told_apart = any(option.says is not None for option in self.options)
        return not is_told_apart and len(set(ways)) == 1 and any(way.lost for way in ways)

    @cached_property
    def only_stores(self) -> bool:
        """Whether every answer that it takes leads the same way, unless it leaves a chat."""
        staying = [option for option in self.options if not yes_no.leaves_a_chat(option.value)]
        ways = {option.way for option in staying if option.way.is_taken}
        if len(ways) > 1 or self.is_ignored:
            return False
        # In `answer or draft`, any text but a blank takes the place of the proposal.
        return not any(each.says is not None for each in staying) or not self.shape.start(())

    def verdict(self, answer: Any, payload: Any = None) -> Verdict | None:
        """None for a no that the node would not take for one."""
        offered = [*self.offered, *(option.value for option in self.options)]
        is_offered = any(is_same(each, answer) for each in offered)
        way = self._way_of_sample(answer) if is_offered else self.way_of(answer)
        refusals = self._refusals_in(answer)
        own = (o for o in self.options if is_same(o.value, subscript(answer, o.path)))
        if not refusals and any(option.says is None for option in own) and not self.is_ignored:
            return "answered"
        goes_on = way.fails or any(option.says and way == option.way for option in self.options)
        if not goes_on and self._goes_as(False, way, answer):
            return "cancelled"
        if not refusals:
            is_yes = self._goes_as(True, way, answer) and not self._changes(answer, payload)
            return "approved" if is_yes or self.is_ignored else "answered"
        if way.fails or any(option.says is False for option in self.options):
            return None
        is_unknown = any(overlap(path, lost) for path in refusals for lost in way.lost)
        is_stored = self.only_stores and all(map(way.places_of, refusals))
        is_harmless = is_stored and not any(self._misleads(answer, p, way) for p in refusals)
        # Where a blank lets it act, any text is feedback that keeps it from acting.
        going_on = [option.way for option in self.options if option.says]
        is_text = any(option.value is WRITTEN and option.way == way for option in self.options)
        is_feedback = is_text and going_on and all(map(way.holds_back, going_on))
        return "answered" if is_unknown or (way.is_taken and (is_harmless or is_feedback)) else None

    def _misleads(self, answer: Any, path: Path, way: Way) -> bool:
        """Whether a no that is only passed on would pass for a true flag, or for the proposal."""
        part = next(path[:n] for n in range(len(path), -1, -1) if path[:n] in self.shape.uses)
        kind, given = self.shape.type_of(part), subscript(answer, part)
        if not (way.acts or self.is_called):
            return False
        if kind in ("boolean", "array"):
            return given is not False
        start = self.shape.start(part)
        is_field_of_it = (
            len(path) > len(part)
            and subscript(self.shape.payload, (*(start or ()), *path[len(part) :])) is not ...
        )
        return bool(start) and not is_field_of_it

    def _refusals_in(self, answer: Any) -> list[Path]:
        """The node's own key for its verdict may have any name, and its other keys are data."""
        keys = {o.path for o in self.options if o.says is False and o.value is not True}
        own = (key for key in keys if key and yes_no.reads_as_no(subscript(answer, key)))
        is_decided = any(key and subscript(answer, key) is not ... for key in keys)
        data = {k for k in self.shape.keys if is_decided and not self.trials.is_fixed(k)} - keys
        return [*(path for path in yes_no.refusals_in(answer) if path not in data), *own]

    def _goes_as(self, says: bool, way: Way, answer: Any) -> bool:
        return any(o.says is says and way in self._ways_of(o, answer) for o in self.options)

    def _ways_of(self, option: Option, answer: Any) -> Iterator[Way]:
        """With a sample of each other key, with none, and with those that this answer has."""
        yield option.way
        if option.path:
            keys = (key for key in self.shape.keys if not self.trials.is_verdict(key))
            given = {key: subscript(answer, key) for key in keys}
            fixed = self.trials.fixed(option)
            parts = {key: value for key, value in given.items() if value is not ...}
            yield self._way_of_sample(assembled(fixed))
            yield self.way_of(assembled(parts | fixed))

    def _changes(self, answer: Any, payload: Any) -> bool:
        """Whether it holds more than a verdict, remarks and the proposal as it was."""
        for path, name in self.shape.field_names.items():
            given, start = subscript(answer, path), self.shape.start(path)
            if given is ... or (start and is_same(given, subscript(payload, start))):
                continue
            values = [option.value for option in self.options if option.path == path]
            is_remark = self.shape.is_remark(path) or yes_no.names_the_reviewer(name)
            if values:  # It is the verdict, unless it can also be written.
                if WRITTEN in values and start and given not in values:
                    return True
            elif path and not (is_remark or self.trials.is_fixed(path)):
                return True
        return False

    @cached_property
    def choices(self) -> list[Choice]:
        if self.is_ignored:
            return [Choice(label="Go on", value=True, verdict="approved", fields=[], needs=[])]
        if self.is_lost:
            return []
        return choices.buttons(self.trials, [*filter(self._passes, self.options)])

    def _passes(self, option: Option) -> bool:
        if option.says is not None or not yes_no.reads_as_no(option.value):
            return True
        return self.verdict(self.trials.answer(option.path, option.value)) is not None

    @cached_property
    def fields(self) -> dict[str, Path]:
        """By its name in the form, each part of the answer that the reviewer writes."""
        paths = self.shape.field_paths
        return {name: paths[name] for choice in self.choices for name in choice["fields"]}

    @cached_property
    def schema(self) -> dict[str, Any] | None:
        is_known = self.options and not (self.is_lost or self.is_ignored)
        return choices.answer_schema(self.trials, self.options) if is_known else None
