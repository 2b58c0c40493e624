"""Finds, before a thread is stored, the faults of an input on which its first step would fail."""

import ast
import dataclasses
import inspect
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from functools import lru_cache
from types import FunctionType
from typing import Any

from langgraph.channels import LastValue
from langgraph.constants import START
from pydantic import BaseModel, ValidationError

from signoff.catalog.entry import Entry, fields_of
from signoff.domain.type_hints import is_model, is_required
from signoff.domain.words import one_line
from signoff.langgraph_support.graph_parts import function_of
from signoff.langgraph_support.langgraph_private import ROOT

REQUIRED = "This is required."
_ALWAYS_RUN = (ast.Assign, ast.AnnAssign, ast.Expr, ast.Return)
_PERHAPS_RUN = (ast.IfExp, ast.BoolOp, ast.Lambda, ast.comprehension)


def faults_of(entry: Entry, input: Mapping[str, Any]) -> dict[str, str]:
    """By a field's path, such as `lines.0.price`. A fault of the whole input has the key ""."""
    if not entry.has_code:
        return _on_server(entry.schemas[0] or {}, input)
    builder = entry.builder
    if builder is None or ROOT in builder.channels:
        return {}
    given = {name: input[name] for name in builder.schemas[builder.input_schema] if name in input}
    first = [
        builder.nodes[b] for a, b in sorted(builder.edges) if a == START and b in builder.nodes
    ]
    routers = builder.branches.get(START, {}).values()
    kinds = [node.input_schema for node in first]
    kinds += [router.input_schema or builder.state_schema for router in routers]
    if builder.input_schema is not builder.state_schema:
        kinds.append(builder.input_schema)
    plain = {name for name, channel in builder.channels.items() if type(channel) is LastValue}
    # A reducer has a value to begin with, and may turn what it is given into another type.
    begun = {n: deepcopy(each.get()) for n, each in builder.channels.items() if each.is_available()}
    faults: dict[str, str] = {}
    for kind in dict.fromkeys(kinds):
        known = builder.schemas.get(kind, given)
        faults |= of_type(kind, {n: value for n, value in (begun | given).items() if n in known})
    # A TypedDict lists what later steps fill in too, so only the code tells what it needs.
    steps = [*(node.runnable for node in first), *(router.path for router in routers)]
    for function in map(function_of, steps):
        if type(function) is FunctionType:
            needed = _keys_read(function) & builder.schemas[builder.input_schema].keys()
            faults |= dict.fromkeys(sorted(needed - given.keys()), REQUIRED)
    return {path: fault for path, fault in faults.items() if path.partition(".")[0] in {"", *plain}}


def of_type(kind: Any, given: Mapping[str, Any]) -> dict[str, str]:
    """As LangGraph makes a state or a context of it: `kind(**given)`."""
    if not is_model(kind):
        return {}
    members = () if issubclass(kind, BaseModel) else dataclasses.fields(kind)
    if missing := [f.name for f in members if f.init and is_required(f) and f.name not in given]:
        return dict.fromkeys(missing, REQUIRED)
    try:
        kind(**given)
    except ValidationError as error:
        fields = getattr(kind, "model_fields", {}).items()
        names = {each.alias: name for name, each in fields}  # A state has no aliases.
        return {names.get(path, path): said for path, said in sentences(error, given).items()}
    except ValueError as error:  # From a dataclass's __post_init__.
        return {"": _sentence(str(error))}
    except Exception:  # A validator may rely on what a reducer makes of a value.
        return {}
    return {}


def sentences(error: ValidationError, given: Any) -> dict[str, str]:
    found: dict[str, str] = {}
    for fault in error.errors(include_url=False):
        is_missing = fault["type"] == "missing"
        said = REQUIRED if is_missing else _sentence(fault["msg"])
        found.setdefault(".".join(_path(fault["loc"], given, is_missing)), said)
    return found


def _path(steps: tuple[int | str, ...], value: Any, is_missing: bool) -> Iterator[str]:
    """Without the names that Pydantic puts in for a union's members."""
    for number, step in enumerate(steps, 1):
        with suppress(LookupError, TypeError):
            value = value[step]
            yield str(step)
            continue
        if number == 1 or (is_missing and number == len(steps)):
            yield str(step)


def _sentence(message: str) -> str:
    for lead in ("Value error, ", "Assertion failed, "):
        message = message.removeprefix(lead)
    subject, should, rest = message.partition(" should ")
    if subject in ("Input", "String", "List", "Decimal input", "URL"):
        rest = rest.replace("greater than or equal to", "at least").partition(", unable to")[0]
        message = f"This{should}{rest.replace('less than or equal to', 'at most')}"
    message = one_line(message[:1].upper() + message[1:], 300)
    return message if message.endswith((".", "?", "!")) else f"{message}."


def _on_server(schema: Mapping[str, Any], input: Mapping[str, Any]) -> dict[str, str]:
    """Only a default shows that it is no TypedDict. A list or a mapping may have a reducer."""
    members = fields_of(dict(schema))
    if not any("default" in member for member in members.values()):
        return {}
    plain = (n for n, member in members.items() if member.get("type") not in ("array", "object"))
    return {n: REQUIRED for n in plain if n in schema.get("required", ()) and n not in input}


@lru_cache(256)
def _keys_read(function: FunctionType) -> frozenset[str]:
    """Each `state["key"]` that it reaches before anything can branch or change the state."""
    try:
        definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    except (OSError, SyntaxError):
        return frozenset()
    if not isinstance(definition, ast.FunctionDef | ast.AsyncFunctionDef):
        return frozenset()
    is_other = definition.name != function.__code__.co_name
    if is_other or definition.decorator_list or not definition.args.args:
        return frozenset()
    state, keys = definition.args.args[0].arg, set[str]()
    for statement in definition.body:
        part = statement.test if isinstance(statement, ast.If) else statement
        if part is statement and not isinstance(statement, _ALWAYS_RUN):
            break
        read = dict(filter(None, (_read(node, state) for node in ast.walk(part))))
        uses = [node for node in ast.walk(part) if isinstance(node, ast.Name) and node.id == state]
        gets = {n.value for n in ast.walk(part) if isinstance(n, ast.Attribute) and n.attr == "get"}
        is_unsure = any(isinstance(node, _PERHAPS_RUN) for node in ast.walk(part))
        if set(uses) - read.keys() - gets:
            break
        keys |= set() if is_unsure else set(read.values())
        if isinstance(statement, ast.If | ast.Return):
            break
    return frozenset(keys)


def _read(node: ast.AST, state: str) -> tuple[ast.expr, str] | None:
    match node:
        case ast.Subscript(ast.Name(name), ast.Constant(str(key)), ast.Load()) if name == state:
            return node.value, key
    return None
