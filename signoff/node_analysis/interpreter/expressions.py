"""Works out what is known of an expression's value."""

import ast
import operator
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Protocol

from signoff.node_analysis.interpreter import frames, operations, source, values
from signoff.node_analysis.interpreter.frames import CannotFollow, DeadEnd, Frame, Raised, Scope
from signoff.node_analysis.interpreter.notes import Effect, Notes
from signoff.node_analysis.interpreter.values import Fields, Items, Known, Unknown, Value

Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp


class Pass(Protocol):
    """What lasts from one function to the next. It is a `calls.Reader`, which imports this file."""

    notes: Notes
    answer: Any
    is_repeating: bool

    def count_step(self) -> None: ...

    def call(
        self, caller: "Expressions", node: ast.Call, scope: Scope, *, is_result_used: bool
    ) -> Value: ...

    def attribute(
        self, caller: "Expressions", whole: Value, node: ast.Attribute, scope: Scope
    ) -> Value: ...


class Expressions:
    def __init__(self, reader: Pass, frame: Frame) -> None:
        self.reader, self.frame, self.notes = reader, frame, reader.notes

    def test(self, node: ast.expr, scope: Scope) -> bool | None:
        return operations.test(self.notes, self.evaluate(node, scope))

    def evaluate(self, node: ast.expr, scope: Scope) -> Value:
        self.reader.count_step()
        notes = self.notes

        def read(inner: ast.expr) -> Value:
            return self.evaluate(inner, scope)

        match node:
            case ast.Constant():
                return Unknown() if node.value is ... else Known(node.value)
            case ast.Name():
                return scope.names.get(node.id) or self._outer(node.id)
            case ast.Call():
                return self.reader.call(self, node, scope, is_result_used=True)
            case ast.Attribute():
                return self.reader.attribute(self, read(node.value), node, scope)
            case ast.Subscript(slice=ast.Slice() as span):
                whole = read(node.value)
                ends = [read(end) if end else Known(None) for end in (span.lower, span.upper)]
                cut = operations.computed(lambda data, *ends: data[slice(*ends)], whole, *ends)
                is_start = span.lower is None and span.step is None  # `answer[:1] == "y"`
                return replace(cut, parts=whole.parts) if is_start else cut
            case ast.Subscript():
                whole, key = read(node.value), read(node.slice)
                may_change = isinstance(whole, Known) and type(whole.value) in (dict, list)
                if may_change and not values.sources_of(whole, key):
                    return Unknown()
                return operations.entry(notes, whole, key)
            case ast.Compare():
                sides = [read(each) for each in (node.left, *node.comparators)]
                kinds = map(type, node.ops)
                found = [*map(operations.compare, [notes] * len(sides), kinds, sides, sides[1:])]
                return found[0] if len(found) == 1 else _conjunction(found)
            case ast.BoolOp():
                return self._and_or(node.values, scope, stops_at=isinstance(node.op, ast.Or))
            case ast.IfExp():
                truth = self.test(node.test, scope)
                ways = [node.body] * (truth is not False) + [node.orelse] * (truth is not True)
                return self._any_of(scope, *(partial(self.evaluate, way) for way in ways))
            case ast.UnaryOp(op=ast.Not()):
                return operations.negated(notes, read(node.operand))
            case ast.UnaryOp(op=ast.USub()):
                return operations.computed(operator.neg, read(node.operand))
            case ast.UnaryOp():
                return values.made_from(read(node.operand))
            case ast.BinOp():
                return operations.combine(notes, type(node.op), read(node.left), read(node.right))
            case ast.JoinedStr():
                return operations.formatted(notes, [*map(read, node.values)])
            case ast.FormattedValue():
                value = read(node.value)
                is_as_it_is = node.conversion == -1 and not node.format_spec
                return value if is_as_it_is or value.sources else Unknown()
            case ast.Dict():
                return self._mapping(node, scope)
            case ast.List() | ast.Tuple() | ast.Set():
                return self.sequence(node.elts, scope)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehension(node, scope)
            case ast.NamedExpr():
                self.assign(node.target, value := read(node.value), scope)
                return value
            case ast.Await():
                return read(node.value)
            case ast.Lambda():
                return frames.Function(node, self.frame, scope.names)
            case ast.Slice():
                ends = [read(end) for end in (node.lower, node.upper, node.step) if end]
                return values.made_from(*ends)
        raise CannotFollow

    def arguments(self, node: ast.Call, scope: Scope) -> tuple[list[Value], Fields]:
        listed, keywords = self.sequence(node.args, scope), Fields()
        for keyword in node.keywords:
            value = self.evaluate(keyword.value, scope)
            if keyword.arg:
                keywords = keywords.with_layer({keyword.arg: value})
            else:
                keywords = operations.merged(self.notes, keywords, value)
        return [*listed.entries] if listed.is_complete else [values.made_from(listed)], keywords

    def _outer(self, name: str) -> Value:
        found = source.look_up(self.frame.function, name)
        return Unknown() if found is ... else values.known(found)

    def annotation(self, node: ast.expr | None) -> Any:
        """The type that it names, as far as names and `Literal[...]` go."""
        match node:
            case ast.Name():
                return source.look_up(self.frame.function, node.id)
            case ast.BinOp(op=ast.BitOr()) if ast.unparse(node.right) == "None":
                return self.annotation(node.left)
            case ast.Subscript() if ast.unparse(node.value).endswith("Literal"):
                with suppress(ValueError):
                    return Literal[ast.literal_eval(node.slice)]
            case ast.Subscript():
                is_optional = ast.unparse(node.value).endswith("Optional")
                return self.annotation(node.slice if is_optional else node.value)
        return None

    def _any_of(self, scope: Scope, *ways: Callable[[Scope], Value]) -> Value:
        if len(ways) == 1:
            return ways[0](scope)
        results = []
        for way in ways:
            inner = scope.copy()
            try:
                results.append((inner, way(inner)))
            except Raised as error:
                self.frame.raised.append((inner, error))
            except DeadEnd:
                pass
        after, value = frames.joined_results(results)
        scope.names.update(after.names)
        scope.is_answered = after.is_answered
        return value

    def _and_or(self, nodes: list[ast.expr], scope: Scope, *, stops_at: bool) -> Value:
        first = self.evaluate(nodes[0], scope)
        if len(nodes) == 1 or (truth := operations.test(self.notes, first)) is stops_at:
            return first

        def rest(inner: Scope) -> Value:
            found = self._and_or(nodes[1:], inner, stops_at=stops_at)
            if stops_at and isinstance(found, Unknown) and found.origin:  # `edited or draft`
                for use in self.notes.of(first):
                    use.replaces.append(found.origin)
            return found

        if truth is not None:
            return rest(scope)
        stopped = Unknown(truth=stops_at, parts=first.parts, sources=values.sources_of(first))
        return self._any_of(scope, lambda _: stopped, rest)

    def _mapping(self, node: ast.Dict, scope: Scope) -> Value:
        made = Fields()
        for key, entry in zip(node.keys, node.values, strict=True):
            name = operations.plain(self.evaluate(key, scope)) if key else ...
            value = self.evaluate(entry, scope)
            if key is None:
                made = operations.merged(self.notes, made, value)
            else:
                is_named = name is not ... and not isinstance(name, dict | list)
                made = made.with_layer({name: value} if is_named else values.made_from(value))
        if "role" in made.entries:
            self.notes.treat_as(made.entries.get("content", Unknown()), "string")
        return made

    def sequence(self, nodes: list[ast.expr], scope: Scope) -> Items:
        made = Items()
        for node in nodes:
            value = self.evaluate(node.value if isinstance(node, ast.Starred) else node, scope)
            more = operations.entries_of(value) if isinstance(node, ast.Starred) else [value]
            if more is None:
                made = Items((), False, sources=values.sources_of(made, value))
            else:
                made = replace(made, entries=(*made.entries, *more))
        if len(made.entries) == 2 and made.entries[0] in (Known("user"), Known("human")):
            self.notes.treat_as(made.entries[1], "string")
        return made

    def any_entry_of(self, whole: Value) -> Value:
        if any("object" not in use.types for use in self.notes.of(whole)):
            self.notes.treat_as(whole, "array")
        origin = (*whole.origin, "*") if isinstance(whole, Unknown) and whole.origin else None
        return Unknown(origin, sources=values.sources_of(whole))

    def _comprehension(self, node: Comprehension, scope: Scope) -> Value:
        inner, (loop, *others) = scope.copy(), node.generators
        whole = self.evaluate(loop.iter, inner)
        entries = None if others else operations.entries_of(whole, or_known=True)
        results, is_sure = [], entries is not None
        for each in [self.any_entry_of(whole)] if entries is None else entries:
            self.assign(loop.target, each, inner)
            for other in others:
                self.assign(other.target, values.made_from(self.evaluate(other.iter, inner)), inner)
            truths = [self.test(test, inner) for one in node.generators for test in one.ifs]
            is_sure = is_sure and None not in truths
            if False not in truths:
                made = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
                results.append([self.evaluate(piece, inner) for piece in made])
        scope.is_answered = inner.is_answered
        if not results and scope.is_answered and (is_sure or entries is None):
            is_sure = True  # Whatever it goes through, nothing passes its condition.
        is_one_round = entries is None and len(results) == 1  # It stands for all.
        if is_one_round and values.sources_of(results[0][-1]) and not whole.sources:
            *key, value = results[0]
            if key:
                return Fields((operations.under_any_key(key[0], value),))
            return Items((value,), False)
        if not is_sure:
            return values.made_from(whole, *(piece for result in results for piece in result))
        if not isinstance(node, ast.DictComp):
            return Items(tuple(result[0] for result in results))
        keys = [operations.plain(key) for key, _ in results]
        if not all(isinstance(key, str) for key in keys):
            return values.made_from(*(value for _, value in results))
        return Fields(({key: value for key, (_, value) in zip(keys, results, strict=True)},))

    def assign(self, target: ast.expr, value: Value, scope: Scope) -> None:
        match target:
            case ast.Name():
                for use in self.notes.of(value):
                    use.names.append(target.id)
                if isinstance(value, Unknown) and not (value.origin or value.sources):
                    value = replace(value, origin=(target.lineno, target.id))
                if target.id in self.frame.shared and scope.is_answered:
                    self.notes.effects.add(Effect("call", target.id, values.constants_in(value)))
                    self.notes.pass_on(value, target.id)
                scope.names[target.id] = value
            case ast.Tuple() | ast.List():
                for each, entry in zip(target.elts, self._unpacked(value, target), strict=True):
                    self.assign(each, entry, scope)
            case ast.Attribute():
                self.change(target.value, {target.attr: value}, scope)
            case ast.Subscript():
                name = operations.plain(key := self.evaluate(target.slice, scope))
                is_named = isinstance(name, str | int)
                layer = {name: value} if is_named else operations.under_any_key(key, value)
                self.change(target.value, layer, scope)
            case ast.Starred():
                self.assign(target.value, values.made_from(value), scope)

    def _unpacked(self, value: Value, target: ast.Tuple | ast.List) -> list[Value]:
        count, entries = len(target.elts), operations.entries_of(value)
        if any(isinstance(each, ast.Starred) for each in target.elts):
            return [values.made_from(value)] * count
        if value.parts and isinstance(value, Known) and len(entries or ()) != count:
            raise Raised(ValueError)
        if value.parts:
            return [operations.entry(self.notes, value, Known(n)) for n in range(count)]
        if entries is not None and len(entries) == count:
            return entries
        # In `for key, value in shown.items()`, the key stands for the entry.
        first = value if isinstance(value, Unknown) else Unknown()
        return [first, *[values.made_from(value)] * (count - 1)]

    def change(self, target: ast.expr, layer: dict[Any, Value] | Value, scope: Scope) -> None:
        """Sets fields of a mapping or an object in place."""
        whole, new, name = self.evaluate(target, scope), Fields((layer,)), ast.unparse(target)
        if scope.is_answered and not isinstance(whole, Fields) and not whole.parts:
            # What is not of the state is shared with the program, so that changing it is an act.
            is_state = isinstance(whole, Unknown) and (whole.origin or ())[:1] == ("state",)
            constants = values.constants_in(new)
            self.notes.effects.add(Effect("write" if is_state else "call", name, constants))
            self.notes.pass_on(new, name)
        if isinstance(whole, Known) and not whole.parts:
            return None
        below = whole if isinstance(whole, Fields) else Fields((whole,))
        if not isinstance(layer, dict):
            return self.assign(target, operations.merged(self.notes, below, layer), scope)
        for key, value in layer.items() if not values.sources_of(below) else ():
            old = operations.entry(self.notes, below, Known(key), Unknown())
            for use in self.notes.of(value):
                use.replaces += [old.origin] if isinstance(old, Unknown) and old.origin else []
        return self.assign(target, below.with_layer(layer), scope)


def _conjunction(results: list[Value]) -> Value:
    truths = [*map(values.truth_of, results)]
    if False in truths or None not in truths:
        return values.known(False not in truths, values.sources_of(*results))
    return values.made_from(*results)
