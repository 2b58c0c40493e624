"""The patterns of a `match` statement."""

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from signoff.node_analysis.interpreter import library, operations
from signoff.node_analysis.interpreter.notes import Notes
from signoff.node_analysis.interpreter.values import (
    CannotFollow,
    Fields,
    Known,
    Raised,
    Value,
    made_from,
)


@dataclass
class Matcher:
    notes: Notes
    evaluate: Callable[[ast.expr], Value]
    names: dict[str, Value]

    def fits(self, pattern: ast.pattern, subject: Value) -> bool | None:
        """None if that depends on what is not known. Captures are added to `names`."""
        match pattern:
            case ast.MatchValue():
                return self._compare(ast.Eq, subject, self.evaluate(pattern.value))
            case ast.MatchSingleton():
                return self._compare(ast.Is, subject, Known(pattern.value))
            case ast.MatchAs():
                if pattern.name:
                    self.names[pattern.name] = subject
                return self.fits(pattern.pattern, subject) if pattern.pattern else True
            case ast.MatchOr():
                found = [self.fits(each, subject) for each in pattern.patterns]
                return True if True in found else None if None in found else False
            case ast.MatchMapping():
                if pattern.rest:
                    self.names[pattern.rest] = made_from(subject)
                keys = map(self.evaluate, pattern.keys)
                return self._has(Known(dict), subject, zip(keys, pattern.patterns, strict=True))
            case ast.MatchClass():
                names = map(Known, pattern.kwd_attrs)
                members = zip(names, pattern.kwd_patterns, strict=True)
                is_one = self._has(self.evaluate(pattern.cls), subject, members)
                if isinstance(subject, Fields) and pattern.patterns:
                    raise CannotFollow
                rest = (self.fits(each, subject) for each in pattern.patterns)
                return is_one is not False and _all([is_one, *rest])
            case ast.MatchSequence() if not any(map(_is_star, pattern.patterns)):
                return self._is_sequence(pattern.patterns, subject)
        raise CannotFollow

    def _compare(self, kind: type, subject: Value, other: Value) -> bool | None:
        return operations.test(self.notes, operations.compare(self.notes, kind, subject, other))

    def _has(
        self, kind: Value, subject: Value, members: Iterable[tuple[Value, ast.pattern]]
    ) -> bool | None:
        found = [operations.test(self.notes, library.is_instance(self.notes, subject, kind))]
        for key, pattern in members if found != [False] else ():
            try:
                found.append(self.fits(pattern, operations.entry(self.notes, subject, key)))
            except Raised:
                return False
        return _all(found)

    def _is_sequence(self, patterns: list[ast.pattern], subject: Value) -> bool | None:
        entries = operations.entries_of(subject)
        if entries is None or isinstance(getattr(subject, "value", None), dict):
            return self._has(Known(list), subject, ((Known(n), p) for n, p in enumerate(patterns)))
        return len(entries) == len(patterns) and _all(map(self.fits, patterns, entries))


def _is_star(pattern: ast.pattern) -> bool:
    return isinstance(pattern, ast.MatchStar)


def _all(results: Iterable[bool | None]) -> bool | None:
    found = [*results]
    return False if False in found else None if None in found else True
