"""Turning an edit in words into changed fields, for any form."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from signoff.kit.edits.clauses import Clause, Grammar
from signoff.kit.edits.labels import without_full_stop
from signoff.kit.form import Form
from signoff.kit.hooks import Data, Reading
from signoff.kit.parsing.language import fold, is_wholly, patterns, starts_with
from signoff.kit.values import parse, plain

OwnRules = Callable[[str, str | None], Reading]
"""A workflow's reading of some words, given the field that they are about, if that is known."""

_LONGEST_ANSWER = 80
_MOST_WORDS_IN_A_NAME = 3


@dataclass(frozen=True)
class Editor:
    """Reads edits to one proposal. `asked` has the fields that its card asks about."""

    form: Form
    data: Data
    asked: Collection[str] = ()
    own_rules: OwnRules | None = None

    @cached_property
    def _grammar(self) -> Grammar:
        return Grammar(self.form, self.data, has_own_rules=self.own_rules is not None)

    def read(self, instructions: str) -> Reading:
        """The changes asked for. Each clause is either applied or listed as unread."""
        clauses = self._grammar.clauses(instructions)
        if clauses is None:
            return Reading(unread=[instructions])
        denials = [one for one in clauses if one.verb == "deny" and len(clauses) > 1]
        usual_list = self._usual_list(clauses)
        changes = Reading()
        for clause in clauses:
            if clause in denials:
                continue
            found = self._apply(clause, self.data | changes.values, usual_list)
            changes.values.update(found.values)
            changes.unread.extend(found.unread if found.values else [clause.text])
            if found.producer != "rules":
                changes = replace(changes, producer=found.producer)
        changes.unread.extend(one.text for one in denials if not self._is_met(one, changes.values))
        return changes if changes.values else self._as_answer(instructions) or changes

    def _usual_list(self, clauses: list[Clause]) -> str | None:
        """The list that "add Rust" means: the only one, or the only one that the edit is about."""
        lists = {name for name in self.form.editable if self._grammar.is_list(name)}
        if len(lists) > 1:
            taken = (one for one in clauses if one.verb in ("add", "take"))
            lists &= {one.field or self._list_holding(one.value) for one in taken}
        return lists.pop() if len(lists) == 1 else None

    def _list_holding(self, words: str) -> str | None:
        entries = parse(_without_afterthought(words, None), {"type": "array"})
        name = self._grammar.holder(entries[0]) if entries else None
        return name if name and self._grammar.is_list(name) else None

    def _is_met(self, denial: Clause, changes: Data) -> bool:
        """Whether it only names what the rest replaced, as in "8 weeks, not 6"."""
        said = {plain(denial.value), *plain(denial.value).split()}
        if self._grammar.holder(denial.value) in changes:
            return True
        if any(plain(self.data.get(name)) in said for name in changes):
            return True
        return bool(changes.keys() & self._own(denial.value, None, self.data).values.keys())

    def _apply(self, clause: Clause, data: Data, usual_list: str | None = None) -> Reading:
        if not clause.field:
            found = self._own(clause.value if clause.old else clause.text, None, data)
            if found.values or not (name := self._implied_field(clause, usual_list)):
                return found
            clause = replace(clause, verb=clause.verb or "set", field=name)
        name, shape, words = clause.field, self.form.shapes[clause.field], clause.value
        is_long_text = self._grammar.is_long_text(clause)
        if not is_long_text:
            words = _without_afterthought(without_full_stop(words.rstrip("?？")), data.get(name))
        if clause.verb in ("add", "take"):
            return _change_list(clause.verb, name, data.get(name) or [], parse(words, shape))
        if clause.verb == "clear" or (is_wholly("blank", words) and "enum" not in shape):
            return Reading({name: [] if self._grammar.is_list(name) else None})
        is_remark = starts_with("aside", words) or is_wholly("complaint", words)
        is_choice = "enum" in shape or shape.get("type") == "boolean"
        if is_remark and not is_long_text and not is_choice:
            return Reading()
        if clause.old and self._grammar.is_list(name):
            return _swap_entry(name, data.get(name) or [], clause.old, parse(words, shape))
        if (found := self._own(words, name, data)).values:
            return found
        value = parse(words, shape)
        return Reading() if value is None else Reading({name: value})

    def _implied_field(self, clause: Clause, usual_list: str | None) -> str | None:
        if clause.verb == "take":
            return self._list_holding(clause.value)
        entries = parse(clause.value, {"type": "array"}) or []
        if any(len(entry.split()) > _MOST_WORDS_IN_A_NAME for entry in entries):
            return None
        if clause.verb == "add":
            return usual_list
        is_value = clause.old and not starts_with("verb", clause.value)
        return self._grammar.holder(clause.old) if is_value else None

    def _own(self, words: str, name: str | None, data: Data) -> Reading:
        """The workflow's reading. It knows nothing of what earlier clauses did to a list."""
        found = self.own_rules(words, name) if self.own_rules else Reading()
        values = dict(found.values)
        for changed, entries in found.values.items():
            old, now = self.data.get(changed) or [], data.get(changed) or []
            if name is None and isinstance(entries, list) and now != old:
                kept = [entry for entry in now if entry in entries or entry not in old]
                values[changed] = kept + [new for new in entries if new not in old + now]
        return replace(found, values=values)

    def _as_answer(self, words: str) -> Reading | None:
        """A few bare words answer the card's question, if it has just one."""
        if len(self.asked) != 1 or len(words) > _LONGEST_ANSWER or self._grammar.clause(words).verb:
            return None
        [name] = self.asked
        if name not in self.form.editable or starts_with("verb", words):
            return None
        found = self._apply(Clause(words, "set", name, words), self.data)
        return found if found.values else None


def _without_afterthought(words: str, current: Any) -> str:
    for pattern in patterns("afterthought"):
        if match := pattern.search(fold(words)):
            old = match.groupdict().get("old")
            if old is None or plain(old) == plain(current):
                words = words[: match.start()]
    return words


def _change_list(verb: str, name: str, entries: Any, named: Any) -> Reading:
    if not isinstance(entries, list) or not isinstance(named, list):
        return Reading()
    present, said = {plain(entry) for entry in entries}, {plain(new): new for new in named}
    if verb == "add":
        return Reading({name: entries + [new for key, new in said.items() if key not in present]})
    kept = [entry for entry in entries if plain(entry) not in said]
    absent = [str(entry) for key, entry in said.items() if key not in present]
    return Reading({name: kept}, unread=absent) if kept != entries else Reading()


def _swap_entry(name: str, entries: list[Any], old: str, named: Any) -> Reading:
    if not isinstance(named, list):
        return Reading()
    old = plain(old)
    swapped = (new for entry in entries for new in (named if plain(entry) == old else [entry]))
    return Reading({name: list({plain(entry): entry for entry in swapped}.values())})
