"""What a graph is made of, found by following references and without running any of its code.

Wrappers, agents and tools each keep their parts in a place of their own, often a closure. So
this follows every reference, and needs to know none of those places.
"""

import dis
import gc
import inspect
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, get_type_hints

from langchain_core.runnables import Runnable, run_in_executor
from langchain_core.tools import BaseTool
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.pregel import Pregel
from langgraph.store.base import BaseStore

from signoff.langgraph_support.langgraph_private import Node, TaskFunction, types_named_by
from signoff.langgraph_support.versions import has_timeout

Graph = Pregel[Any, Any, Any, Any]

# A node may refer to any amount of data. The nearest objects are looked at first.
_MOST_OBJECTS, _MOST_ENTRIES = 50_000, 1_000
_LEAVES = frozenset({str, bytes, int, float, bool, type(None)})
_HOLDERS = (dict, list, tuple, set, frozenset, deque, partial, MethodType, SimpleNamespace)
_FRAMEWORKS = {"langchain", "langchain_core", "langgraph", "pydantic", "pydantic_core"}
_HOOKS = (("wrap_model_call", "awrap_model_call"), ("wrap_tool_call", "awrap_tool_call"))
_METHODS = (("invoke", "ainvoke"), ("_run", "_arun"), ("_generate", "_agenerate"), *_HOOKS)
_FUNCTIONS = (("func", "afunc"), ("func", "coroutine"), ("_transform", "_atransform"))


def graphs_in(parts: list[Any]) -> list[Graph]:
    return [part for part in parts if issubclass(type(part), Pregel)]


def function_of(part: Any) -> Any:
    """What a node, a router or a tool calls, if it is made of one function."""
    held = getattr(part, "__dict__", {}) if issubclass(type(part), Runnable) else {}
    if issubclass(type(part), BaseTool) and not _is_library(type(part).__module__):
        return MethodType(inspect.getattr_static(part, "_run"), part)
    return held.get("func") or held.get("afunc") or held.get("coroutine")


def function_of_task(part: Any) -> Any:
    return part.func if type(part) is TaskFunction else None


def is_own_code(function: FunctionType, beside: FunctionType) -> bool:
    """Whether it is part of the same project as the other, and not of a library."""
    module, other = (str(each.__globals__.get("__name__")) for each in (function, beside))
    return not module.startswith("signoff.") and _may_follow(module, other)


def with_subgraphs(graph: Graph) -> list[Graph]:
    """Those that LangGraph itself finds. `graphs_in` also has any that a node merely refers to."""
    return [graph, *(g for _, g in graph.get_subgraphs(recurse=True) if isinstance(g, Pregel))]


def declared_types(parts: list[Any]) -> set[tuple[str, ...]]:
    """The types that the schemas of states, tasks' results and agents' responses name."""
    schemas: list[Any] = []
    for graph in graphs_in(parts):
        schemas += [graph.context_schema]
        for channel in graph.channels.values():
            schemas += [getattr(channel, name, None) for name in ("ValueType", "UpdateType")]
        if builder := getattr(graph, "builder", None):
            schemas += [*builder.schemas, *(node.input_schema for node in builder.nodes.values())]
    for part in parts:
        if type(part).__module__ == "langchain.agents.structured_output":
            schemas.append(getattr(part, "schema", None))
        elif type(part) is FunctionType and "response_format" in _words(part.__code__):
            schemas += _classes_named_by(part)
        elif type(part) is TaskFunction:
            with suppress(Exception):  # An annotation may name what cannot be found.
                schemas.append(get_type_hints(part.func).get("return"))
    return types_named_by(schemas)


def needs_event_loop(graph: Graph) -> bool:
    """Whether any part of the graph is async only.

    The others run without a loop, where LangGraph lets a failing node's siblings finish and keeps
    their work. On a loop it abandons them in mid-run.
    """
    if not any(map(_is_async_only, parts_of(graph))):
        return False
    # What a sync function refers to, it may hand to LangGraph, or run on a loop of its own.
    awaited = parts_of(graph, into_sync_code=False)
    return any(map(_is_async_only, awaited)) or not any(map(_is_sync_only, awaited))


def only_raises(kind: type, method: str) -> bool:
    """Whether the method is a placeholder for what the class does not support."""
    function = inspect.unwrap(inspect.getattr_static(kind, method, None))
    return type(function) is FunctionType and _never_returns(function.__code__)


def parts_of(graph: Graph, *, into_sync_code: bool = True) -> list[Any]:
    """The graph, and then every object that it can reach."""
    parts, seen = [graph], {id(graph)}
    for part in parts:
        if len(parts) > _MOST_OBJECTS:
            break
        if not into_sync_code and _is_sync_code(part):
            continue
        for each in _referents(part):
            if type(each) not in _LEAVES and id(each) not in seen:
                seen.add(id(each))
                parts.append(each)
    return parts


# These go by `type`, since `isinstance` and `getattr` would wake an object that loads lazily.


def _referents(part: Any) -> list[Any]:
    kind = type(part)
    if kind is FunctionType:
        return [*_named_by(part), *(part.__defaults__ or ()), *vars(part).values()]
    if issubclass(kind, _HOLDERS):
        return gc.get_referents(part)[:_MOST_ENTRIES]
    if issubclass(kind, type | ModuleType | BaseCheckpointSaver | BaseStore) or _is_opaque(kind):
        return []
    methods = [
        member
        for base in kind.__mro__
        if not _is_library(base.__module__)
        for member in vars(base).values()
        if type(member) is FunctionType or issubclass(type(member), Runnable | list | tuple)
    ]
    return [*gc.get_referents(part)[:_MOST_ENTRIES], *methods]


def _named_by(function: FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # An empty cell.
            yield cell.cell_contents
    if _is_library(function.__globals__.get("__name__")):
        return
    words = _words(function.__code__)
    scopes = [function.__globals__]
    for scope in scopes:
        for value in (scope[word] for word in words if word in scope):
            yield value
            is_new = type(value) is ModuleType and all(vars(value) is not s for s in scopes)
            if is_new and _may_follow(value.__name__, function.__globals__.get("__name__")):
                scopes.append(vars(value))


def _classes_named_by(function: FunctionType) -> Iterator[Any]:
    """A bare class as the response's format, which an older agent may pair with a prompt."""
    if not _is_library(function.__globals__.get("__name__")):
        yield from (each for each in _named_by(function) if issubclass(type(each), type))
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        if name == "response_format":
            with suppress(ValueError):
                value = cell.cell_contents
                yield value[-1] if type(value) is tuple else value


@lru_cache(4096)
def _words(code: CodeType) -> tuple[str, ...]:
    """The names and keywords that it uses, also in the functions that it defines."""
    words = [*code.co_names, *code.co_freevars]
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            words += _words(constant)
        elif isinstance(constant, tuple) and "response_format" in constant:
            words.append("response_format")
    return tuple(dict.fromkeys(words))


@lru_cache(4096)
def _never_returns(code: CodeType) -> bool:
    names = {instruction.opname for instruction in dis.get_instructions(code)}
    return not names & {"RETURN_VALUE", "RETURN_CONST"}


def _is_library(module: object) -> bool:
    package = str(module).partition(".")[0]
    return package in _FRAMEWORKS or package in sys.stdlib_module_names


def _may_follow(module: str, start: object) -> bool:
    """Another package's module has that package's state, such as all of a test runner's tests."""
    is_own = module.partition(".")[0] == str(start).partition(".")[0]
    return not _is_library(module) and (is_own or not _is_installed(module))


def _is_installed(module: str) -> bool:
    file = getattr(sys.modules.get(module), "__dict__", {}).get("__file__")
    return isinstance(file, str) and ("site-packages" in file or "dist-packages" in file)


def _is_opaque(kind: type) -> bool:
    """A logger, a desk or another package's client leads to the whole program, and other graphs."""
    package, _, rest = str(kind.__module__).partition(".")
    if package == "signoff":
        return not rest.startswith("kit")
    if package in sys.stdlib_module_names:
        return package != "functools"
    is_a_part = package in _FRAMEWORKS or issubclass(kind, Runnable) or _is_middleware(kind)
    return not is_a_part and _is_installed(str(kind.__module__))


def _is_async_only(part: Any) -> bool:
    kind = type(part)
    if issubclass(kind, Node | TaskFunction):  # LangGraph times out only what it awaits.
        is_async_task = kind is TaskFunction and inspect.iscoroutinefunction(part.func)
        return is_async_task or has_timeout(part)
    if not (issubclass(kind, Runnable) or _is_middleware(kind)):
        return False
    held = vars(part)
    return any(held.get(on_loop) and not held.get(plain) for plain, on_loop in _FUNCTIONS) or any(
        only_raises(kind, plain) and not only_raises(kind, on_loop) for plain, on_loop in _METHODS
    )


def _is_sync_only(part: Any) -> bool:
    kind = type(part)
    return _is_middleware(kind) and any(
        only_raises(kind, on_loop) and not only_raises(kind, plain) for plain, on_loop in _HOOKS
    )


def _is_middleware(kind: type) -> bool:
    return any(base.__name__ == "AgentMiddleware" for base in kind.__mro__)


def _is_sync_code(part: Any) -> bool:
    """A node or a tool that runs the same plain function with a loop as without."""
    if not issubclass(type(part), Runnable) or not vars(part).get("func"):
        return False
    twin = vars(part).get("afunc") or vars(part).get("coroutine")
    return twin is None or (type(twin) is partial and twin.func is run_in_executor)
