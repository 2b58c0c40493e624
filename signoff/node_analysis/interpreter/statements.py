"""Follows a function's statements. Where a condition is not known, it takes both ways."""

import ast
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from signoff.node_analysis.interpreter import frames, library, operations, values
from signoff.node_analysis.interpreter.expressions import Expressions
from signoff.node_analysis.interpreter.frames import CannotFollow, DeadEnd, Raised, Scope
from signoff.node_analysis.interpreter.notes import Notes
from signoff.node_analysis.interpreter.values import Fields, Known, Unknown, Value

MAX_ROUNDS = 10


class Statements(Expressions):
    def block(self, statements: list[ast.stmt], scope: Scope | None) -> Scope | None:
        """The scope after them, or None if no path gets there."""
        for statement in statements:
            if scope is None:
                break
            try:
                after = self._statement(statement, scope)
            except Raised as error:
                self.frame.raised.append((scope, error))
                return None
            except DeadEnd:
                return None
            scope = after
        return scope

    def _statement(self, node: ast.stmt, scope: Scope) -> Scope | None:
        match node:
            case ast.Expr(value=ast.Call() as call) | ast.Expr(ast.Await(ast.Call() as call)):
                self.reader.call(self, call, scope, is_result_used=False)
            case ast.Expr():
                self.evaluate(node.value, scope)
            case ast.Assign():
                value = self.evaluate(node.value, scope)
                for target in node.targets:
                    self.assign(target, value, scope)
            case ast.AnnAssign() if node.value:
                value = self.evaluate(node.value, scope)
                library.declare(self.notes, value, self.annotation(node.annotation))
                self.assign(node.target, value, scope)
            case ast.AugAssign():
                old, new = self.evaluate(node.target, scope), self.evaluate(node.value, scope)
                value = operations.combine(self.notes, type(node.op), old, new)
                self.assign(node.target, value, scope)
            case ast.Return():
                value = self.evaluate(node.value, scope) if node.value else Known(None)
                self.frame.returned.append((scope, value))
                return None
            case ast.Raise():
                raise Raised(self._raised_class(node, scope), is_meant=True)
            case ast.Assert():
                if self.test(node.test, scope) is False:
                    raise Raised(AssertionError, is_meant=True)
            case ast.If():
                truth = self.test(node.test, scope)
                ways = [node.body] * (truth is not False) + [node.orelse] * (truth is not True)
                return frames.joined([self.block(way, scope.copy()) for way in ways])
            case ast.Match():
                return self._match(node, scope)
            case ast.While() | ast.For() | ast.AsyncFor():
                return self._loop(node, scope)
            case ast.Break() | ast.Continue():
                is_break = isinstance(node, ast.Break)
                (self.frame.broken if is_break else self.frame.continued).append(scope)
                return None
            case ast.Try():
                return self._try(node, scope)
            case ast.With() | ast.AsyncWith():
                return self._with(node, scope)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                inner = frames.Function(node, self.frame, scope.names)
                scope.names[node.name] = Unknown() if node.decorator_list else inner
            case ast.Import() | ast.ImportFrom():
                scope.names |= _imported(node)
            case ast.ClassDef():
                scope.names[node.name] = Unknown()
            case ast.Global() | ast.Nonlocal():
                self.frame.shared.update(node.names)
            case ast.Pass() | ast.Delete() | ast.AnnAssign():
                pass
            case _:
                raise CannotFollow
        return scope

    def _raised_class(self, node: ast.Raise, scope: Scope) -> type[BaseException]:
        error = self.evaluate(node.exc, scope) if node.exc else Unknown()
        kind: Any = error.kind if isinstance(error, Fields) else getattr(error, "value", None)
        return kind if isinstance(kind, type) and issubclass(kind, BaseException) else Exception

    def _match(self, node: ast.Match, scope: Scope) -> Scope | None:
        subject, ends = self.evaluate(node.subject, scope), []
        for case in node.cases:
            inner = scope.copy()
            matcher = _Matcher(self.notes, partial(self.evaluate, scope=inner), inner.names)
            found = [matcher.fits(case.pattern, subject)]
            if case.guard and found != [False]:
                found.append(self.test(case.guard, inner))
            if False not in found:
                ends.append(self.block(case.body, inner))
                if None not in found:
                    return frames.joined(ends)
        return frames.joined([*ends, scope])

    def _loop(self, node: ast.While | ast.For | ast.AsyncFor, scope: Scope) -> Scope | None:
        frame, outer = self.frame, (self.frame.broken, self.frame.continued)
        frame.broken, frame.continued = [], []
        try:
            ended = (
                self._while(node, scope) if isinstance(node, ast.While) else self._for(node, scope)
            )
            broken = frame.broken
        finally:
            frame.broken, frame.continued = outer
        return frames.joined([self.block(node.orelse, ended), *broken])

    def _round(self, body: list[ast.stmt], scope: Scope) -> Scope | None:
        after = frames.joined([self.block(body, scope), *self.frame.continued])
        self.frame.continued = []
        return after

    def _while(self, node: ast.While, start: Scope) -> Scope | None:
        """Two rounds show what it does with an answer, and whether it then asks again."""
        scope: Scope | None = start
        ended = []
        for _ in range(2):
            if scope is None:
                break
            was_repeating = self.reader.is_repeating
            self.reader.is_repeating |= scope.is_answered
            try:
                truth = self.test(node.test, scope)
                ended += [scope.copy()] if truth is not True else []
                scope = self._round(node.body, scope) if truth is not False else None
            except DeadEnd:
                scope = None
            finally:
                self.reader.is_repeating = was_repeating
        return frames.joined([*ended, scope])

    def _for(self, node: ast.For | ast.AsyncFor, start: Scope) -> Scope | None:
        whole = self.evaluate(node.iter, start)
        entries = operations.entries_of(whole, or_known=True)
        if not start.is_answered and len(entries or ()) > MAX_ROUNDS:
            entries = None
        scope: Scope | None = start.copy()
        for each in [self.any_entry_of(whole)] if entries is None else entries:
            if scope is not None:
                self.assign(node.target, each, scope)
                scope = self._round(node.body, scope)
        return scope if entries is not None else frames.joined([start, scope])

    def _try(self, node: ast.Try, scope: Scope) -> Scope | None:
        outer, before = self.frame.raised, scope.copy()
        raised: list[tuple[Scope, Raised]] = []
        self.frame.raised = raised
        try:
            after = self.block(node.body, scope)
        finally:
            self.frame.raised = outer
        ends = [self.block(node.orelse, after)]
        for at, error in raised:
            catching = (each for each in node.handlers if self._catches(each, error, at))
            if handler := next(catching, None):
                ends.append(self._handle(handler, at))
            else:
                outer.append((at, error))
        if self.reader.answer is ...:  # Some answer may lead to any of them.
            ends += [self._handle(each, (after or before).copy()) for each in node.handlers]
        return self.block(node.finalbody, frames.joined(ends))

    def _handle(self, handler: ast.ExceptHandler, scope: Scope) -> Scope | None:
        scope.names |= {handler.name: Unknown()} if handler.name else {}
        return self.block(handler.body, scope)

    def _catches(self, handler: ast.ExceptHandler, error: Raised, scope: Scope) -> bool:
        named = self.evaluate(handler.type, scope) if handler.type else Known(BaseException)
        kinds = map(values.held, operations.entries_of(named) or [named])
        return any(isinstance(kind, type) and issubclass(error.kind, kind) for kind in kinds)

    def _with(self, node: ast.With | ast.AsyncWith, scope: Scope) -> Scope | None:
        for item in node.items:
            if ast.unparse(item.context_expr).removeprefix("contextlib.").startswith("suppress("):
                kinds = ast.Tuple(getattr(item.context_expr, "args", []))
                handler = ast.ExceptHandler(kinds, None, [])
                return self._try(ast.Try(node.body, [handler], [], []), scope)
            self.evaluate(item.context_expr, scope)
            if item.optional_vars:
                self.assign(item.optional_vars, Unknown(), scope)
        return self.block(node.body, scope)


def _imported(node: ast.Import | ast.ImportFrom) -> dict[str, Value]:
    """Only from modules that are loaded already."""
    found: dict[str, Any] = {}
    for alias in node.names:
        if isinstance(node, ast.Import):
            name = alias.name if alias.asname else alias.name.partition(".")[0]
            found[alias.asname or name] = sys.modules.get(name, ...)
        else:
            module = None if node.level else sys.modules.get(node.module or "")
            found[alias.asname or alias.name] = getattr(module, "__dict__", {}).get(alias.name, ...)
    return {name: Unknown() if each is ... else values.known(each) for name, each in found.items()}


@dataclass
class _Matcher:
    """For the patterns of a `match` statement."""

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
                    self.names[pattern.rest] = values.made_from(subject)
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
            case ast.MatchSequence() if ast.MatchStar not in map(type, pattern.patterns):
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


def _all(results: Iterable[bool | None]) -> bool | None:
    found = [*results]
    return False if False in found else None if None in found else True
