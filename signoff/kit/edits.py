"""Turning an edit in words into changed fields, for any form."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from signoff.kit.form import Form
from signoff.kit.hooks import Data, Reading
from signoff.kit.labels import without_full_stop
from signoff.kit.language import is_wholly, patterns, starts_with
from signoff.kit.replies import any_of, split_lead_in
from signoff.kit.values import parse

OwnRules = Callable[[str, str | None], Reading]
"""A workflow's reading of some words, given the field that they are about, if that is known."""

_MOST_CLAUSES = 200
_LONGEST_ANSWER = 80
_QUOTATION = re.compile(r'["“«][^"“”«»]{0,5000}+["”»]')
_STOP = re.compile(r"[;\n；。]\s*+|[.!]\s++")


@dataclass(frozen=True)
class _Clause:
    text: str
    verb: str | None = None
    """One of "add", "take", "clear" and "set", or None if the clause is no command."""
    field: str = ""
    value: str = ""


@dataclass(frozen=True)
class Editor:
    """Reads edits to one proposal. `asked` has the fields that its card asks about."""

    form: Form
    data: Data
    asked: Collection[str] = ()
    own_rules: OwnRules | None = None

    def read(self, instructions: str) -> Reading:
        """The changes asked for. Each clause is either applied or listed as unread."""
        pieces = list(islice(_pieces(instructions), _MOST_CLAUSES + 1))
        if len(pieces) > _MOST_CLAUSES:
            # No list of changes is this long, but one field's text may be.
            clause = self._clause(instructions)
            clauses = [clause] if self._is_long_text(clause) else []
            if not clauses:
                return Reading(unread=[instructions])
        else:
            clauses = self._clauses(pieces)
        changes = Reading()
        for clause in clauses:
            found = self._apply(clause, self.data | changes.values)
            changes.values.update(found.values)
            changes.unread.extend(found.unread if found.values else [clause.text])
            if found.producer != "rules":
                changes = replace(changes, producer=found.producer)
        return changes if changes.values else self._as_answer(instructions) or changes

    def _clauses(self, pieces: list[tuple[str, str]]) -> list[_Clause]:
        clauses: list[_Clause] = []
        for joint, piece in pieces:
            clause = self._clause(split_lead_in(piece)[1])
            if clauses and self._continues(clauses[-1], joint, piece, clause):
                last, more = clauses.pop(), joint + piece
                clauses.append(replace(last, text=last.text + more, value=last.value + more))
            elif clause.text and not (len(pieces) > 1 and self._is_aside(clause)):
                clauses.append(clause)
        return clauses

    def _is_aside(self, clause: _Clause) -> bool:
        """Whether it only names what the change replaces, as in "8 weeks, not 6"."""
        words = clause.text.lower().split()
        return starts_with("aside", clause.text) and any(
            str(value).lower() in words for value in self.data.values()
        )

    def _continues(self, last: _Clause, joint: str, piece: str, clause: _Clause) -> bool:
        """Whether a piece is more of the last value, as in "set the title to Salt and Pepper"."""
        if last.verb != "set" or clause.verb or starts_with("verb", clause.text or piece):
            return False
        if self._is_long_text(last):
            return True
        if self.form.shapes[last.field].get("type", "string") not in ("string", "array"):
            return False
        is_chatter = not clause.text and not joint[:1].isalpha()
        is_quantity = self.own_rules is not None and any(map(str.isdigit, piece))
        return not (is_chatter or is_quantity or starts_with("aside", piece))

    def _is_long_text(self, clause: _Clause) -> bool:
        return clause.verb == "set" and self.form.shapes[clause.field].get("format") == "multiline"

    def _clause(self, text: str) -> _Clause:
        text = text.strip()
        bare = without_full_stop(text.rstrip("?!"))
        for verb in ("add", "take", "clear", "set"):
            for pattern in patterns(verb):
                match = pattern.fullmatch(text if verb == "set" else bare)
                if match and (name := self._field(match["field"])):
                    return _Clause(text, verb, name, match.groupdict().get("value", ""))
        named = re.compile(rf"({any_of(self.form.names)})\s++(.+)", re.DOTALL)
        for pattern in patterns("set_directly"):
            opening = pattern.match(text)
            match = named.fullmatch(text, opening.end()) if opening else None
            if match and (name := self._field(match[1])):
                # With no verb, "course sounds dull" is a remark and "rating 4" a change.
                is_text = self.form.shapes[name].get("type", "string") == "string"
                if starts_with("verb", text) or not is_text or not match[2][0].islower():
                    return _Clause(text, "set", name, match[2])
        return _Clause(text)

    def _field(self, words: str) -> str | None:
        """The field that has this name, or else the only one that has this value."""
        words = " ".join(words.lower().split())
        holders = [
            name
            for name in self.form.editable
            if self.data.get(name) is not None and str(self.data[name]).lower() == words
        ]
        return self.form.names.get(words) or (holders[0] if len(holders) == 1 else None)

    def _apply(self, clause: _Clause, data: Data) -> Reading:
        if clause.verb is None:
            return self.own_rules(clause.text, None) if self.own_rules else Reading()
        name, shape, words = clause.field, self.form.shapes[clause.field], clause.value
        if not self._is_long_text(clause):
            words = _without_afterthought(without_full_stop(words.rstrip("?")), data.get(name))
        if clause.verb == "clear" or (is_wholly("blank", words) and "enum" not in shape):
            return Reading({name: None})
        if clause.verb != "set":
            return _change_list(clause.verb, name, data.get(name) or [], parse(words, shape))
        is_remark = starts_with("aside", words) or is_wholly("complaint", words)
        if is_remark and not self._is_long_text(clause) and not _is_closed(shape):
            return Reading()
        if self.own_rules and (found := self.own_rules(words, name)).values:
            return found
        value = parse(words, shape)
        return Reading() if value is None else Reading({name: value})

    def _as_answer(self, words: str) -> Reading | None:
        """A few bare words answer the card's question, if it has just one."""
        if len(self.asked) != 1 or len(words) > _LONGEST_ANSWER or self._clause(words).verb:
            return None
        [name] = self.asked
        if name not in self.form.editable or starts_with("verb", words):
            return None
        found = self._apply(_Clause(words, "set", name, words), self.data)
        return found if found.values else None


def _pieces(text: str) -> Iterator[tuple[str, str]]:
    """Each stretch between joints, with the joint before it. A quotation is never cut."""
    masked = _QUOTATION.sub(lambda quotation: "_" * len(quotation[0]), text)
    joints = sorted(
        (match.start(), -match.end())
        for pattern in (_STOP, *patterns("joint"))
        for match in pattern.finditer(masked)
    )
    joint, position = "", 0
    for start, negated_end in joints:
        if start >= position:
            yield joint, text[position:start]
            joint, position = text[start:-negated_end], -negated_end
    yield joint, text[position:]


def _without_afterthought(words: str, current: Any) -> str:
    for pattern in patterns("afterthought"):
        if match := pattern.search(words):
            old = match.groupdict().get("old")
            if old is None or old.lower() == str(current).lower():
                words = words[: match.start()]
    return words


def _is_closed(shape: Data) -> bool:
    return "enum" in shape or shape.get("type") == "boolean"


def _change_list(verb: str, name: str, entries: Any, named: Any) -> Reading:
    if not isinstance(entries, list) or not isinstance(named, list):
        return Reading()
    if verb == "add":
        present = {str(entry).lower() for entry in entries}
        return Reading({name: entries + [new for new in named if str(new).lower() not in present]})
    unwanted = {str(entry).lower() for entry in named}
    kept = [entry for entry in entries if str(entry).lower() not in unwanted]
    return Reading({name: kept}) if kept != entries else Reading()
