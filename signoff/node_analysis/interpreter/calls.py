"""One pass over a graph's code: into the functions that it calls, and past its question."""

import ast
import logging
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any

from langgraph.types import interrupt
from pydantic import BaseModel

from signoff.langgraph_support.graph_parts import function_of_task, is_own_code
from signoff.node_analysis.interpreter import frames, library, operations, source, values
from signoff.node_analysis.interpreter.expressions import Expressions
from signoff.node_analysis.interpreter.frames import CannotFollow, DeadEnd, Function, Scope
from signoff.node_analysis.interpreter.notes import Effect, Notes
from signoff.node_analysis.interpreter.statements import Statements
from signoff.node_analysis.interpreter.values import Fields, Items, Known, Unknown, Value

MAX_STEPS, MAX_DEPTH = 20_000, 6
_QUIET_MODULES = {"logging", "structlog", "loguru", "rich", "pprint", "datetime", "time", "uuid"}
_LOGGING = {"debug", "info", "warning", "error", "exception"}


class TooLong(Exception):
    """Unlike `CannotFollow`, this ends the whole pass."""


@dataclass(frozen=True)
class Call:
    caller: Expressions
    node: ast.expr
    scope: Scope
    args: list[Value]
    keywords: Fields = field(default_factory=Fields)
    is_result_used: bool = True


@dataclass
class Reader:
    asking: Collection[FunctionType]
    """The graph's functions that may call `interrupt()`."""
    site: frames.Site | None = None
    """The question that is answered. With none, the pass only finds the places that ask."""
    answer: Any = ...
    """Or `...`, which stands for any."""
    assumed: bool | None = None
    """See `Notes.assumed`. It holds once the question is answered."""
    notes: Notes = field(default_factory=Notes)
    payloads: dict[frames.Site, Value] = field(default_factory=dict)
    entered: set[FunctionType] = field(default_factory=set)
    is_repeating: bool = False
    """Whether a `while` loop has gone round again since the answer."""
    _steps: int = 0
    _acts: int = 0

    def count_step(self) -> None:
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise TooLong

    def run(self, function: Any, args: list[Value], *, is_answered: bool) -> frames.Frame:
        """Reads a node, a router or a tool. Its other parameters are unknown."""
        inner, args, keywords = unwrapped(function, args, Fields())
        if type(inner) is not FunctionType or not (definition := source.definition_of(inner)):
            raise CannotFollow
        frame = frames.Frame(inner)
        self._enter(frame, definition, Scope({}, is_answered), args, keywords, is_called=False)
        return frame

    def call(
        self, caller: Expressions, node: ast.Call, scope: Scope, *, is_result_used: bool
    ) -> Value:
        method = node.func if isinstance(node.func, ast.Attribute) else None
        callee = owner = caller.evaluate(method.value if method else node.func, scope)
        call = Call(caller, node, scope, *caller.arguments(node, scope), is_result_used)
        if method:
            if found := self._method(call, method, owner):
                return found
            callee = operations.attribute(self.notes, owner, method.attr)
            if isinstance(owner, Fields) and type(values.held(callee)) is FunctionType:
                call = replace(call, args=[owner, *call.args])
        function, origin = values.held(callee), (node.lineno, node.col_offset)
        if function is interrupt:
            return self._ask((*caller.frame.calls, node), call.args, call.keywords, scope)
        if _only_reports(function, method, owner):
            return Unknown(origin, sources=values.sources_of(owner, *call.args))
        if found := library.call_function(self.notes, function, call.args, call.keywords):
            return found
        with suppress(CannotFollow):
            return self._follow(call, callee)
        # Other code, which may be the very action that the question guards.
        given = Items((*call.args, call.keywords))
        if scope.is_answered:
            self._note_act(node, given)
            self.notes.pass_on(given, f"{ast.unparse(node.func)}()")
        if not method:  # The answer may have chosen the function.
            self.notes.lost |= owner.sources
        return Unknown(origin, sources=values.sources_of(owner, given))

    def attribute(
        self, caller: Expressions, whole: Value, node: ast.Attribute, scope: Scope
    ) -> Value:
        found = operations.attribute(self.notes, whole, node.attr)
        if type(values.held(found)) is not property:
            return found
        with suppress(CannotFollow):
            return self._follow(Call(caller, node, scope, [whole]), Known(values.held(found).fget))
        return values.made_from(whole)

    def _method(self, call: Call, node: ast.Attribute, owner: Value) -> Value | None:
        """The result, if it is a method of plain data or of a model."""
        name, args, kind = node.attr, call.args, values.held(owner)
        is_model = issubclass(type(kind), type) and issubclass(kind, BaseModel)
        if is_model and name in ("model_validate", "parse_obj") and args:
            return library.validate(self.notes, kind, args[0])
        if name in ("fromisoformat", "strptime") and args:
            self.notes.treat_as(args[0], "string")
            return values.made_from(*args)
        if name == "update" and len(args) < 2 and not isinstance(owner, Known):
            call.caller.change(node.value, args[0] if args else call.keywords.entries, call.scope)
            return Known(None)
        if name in ("append", "add", "extend") and len(args) == 1 and isinstance(owner, Items):
            more = args[0] if name == "extend" else Items((args[0],))
            longer = operations.combine(self.notes, ast.Add, owner, more)
            call.caller.assign(node.value, longer, call.scope)
            return Known(None)
        # Nobody calls a method of a text and drops the result: it only has the same name.
        is_of_data = call.is_result_used or owner.parts or name == "result"
        if not is_of_data:
            return None
        return library.call_method(self.notes, owner, name, args, call.keywords)

    def _ask(self, site: frames.Site, args: list[Value], keywords: Fields, scope: Scope) -> Value:
        """Each round of a `for` loop gets the same answer. A `while` loop wants a better one."""
        payload = args[0] if args else keywords.entries.get("value", Unknown())
        self.payloads[site] = values.either(self.payloads.get(site, payload), payload)
        if scope.is_answered and self.is_repeating:
            self.notes.effects.add(Effect("ask again", ""))
            raise DeadEnd
        if site != self.site:
            return Unknown()
        if not self.notes.is_answered:
            self.notes.assumed, self.notes.is_forked = self.assumed, False
        scope.is_answered = self.notes.is_answered = True
        _note_shown(self.notes.shown, payload, ())
        answer, schema = values.part([()], self.answer), keywords.entries.get("response_schema")
        if isinstance(schema, Known) and not isinstance(schema.value, dict | None):
            return library.validate(self.notes, schema.value, answer)
        return answer

    def _follow(self, call: Call, callee: Value) -> Value:
        """Reads the called function, where that can tell anything of the answer."""
        outer, scope, args, keywords = call.caller.frame, call.scope, call.args, call.keywords
        calls, inner = (*outer.calls, call.node), Scope({}, scope.is_answered)
        if len(calls) > MAX_DEPTH or call.node in outer.calls:
            raise CannotFollow
        if isinstance(callee, Function):
            frame, definition = frames.Frame(callee.frame.function, calls), callee.definition
            inner.names = dict(scope.names if callee.frame is outer else callee.names)
        else:
            function, args, keywords = unwrapped(values.held(callee), args, keywords)
            is_own = type(function) is FunctionType and is_own_code(function, outer.function)
            is_worth_it = is_own and (function in self.asking or self._may_tell(call))
            if not is_worth_it or not (found := source.definition_of(function)):
                raise CannotFollow
            definition = found
            frame = frames.Frame(function, calls, (*outer.callers, outer.function))
            if function in self.asking and function in frame.callers:  # It asks by calling itself.
                if scope.is_answered:
                    self.notes.effects.add(Effect("ask again", ""))
                raise DeadEnd
        acts_before = self._acts
        self._enter(frame, definition, inner, args, keywords, is_called=True)
        if scope.is_answered and self._acts > acts_before and isinstance(call.node, ast.Call):
            self._note_act(call.node, Items((*call.args, keywords)))  # These tell which act it is.
        if not (isinstance(callee, Function) or scope.is_answered or frame.function in self.asking):
            made = [value for _, value in frame.returned]
            if len(made) != 1 or not (isinstance(made[0], Fields) or _is_text(made[0])):
                raise CannotFollow  # Whatever else it gives is best taken for unknown.
        outer.raised += [(Scope(dict(scope.names), at.is_answered), e) for at, e in frame.raised]
        after, value = frames.joined_results(frame.returned)
        scope.is_answered = after.is_answered
        # A mapping that it was given, such as the state, may have been changed in place.
        parameters = definition.args.args[len(args) - len(call.args) :]
        for argument, parameter in zip(getattr(call.node, "args", ()), parameters, strict=False):
            was = scope.names.get(getattr(argument, "id", ""))
            if isinstance(was, Fields) and not _is_rebound(definition, parameter.arg):
                scope.names[argument.id] = after.names[parameter.arg]
        return value

    def _may_tell(self, call: Call) -> bool:
        """Deep in a large program, the steps that are left are kept for the routers."""
        is_given = values.sources_of(*call.args, call.keywords) or Fields in map(type, call.args)
        if not call.scope.is_answered:  # It may make the payload.
            return call.is_result_used and self._steps < MAX_STEPS // 8
        return bool(call.is_result_used or is_given) and self._steps < MAX_STEPS * 3 // 4

    def _enter(
        self,
        frame: frames.Frame,
        definition: source.Definition,
        scope: Scope,
        args: list[Value],
        keywords: Fields,
        *,
        is_called: bool,
    ) -> None:
        self.entered.add(frame.function)
        reading, declared = Statements(self, frame), definition.args
        positional = [*declared.posonlyargs, *declared.args]
        defaults = dict(zip(reversed(positional), reversed(declared.defaults), strict=False))
        defaults |= {
            p: d for p, d in zip(declared.kwonlyargs, declared.kw_defaults, strict=True) if d
        }
        given = dict(zip((each.arg for each in positional), args, strict=False)) | keywords.entries
        for each in (*positional, *declared.kwonlyargs):
            value = given.pop(each.arg, None)
            if value is None and is_called and not keywords.is_complete:
                value = operations.entry(self.notes, keywords, Known(each.arg), Unknown())
            if value is None and is_called and isinstance(defaults.get(each), ast.Constant):
                value = reading.evaluate(defaults[each], scope)
            scope.names[each.arg] = value or Unknown((each.arg,))
            library.declare(self.notes, scope.names[each.arg], reading.annotation(each.annotation))
        if declared.vararg:
            scope.names[declared.vararg.arg] = Items(tuple(args[len(positional) :]))
        if declared.kwarg:
            scope.names[declared.kwarg.arg] = replace(keywords, layers=(given,))
        body: Any = definition.body
        body = [ast.Return(body)] if isinstance(definition, ast.Lambda) else body
        if end := reading.block(body, scope):
            frame.returned.append((end, Known(None)))

    def _note_act(self, node: ast.Call, given: Items) -> None:
        self._acts += 1
        constants = tuple(each for entry in given.entries for each in values.constants_in(entry))
        self.notes.effects.add(Effect("call", ast.unparse(node.func), constants))


def unwrapped(
    function: Any, args: list[Value], keywords: Fields
) -> tuple[Any, list[Value], Fields]:
    """The plain function behind a method, a partial, a task or a library's decorator."""
    for _ in range(MAX_DEPTH):
        kind = type(function)
        if kind is MethodType:
            function, args = function.__func__, [Known(function.__self__), *args]
        elif kind is partial:
            fixed: dict[str, Value] = {k: Known(v) for k, v in function.keywords.items()}
            keywords = Fields((fixed,)).with_layer(keywords)
            function, args = function.func, [*map(Known, function.args), *args]
        elif task := function_of_task(function):
            function = task
        elif kind is FunctionType:
            inner = vars(function).get("__wrapped__")
            if type(inner) is not FunctionType or is_own_code(function, inner):
                break
            function = inner
        elif kind is not type and (method := _own_call_method(kind)):
            function, args = method, [Known(function), *args]
    return function, args, keywords


def _own_call_method(kind: type) -> Callable[..., Any] | None:
    methods = (vars(base)["__call__"] for base in kind.__mro__ if "__call__" in vars(base))
    found = next(methods, None)
    return found if type(found) is FunctionType else None


def _note_shown(shown: dict[values.Path, values.Path], value: Value, place: values.Path) -> None:
    if isinstance(value, Unknown) and value.origin:
        shown.setdefault(value.origin, place)
    elif isinstance(value, Fields):
        for layer in value.layers:
            if isinstance(layer, dict):
                for key, entry in layer.items():
                    _note_shown(shown, entry, (*place, key))
            else:
                _note_shown(shown, layer, place)


def _is_text(value: Value) -> bool:
    return isinstance(value, Unknown) and bool(value.template)


def _is_rebound(definition: source.Definition, name: str) -> bool:
    names = (node for node in ast.walk(definition) if isinstance(node, ast.Name))
    return any(node.id == name and isinstance(node.ctx, ast.Store) for node in names)


def _only_reports(function: Any, method: ast.Attribute | None, owner: Value) -> bool:
    """Whether it prints, logs or reads the clock."""
    inner = function.__func__ if type(function) is MethodType else function
    is_plain = type(inner) in (FunctionType, BuiltinFunctionType, type)
    if inner is print or (is_plain and str(inner.__module__).partition(".")[0] in _QUIET_MODULES):
        return True
    if method is None:
        return False
    is_logger = issubclass(type(values.held(owner)), logging.Logger)
    is_clock = method.attr in ("now", "utcnow", "isoformat", "today")
    is_named_log = method.attr in _LOGGING and "log" in ast.unparse(method).lower()
    return is_logger or is_clock or is_named_log
