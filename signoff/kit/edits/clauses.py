"""Cutting an edit in words into clauses, and finding the command that each one gives."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

from signoff.kit.edits.labels import spoken_names, stem, without_full_stop
from signoff.kit.form import Form
from signoff.kit.hooks import Data
from signoff.kit.parsing.language import WORD_EDGE, fold, is_wholly, patterns, starts_with
from signoff.kit.parsing.replies import split_lead_in
from signoff.kit.values import plain

Verb = Literal["add", "take", "clear", "set", "deny"]

_MOST_CLAUSES = 200
_LONGEST_NAME = 60
_LONGEST_LIST = 600
_QUOTATION = re.compile(r'["“«「][^"“”«»「」]{0,5000}+["”»」]')
_STOP = re.compile(r"[;\n；。]\s*+|[.!]\s++")
_LONG_SPACE = re.compile(r"\s{21,}+")


@dataclass(frozen=True)
class Clause:
    text: str
    verb: Verb | None = None
    """None if the clause is no command."""
    field: str = ""
    """Empty in "add Rust" and "not Udemy", which name no field."""
    value: str = ""
    old: str = ""
    """The value that this one replaces, if the edit says so."""


class Grammar:
    """Finds the commands in words about one proposal."""

    def __init__(self, form: Form, data: Data, *, has_own_rules: bool) -> None:
        self._form, self._data, self._has_own_rules = form, data, has_own_rules
        self._names = spoken_names(form.names)
        self._stems = {stem(name): field for name, field in self._names.items()}

    def clauses(self, text: str) -> list[Clause] | None:
        """The clauses of `text`, or None if there are too many for it to be a list of changes."""
        pieces = list(islice(_pieces(text), _MOST_CLAUSES + 1))
        if len(pieces) > _MOST_CLAUSES:
            clause = self.clause(text)
            return [clause] if self.is_long_text(clause) else None
        clauses: list[Clause] = []
        for joint, piece in pieces:
            clause = self.clause(split_lead_in(piece)[1])
            if clauses and clauses[-1].verb == "clear" and (name := self._also_cleared(piece)):
                clauses.append(Clause(piece, "clear", name))
            elif clauses and (joined := self._joined(clauses[-1], joint, piece, clause)):
                clauses[-1] = joined
            elif clause.text:
                clauses.append(clause)
        return _pair_denials(clauses)

    def clause(self, text: str) -> Clause:
        text = text.strip()
        bare = without_full_stop(text.rstrip("?!？！"))
        for said in _readings("deny", bare):
            if "field" not in said or self.named(said["field"]):
                return Clause(text, "deny", value=said["value"])
        verbs: tuple[Verb, ...] = ("add", "take", "clear", "set")
        for verb in verbs:
            for said in _readings(verb, text if verb == "set" else bare):
                if name := self.named(said["field"]):
                    return Clause(text, verb, name, said.get("value", ""))
                if name := self.holder(said["field"]):
                    if verb == "set":
                        return Clause(text, verb, name, said["value"], said["field"])
                    if verb == "clear" and not self.is_list(name):
                        return Clause(text, verb, name)
        return self._list_command(text, bare) or self._direct_command(text) or Clause(text)

    def named(self, words: str) -> str | None:
        words = plain(words)
        return self._names.get(words) or self._stems.get(stem(words))

    def holder(self, words: str) -> str | None:
        """The only field that has this value, or has it as an entry."""
        wanted, holders = plain(words), []
        for name in self._form.editable:
            value = self._data.get(name)
            entries = value if isinstance(value, list) else [value]
            if any(entry is not None and plain(entry) == wanted for entry in entries):
                holders.append(name)
        return holders[0] if len(holders) == 1 else None

    def is_list(self, name: str) -> bool:
        return self._form.shapes[name].get("type") == "array"

    def is_long_text(self, clause: Clause) -> bool:
        return clause.verb == "set" and self._form.shapes[clause.field].get("format") == "multiline"

    def _list_command(self, text: str, bare: str) -> Clause | None:
        """A change to a list that is named first, as in "add the tag urgent", or not at all."""
        verbs: tuple[Verb, ...] = ("add", "take")
        for verb in verbs:
            for said in _readings(f"{verb}_entry", bare):
                name, _, value = self._split_name(said["value"])
                if self.named(said["value"]) or is_wholly("vague", said["value"]):
                    continue
                if not name:
                    return Clause(text, verb, value=said["value"])
                if self.is_list(name):
                    return Clause(text, verb, name, value.lstrip(":： "))
        return None

    def _direct_command(self, text: str) -> Clause | None:
        """A field's name with its value right after it, as in "make the rating 4"."""
        for pattern in patterns("set_directly"):
            opening = pattern.match(fold(text))
            name, space, value = self._split_name(text[opening.end() :] if opening else "")
            if name:
                # With no verb, "course sounds dull" is a remark and "rating 4" a change.
                is_text = self._form.shapes[name].get("type", "string") in ("string", "array")
                is_prose = value[0].islower() or not (space or value[0].isascii())
                if starts_with("verb", text) or not (is_text and is_prose):
                    return Clause(text, "set", name, value)
        return None

    def _split_name(self, words: str) -> tuple[str | None, str, str]:
        """The field that `words` open with, the space after its name, and the rest."""
        edges = [edge.start() for edge in re.finditer(WORD_EDGE, words[: _LONGEST_NAME + 1])]
        for end in reversed(edges[:-1]):
            name, rest = words[:end].rstrip(), words[end:].lstrip()
            # "Rating-based" and "title's" name nothing.
            if rest and not words.startswith(("-", "'", "’"), len(name)) and self.named(name):
                return self.named(name), words[len(name) : -len(rest)], rest
        return None, "", words

    def _also_cleared(self, piece: str) -> str | None:
        """The second field of "clear the title and the amount"."""
        names = (self.named(said["field"]) for said in _readings("name", without_full_stop(piece)))
        return next(filter(None, names), None)

    def _joined(self, last: Clause, joint: str, piece: str, clause: Clause) -> Clause | None:
        """`last` with a piece that is more of its value, as in "set the title to Salt and Fat"."""
        is_denial = clause.verb == "deny"
        if (clause.verb and not is_denial) or starts_with("verb", clause.text or piece):
            return None
        more = joint + piece
        longer = replace(last, text=last.text + more, value=last.value + more)
        if self.is_long_text(last):
            return longer
        is_polite = is_wholly("courtesy", piece.rstrip(".!"))
        is_chatter = not clause.text and (is_polite or not joint.strip()[:1].isalpha())
        if is_chatter or is_denial or starts_with("aside", piece):
            return None
        if last.verb in ("add", "take") and not _STOP.fullmatch(joint):
            # In "add Rust and Go to the skills", the last piece names the field.
            whole = self.clause(longer.text) if len(longer.text) <= _LONGEST_LIST else longer
            if whole.verb == last.verb and whole.field and not last.field:
                return whole
            return longer if _is_entry(joint, piece) or self.holder(piece) else None
        if last.verb != "set" or _ends_a_value(last.value, joint, piece):
            return None
        is_text = self._form.shapes[last.field].get("type", "string") in ("string", "array")
        is_quantity = self._has_own_rules and any(map(str.isdigit, piece))
        return longer if is_text and not is_quantity else None


def _readings(name: str, text: str) -> Iterator[dict[str, str]]:
    """The groups of each pattern of that name that fits the whole text, as they were typed."""
    # Each bounded repeat would scan a long run of spaces again.
    folded = _LONG_SPACE.sub(lambda run: run[0][:20].ljust(len(run[0]), "_"), fold(text))
    for pattern in patterns(name):
        if match := pattern.fullmatch(folded):
            yield {group: text[slice(*match.span(group))].strip() for group in pattern.groupindex}


def _ends_a_value(value: str, joint: str, piece: str) -> bool:
    """A semicolon does, and a sentence's end, unlike the stops in "Dr. Lee" and "Prof. Lee"."""
    if not _STOP.fullmatch(joint):
        return False
    is_abbreviation = len(value.rpartition(" ")[2]) <= 3 or len(piece.split()) == 1
    return not (joint[0] in ".!" and is_abbreviation)


def _is_entry(joint: str, piece: str) -> bool:
    """Whether a piece is one word or a name, unlike "moved to Berlin"."""
    words = piece.split()
    if not words or words[0][0].isdigit() or not (joint[-1].isspace() or piece.isascii()):
        return False
    return len(words) == 1 or not any(word[0].islower() for word in words)


def _pair_denials(clauses: list[Clause]) -> list[Clause]:
    """In "not Udemy, Coursera" and "Coursera, not Udemy", tell Coursera what it replaces."""
    for at, denial in enumerate(clauses):
        if denial.verb != "deny":
            continue
        for beside in (at + 1, at - 1):
            if 0 <= beside < len(clauses) and not (clauses[beside].verb or clauses[beside].old):
                text = clauses[beside].text
                value = next((said["value"] for said in _readings("instead", text)), text)
                clauses[beside] = Clause(text, value=value, old=denial.value)
                break
    return clauses


def _pieces(text: str) -> Iterator[tuple[str, str]]:
    """Each stretch between joints, with the joint before it. A quotation is never cut."""
    masked = _QUOTATION.sub(lambda quotation: "_" * len(quotation[0]), fold(text))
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
