"""A rule's `when`, in CEL. It is checked when it is read, and its work is bounded."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from signoff.domain.words import hint, nearest, one_line

VARIABLES = ("graph", "node", "tool", "data", "before", "owner", "submitter", "supported")
MAX_LENGTH = 1000
MAX_BRACKETS, MAX_LOOPS = 20, 2
"""Inside one another."""
MAX_WORK = 20_000_000
"""About the characters that a condition may go through for one item."""
_MATCH_WORK = 10_000
_OTHER_TYPE = "a value is blank, or of another type than it expects"

_LOOPS = ("all", "exists", "exists_one", "filter")
_FUNCTIONS = (
    *("has", "size", "contains", "startsWith", "endsWith", "matches"),
    *("int", "double", "string", "timestamp", "duration"),
    *("getFullYear", "getMonth", "getDate", "getDayOfWeek", "getHours", "getMinutes"),
)
_WORDS = ("true", "false", "null", "in")
_TEXT = r"""[rR]?(?:'''.*?'''|\"\"\".*?\"\"\")|[rR](?:'[^']*'|"[^"]*")"""
_TEXT += r"""|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_NUMBER = r"0[xX][\da-fA-F]+[uU]?|(?:\d+\.\d+|\.\d+|\d+)(?:[eE][+-]?\d+)?[uU]?"
_TOKEN = re.compile(
    rf"//[^\n]*|(?P<text>[bB]?(?:{_TEXT}))|(?P<number>{_NUMBER})|(?P<name>[A-Za-z_]\w*)"
    r"|(?P<sign>[=!<>]=|&&|\|\||\S)",
    re.S | re.A,
)
_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")
_SEPARATORS = ("&&", "||", "?", ":", ",")
_RELATIONS = ("==", "!=", "in", "<", "<=", ">", ">=")
# CEL finds that a list is not "x", which must not approve anything. These take the place of its
# operators. For values of different types they give null, which `?` takes for an error.
_STRICT = {
    "==": ("(is_equal(", ") ? true : false)"),
    "!=": ("(is_equal(", ") ? false : true)"),
    "in": ("(is_among(", ") ? true : false)"),
}

Path = tuple[str | int, ...]
Facts = Mapping[str, Any]


class Fault(ValueError):
    """Why a condition cannot be read or evaluated, as part of a sentence."""


class _Token(NamedTuple):
    kind: str
    text: str
    start: int


class _Mention(NamedTuple):
    """A variable, with the fields that follow it."""

    path: Path
    loops: int
    """How many are around it."""


@dataclass(frozen=True)
class Condition:
    source: str

    def check(self) -> None:
        """Raises `Fault`, with the place."""
        assert self._program and self._mentions is not None

    def holds(self, facts: Facts, context: Any = None) -> bool:
        """Raises `Fault` if that cannot be told. `context` is `prepared(facts)`."""
        if self._has_loops_or_patterns and self._work(facts) > MAX_WORK:
            raise Fault("it would take too long for so much data")
        try:
            result = self._program.execute(context or prepared(facts))
        except IndexError:
            raise Fault("a list is shorter than it expects") from None
        except KeyError as error:
            raise Fault(f"there is no {one_line(str(error), 60)}") from None
        except TypeError:
            raise Fault(_OTHER_TYPE) from None
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # A panic in the library is no `Exception`.
            said = str(error)  # Names are checked, so an undefined function is one of another type.
            is_of_type = said.startswith("Undefined variable or function")
            raise Fault(_OTHER_TYPE if is_of_type else one_line(said, 100).rstrip(".")) from None
        if not isinstance(result, bool):
            raise Fault("it gives neither true nor false")
        return result

    def may_hold(self, **known: str) -> bool:
        """False only if it is, whatever the other variables are."""
        with suppress(Exception):
            return self._program.execute(prepared(known)) is not False
        return True

    @cached_property
    def reads(self) -> list[Path]:
        """Such as `("data", "amount")`. It stops at a list that it goes through."""
        return [*dict.fromkeys(m.path for m in self._mentions if m.path[0] in VARIABLES)]

    def values(self, facts: Facts) -> dict[str, Any]:
        """What it reads, by path. A missing field is left out."""
        found = ((path, _at(facts, path)) for path in self.reads)
        return {".".join(map(str, path)): value for path, value in found if value is not ...}

    @cached_property
    def _tokens(self) -> list[_Token]:
        found = _TOKEN.finditer(self.source)
        return [_Token(each.lastgroup, each[0], each.start()) for each in found if each.lastgroup]

    @cached_property
    def _program(self) -> Any:
        if len(self.source) > MAX_LENGTH:
            raise Fault(f"it is longer than the limit of {MAX_LENGTH:,} characters")
        depth = 0
        for token in self._tokens:
            depth += (token.text in _OPENERS) - (token.text in _CLOSERS)
            if depth > MAX_BRACKETS:
                raise Fault(f"it has more than {MAX_BRACKETS} brackets inside one another")
        import cel  # It is slow to import, and a desk without rules has no use for it.

        try:
            cel.compile(self.source)
        except ValueError as error:
            at = re.search(r"<input>:(\d+):(\d+)", str(error))
            place = f" at {_place(int(at[1]), int(at[2]))}" if at else ""
            raise Fault(f"it cannot be parsed{place}") from None
        return cel.compile(self._with_type_checks())

    @cached_property
    def _mentions(self) -> list[_Mention]:
        """Raises for a name that is not known."""
        found, opened = [], list[str | None]()  # For each open bracket, the variable of its loop.
        for index, (kind, text, _) in enumerate(self._tokens):
            before, after = self._text(index - 1), self._text(index + 1)
            if text in _OPENERS:
                opened.append(after if text == "(" and before in _LOOPS else None)
                if sum(map(bool, opened)) > MAX_LOOPS:
                    raise Fault(f"it has more than {MAX_LOOPS} loops inside one another")
            elif text in _CLOSERS:
                del opened[-1:]
            elif kind != "name" or text in _WORDS:
                continue
            elif after == "(":
                self._expect(index, "function", (*_FUNCTIONS, *_LOOPS))
            elif before != "." or not self._ends_a_value(index - 2):
                self._expect(index, "variable", (*VARIABLES, *filter(None, opened)))
                found.append(self._mention(index, sum(map(bool, opened))))
        return found

    def _ends_a_value(self, index: int) -> bool:
        """A dot after anything else begins a variable's name."""
        is_word = index >= 0 and self._tokens[index].kind != "sign" and self._text(index) != "in"
        return is_word or self._text(index) in _CLOSERS

    def _text(self, index: int) -> str:
        return self._tokens[index].text if 0 <= index < len(self._tokens) else ""

    def _expect(self, index: int, what: str, known: tuple[str, ...]) -> None:
        _, name, start = self._tokens[index]
        if name not in known:
            lines = self.source[:start].split("\n")
            place = _place(len(lines), len(lines[-1]) + 1)
            meant = hint(nearest(name, known)).removesuffix(".")
            raise Fault(f"there is no {what} {name!r}, at {place}{meant}")

    def _mention(self, first: int, loops: int) -> _Mention:
        path: list[str | int] = [self._text(first)]
        end = first + 1
        while True:
            sign, step, after = map(self._text, range(end, end + 3))
            if sign == "." and after != "(":
                path.append(step)
                end += 2
            elif sign == "[" and after == "]" and re.fullmatch(r"""\d+|(["'])[^\\"']*\1""", step):
                path.append(int(step) if step.isdecimal() else step[1:-1])
                end += 3
            else:
                return _Mention(tuple(path), loops)

    def _with_type_checks(self) -> str:
        """The source, with `a == b` as `is_equal(a, b)`. Anything may be compared with `null`."""
        words: list[str] = []
        # For each open bracket: where its present comparison began, and what closes that.
        starts, closers = [0], [""]
        for index, (_, text, _) in enumerate(self._tokens):
            if text in (*_CLOSERS, *_SEPARATORS, *_RELATIONS):
                words.append(closers[-1])
                closers[-1] = ""
            if text in _STRICT and "null" not in (self._text(index - 1), self._text(index + 1)):
                opener, closers[-1] = _STRICT[text]
                words.insert(starts[-1], opener)
                words.append(",")
                continue
            words.append(text)
            if text in _OPENERS:
                starts.append(len(words))
                closers.append("")
            elif text in _CLOSERS:
                del starts[-1], closers[-1]
            elif text in _SEPARATORS:
                starts[-1] = len(words)
        return " ".join([*words, *closers])

    @cached_property
    def _has_loops_or_patterns(self) -> bool:
        return any(token.text in (*_LOOPS, "matches") for token in self._tokens)

    def _work(self, facts: Facts) -> int:
        """At most. Each loop may go through the longest list that is read, or that can be built."""
        read = [value for path in self.reads if (value := _at(facts, path)) is not ...]
        joins = 1 + sum(token.text == "+" for token in self._tokens)
        longest = joins * max([self.source.count(",") + 1, *map(_longest, read)])
        sizes = {path: len(json.dumps(_at(facts, path), default=str)) for path in self.reads}
        deepest = max((each.loops for each in self._mentions), default=0)
        work = (len(self.source) + _MATCH_WORK * self.source.count("matches")) * longest**deepest
        for path, loops in self._mentions:
            is_entry = path not in sizes  # One round of its loop reads each entry once.
            work += (sum(sizes.values()) if is_entry else sizes[path]) * longest ** (
                loops - is_entry
            )
        return int(work)


def prepared(facts: Facts) -> Any:
    """The facts as the library takes them, for several conditions."""
    import cel

    return cel.Context(dict(facts), {"is_equal": _is_equal, "is_among": _is_among})


def _is_equal(one: Any, other: Any) -> bool | None:
    is_alike = type(one) is type(other) or _type(one) is _type(other)  # The first is quicker.
    return one == other if is_alike else None


def _is_among(value: Any, entries: Any) -> bool | None:
    if not isinstance(entries, list | dict):
        return None
    alike = [entry for entry in entries if _type(entry) is _type(value)]
    return value in alike if alike or not entries else None


def _type(value: Any) -> type:
    return float if type(value) is int else type(value)


def _place(line: int, column: int) -> str:
    return f"line {line}, column {column}" if line > 1 else f"column {column}"


def _at(value: Any, path: Path) -> Any:
    for step in path:
        is_in_list = isinstance(value, list) and isinstance(step, int) and step < len(value)
        if not (is_in_list or (isinstance(value, Mapping) and step in value)):
            return ...
        value = value[step]
    return value


def _longest(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return max([len(value), *map(_longest, value.values() if isinstance(value, dict) else value)])
