"""The syntax tree of a loaded function, and what its names stand for."""

import ast
import builtins
import linecache
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


def definition_of(function: FunctionType) -> Definition | None:
    """None if its source is gone, or has been edited since it was loaded."""
    code = function.__code__
    source = "".join(linecache.getlines(code.co_filename, function.__globals__))
    if found := _definitions(source).get(code):
        return found
    linecache.checkcache(code.co_filename)  # The module may have been loaded anew.
    return _definitions("".join(linecache.getlines(code.co_filename))).get(code)


def look_up(function: FunctionType, name: str) -> Any:
    """What a name that is not local means in the function, or `...`."""
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    if name in cells:
        with suppress(ValueError):  # An empty cell.
            return cells[name].cell_contents
        return ...
    return function.__globals__.get(name, vars(builtins).get(name, ...))


def names_in(code: CodeType) -> set[str]:
    return {name for each in _with_inner(code) for name in (*each.co_names, *each.co_freevars)}


@lru_cache(256)
def _definitions(source: str) -> dict[CodeType, Definition]:
    """By the code that each compiles to, which equals the loaded code if the source is its own."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
            module = compile(tree, "", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError):
        return {}
    by_line: dict[tuple[str, int], list[Definition]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Lambda):
            by_line.setdefault(("<lambda>", node.lineno), []).append(node)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            first = min(each.lineno for each in (node, *node.decorator_list))
            by_line.setdefault((node.name, first), []).append(node)
    return {
        code: node
        for code in _with_inner(module)
        for node in by_line.get((code.co_name, code.co_firstlineno), ())
        if not isinstance(node, ast.Lambda) or _is_body_of(code, node)
    }


def _is_body_of(code: CodeType, node: ast.Lambda) -> bool:
    """Several lambdas may share a line."""
    body = node.body
    spans = {((line, start), (last, end)) for line, last, start, end in code.co_positions()}
    own = {(each.lineno, each.col_offset) for each in ast.walk(body) if isinstance(each, ast.expr)}
    starts = {start for start, end in spans if start != end and None not in start}
    return bool(starts) and starts <= own


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)
