"""Suggests, from a node's code, the answers to declare for it in signoff.toml."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from signoff.config import toml_writer
from signoff.config.declarations import Declaration, escaped
from signoff.domain import yes_no
from signoff.domain.items import Choice
from signoff.formats.plain import FIELD
from signoff.formats.prompts import split_prompt
from signoff.node_analysis import declared_answers
from signoff.node_analysis.answer_shapes import SOME_TEXT
from signoff.node_analysis.graph_code import GraphCode, InterruptSite
from signoff.node_analysis.interpreter.values import Path
from signoff.node_analysis.usage import Usage

NOT_FOLLOWED = "its code could not be followed"
NO_APPROVAL = "its code has no answer that approves"
WRITTEN = "an approval needs a value that the reviewer writes"
SEVERAL = "it asks several questions that take different answers"
UNWRITABLE = "its answers cannot be written in TOML"

# Such a payload has a format of its own, which needs no declaration.
_FORMAT_KEYS = {"signoff", "action_request", "action_requests"}
_PROPOSAL_KEYS = {"data", "details", "proposal"}


@dataclass(frozen=True)
class Suggestion:
    node: str
    declaration: Declaration | None = None
    why_not: str | None = None
    left_out: list[str] = field(default_factory=list)
    """The labels of the answers that reviewers would no longer be offered."""

    def lines(self, graph: str) -> list[str]:
        """Its lines for signoff.toml. With no declaration, a comment that says why."""
        if self.declaration is None:
            return [f"# No answers are suggested for {toml_writer.key(self.node)}: {self.why_not}."]
        lines = [f"[graphs.{toml_writer.key(graph)}.questions.{toml_writer.key(self.node)}]"]
        given = self.declaration.model_dump(exclude_none=True)
        lines += [f"{key} = {toml_writer.value(value)}" for key, value in given.items()]
        if "cancel" not in given:
            lines.append("# With no `cancel`, a reviewer refuses by ending the thread.")
        if self.left_out:
            labels = ", ".join(map(toml_writer.value, self.left_out))
            lines.append(f"# No longer offered then: {labels}")
        return lines


def suggestions(code: GraphCode | None, but: Collection[str] = ()) -> list[Suggestion]:
    """For each node that asks a plain question, except those in `but`."""
    found = (_for_node(code, node) for node in code.askers if node not in but) if code else ()
    return [each for each in found if each]


def as_toml(graph: str, found: Collection[Suggestion]) -> str | None:
    ordered = sorted(found, key=lambda each: each.declaration is None)
    return "\n\n".join("\n".join(each.lines(graph)) for each in ordered) or None


def _for_node(code: GraphCode, node: str) -> Suggestion | None:
    sites = [site for site in code.questions(node) if not (site and _has_a_format(site.sketch))]
    if not sites or _only_offers_tools(code, node):
        return None
    found = [_for_site(node, site) for site in sites]
    reasons = {each.why_not for each in found}
    if NOT_FOLLOWED in reasons:
        return Suggestion(node, why_not=NOT_FOLLOWED)
    for each in found:
        if each.declaration and declared_answers.suits(each.declaration, code, node):
            return each
    return Suggestion(node, why_not=(len(reasons) == 1 and reasons.pop()) or SEVERAL)


def _only_offers_tools(code: GraphCode, node: str) -> bool:
    """A model's node holds the same tools as the node that runs them, and never asks."""
    runners = [name for name in code.askers if "tool" in name.casefold()]
    run = {site for name in runners for site in code.questions(name) if site and site.start.is_tool}
    return node not in runners and run.issuperset(code.questions(node))


def _has_a_format(sketch: Any) -> bool:
    first = sketch[0] if isinstance(sketch, list) and sketch else sketch
    return isinstance(first, dict) and not _FORMAT_KEYS.isdisjoint(first)


def _for_site(node: str, site: InterruptSite | None) -> Suggestion:
    usage = site and site.usage(site.sketch)
    if not (site and usage) or usage.is_lost:
        return Suggestion(node, why_not=NOT_FOLLOWED)
    try:
        return _Suggester(usage, site.sketch).suggestion(node)
    except Exception:  # One of the answers leads into code that cannot be followed.
        return Suggestion(node, why_not=NOT_FOLLOWED)


@dataclass(frozen=True)
class _Shown:
    """In an answer, the value at this place of the payload."""

    place: Path


class _Suggester:
    def __init__(self, usage: Usage, sketch: Any) -> None:
        self._usage, self._sketch = usage, sketch

    def suggestion(self, node: str) -> Suggestion:
        usage = self._usage
        approving = [each for each in usage.choices if each["verdict"] == "approved"]
        if not approving:
            return Suggestion(node, why_not=NO_APPROVAL)
        if not (approve := self._first(approving, "approved")):
            return Suggestion(node, why_not=WRITTEN)
        refusing = [each for each in usage.choices if each["verdict"] == "cancelled"]
        cancel = self._first(refusing, "cancelled")
        picked = {"approve": approve, "edit": self._edit(approve, cancel), "cancel": cancel}
        answers = {action: pair[1] for action, pair in picked.items() if pair}
        places = [place for answer in answers.values() for place in _places(answer)]
        at = _common(places) if places else self._proposal()
        given = {action: _worded(answer, len(at)) for action, answer in answers.items()}
        steps = (str(step) for place in (at, *places) for step in place)
        are_plain = all(re.fullmatch(r"[^.\s$]+", step) for step in steps)
        if not (toml_writer.can_write(given) and are_plain):
            return Suggestion(node, why_not=UNWRITABLE)
        declaration = Declaration(proposal=".".join(map(str, at)) or None, **given)
        used = [pair[0] for pair in picked.values() if pair]
        left_out = [each["label"] for each in usage.choices if each not in used]
        return Suggestion(node, declaration, left_out=left_out)

    def _first(self, choices: list[Choice], verdict: str) -> tuple[Choice, Any] | None:
        """The first that needs nothing written. A note is sent only if that changes nothing."""
        for choice in choices:
            if (least := self._answer(choice, remarks=False)) is ...:
                continue
            if (way := self._way(least)).fails:
                continue
            if least is None and self._way(False) == way:  # TOML has no null.
                return choice, False
            fuller = self._answer(choice, remarks=True)
            samples = [self._sample(fuller, note) for note in ("", SOME_TEXT)]
            is_alike = all(self._usage.way_of(each) == way for each in samples)
            means_it = all(self._usage.verdict(each) == verdict for each in samples)
            return choice, fuller if is_alike or means_it else least
        return None

    def _edit(
        self, approve: tuple[Choice, Any], cancel: tuple[Choice, Any] | None
    ) -> tuple[Choice, Any] | None:
        """One that takes a corrected value, and then does all that an approval does."""
        approved = self._way(approve[1])
        for choice in self._usage.choices:
            is_change = choice["verdict"] == "answered" and (
                yes_no.asks_for_a_change(choice["label"]) or FIELD in _as_dict(choice["value"])
            )
            if not (is_change or choice is approve[0]):
                continue
            starts = (self._usage.shape.start(self._usage.fields[n]) for n in choice["fields"])
            answer = self._answer(choice, remarks=False, changes=True)
            if answer is ... or not any(starts):
                continue
            way = self._way(answer)
            goes_on = way.is_taken and approved.acts <= way.acts and not way.comes_back
            if way == approved or (goes_on and not (cancel and way == self._way(cancel[1]))):
                return choice, answer
        return None

    def _answer(self, choice: Choice, *, remarks: bool, changes: bool = False) -> Any:
        """`...` if it needs a value that only a reviewer could write."""
        shape, lacking = self._usage.shape, []

        def word(value: Any, path: Path) -> Any:
            if isinstance(value, dict) and FIELD in value:
                name, is_needed = value[FIELD], "blank" in value or value[FIELD] in choice["needs"]
                if yes_no.names_the_reviewer(name):
                    return "$by"
                if (place := shape.start(path)) and (changes or is_needed):
                    return _Shown(place)
                if name in choice["needs"]:
                    lacking.append(name)
                elif path and yes_no.names_a_remark(name) and (remarks or is_needed):
                    return "$note"
                return value.get("blank", ...)
            if isinstance(value, dict):
                worded = {key: word(entry, (*path, key)) for key, entry in value.items()}
                left = {key: entry for key, entry in worded.items() if entry is not ...}
                # An empty record would take the place of the proposal.
                return ... if path and value and not left else left
            if isinstance(value, list):
                return [word(entry, (*path, index)) for index, entry in enumerate(value)]
            echoed = shape.uses[path].echoes if path in shape.uses else None
            if echoed is not None and not isinstance(shape.echo(path), list):
                return _Shown(echoed)
            return escaped(value) if isinstance(value, str) else value

        answer = word(choice["value"], ())
        return ... if lacking else answer

    def _sample(self, answer: Any, note: str = "") -> Any:
        return declared_answers.sample(_worded(answer, 0), self._usage, self._sketch, (), note)

    def _way(self, answer: Any) -> Any:
        return self._usage.way_of(self._sample(answer))

    def _proposal(self) -> Path:
        """A record that is all that the payload holds, besides its words."""
        rest = split_prompt(self._sketch)[2] if isinstance(self._sketch, dict) else {}
        keys = [key for key in rest if key not in ("type", "options")]
        is_record = len(keys) == 1 and (keys[0] in _PROPOSAL_KEYS or _as_dict(rest[keys[0]]))
        return (keys[0],) if is_record else ()


def _as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _common(places: list[Path]) -> Path:
    shared = takewhile(lambda steps: len(set(steps)) == 1, zip(*places, strict=False))
    return tuple(steps[0] for steps in shared)


def _places(answer: Any) -> Iterator[Path]:
    if isinstance(answer, _Shown):
        yield answer.place
    elif isinstance(answer, dict | list):
        for entry in answer.values() if isinstance(answer, dict) else answer:
            yield from _places(entry)


def _worded(answer: Any, depth: int) -> Any:
    """With `$data` for what is shown. The proposal lies that deep in the payload."""
    if isinstance(answer, _Shown):
        return ".".join(["$data", *map(str, answer.place[depth:])])
    if isinstance(answer, dict):
        return {key: _worded(entry, depth) for key, entry in answer.items()}
    return [_worded(entry, depth) for entry in answer] if isinstance(answer, list) else answer
