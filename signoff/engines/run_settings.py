"""What a thread resumes with. LangGraph keeps no context, and no default takes its place."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cache
from typing import Any

from pydantic import BaseModel, PydanticUserError, TypeAdapter

from signoff import formats
from signoff.config.signoff_toml import GraphConfig
from signoff.domain.items import Item
from signoff.domain.json_values import Display, bounded, to_json
from signoff.domain.secrets import Secrets
from signoff.domain.words import one_line
from signoff.engines.item_builder import item_id
from signoff.engines.thread_configs import RESERVED
from signoff.errors import InvalidInput, describe
from signoff.kit.hooks import Context as KitContext
from signoff.langgraph_support.graph_parts import Graph, graphs_in, parts_of
from signoff.storage.rows import ThreadConfig
from signoff.storage.unknown_graphs import TAKEN_BACK

ResumeWith = Callable[[str, dict[str, Any], Any], Any]

LOST = (
    "Another program ran this thread with a context that LangGraph does not keep: an admin can "
    "supply it on its page, or the operator with `context` or `resume_with` in signoff.toml."
)
VARIES = "(new each time)"

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    context: Any = None
    configurable: dict[str, Any] = field(default_factory=dict)
    shown: dict[str, Any] | None = None
    """What was supplied in place of the thread's own, for its cards."""
    digest: str | None = None
    """Changes with that, also with a secret in it."""
    lacking: str | None = None
    """Why the thread cannot be resumed, and the remedy."""
    may_pass: bool = False
    """Whether asking again later might mend that."""


def schema_of(graph: Graph) -> Any:
    """A context also reaches subgraphs and subagents. The kit's keep it in their state."""
    inner = (each.context_schema for each in graphs_in(parts_of(graph)))
    return graph.context_schema or next((s for s in inner if s and s is not KitContext), None)


def defaults(graph: Graph) -> dict[str, Any] | None:
    """What a card would show of a context that is left to them."""
    with suppress(TypeError, ValueError):
        return _shown(_members(schema())) if (schema := schema_of(graph)) else None
    return {}


def settings_for(
    thread: ThreadConfig,
    schema: Any,
    config: GraphConfig,
    resume_with: ResumeWith | None,
    metadata: Mapping[str, Any],
    values: Any,
    *,
    is_inner: bool = False,
) -> RunSettings:
    """For a thread that another program ran last. `schema` is that of its graph's context.

    `is_inner` says that only a subgraph declares it, which its caller may give a context.
    """
    context: Any = thread.context if thread.context_from == "admin" else None
    more: dict[str, Any] = {}
    if resume_with:
        try:
            given = _checked(resume_with(thread.id, thread.configurable | dict(metadata), values))
        except Exception as error:
            cause = one_line(Secrets().hide(describe(error)), 300).rstrip(".")
            said = f"Its settings are not known, because `resume_with` failed ({cause})"
            return RunSettings(lacking=f"{said}: the operator must mend that.", may_pass=True)
        more = dict(given.get("configurable") or {})
        context = given.get("context") if context is None else context
    context = config.context if context is None else context
    is_supplied = context is not None
    if not is_supplied and schema is KitContext and isinstance(values, dict) and "owner" in values:
        context = {name: values[name] for name in ("owner", "today") if name in values}
        context |= thread.context  # The day of a message that Signoff has sent since.
    if context is None and schema is not None:
        return RunSettings(lacking=LOST)
    if context is None and not more:
        return RunSettings(configurable=thread.configurable)
    if is_inner and context == {}:
        context, is_supplied = None, False
    try:
        context, once_more = as_declared(context, schema), as_declared(context, schema)
    except (TypeError, ValueError) as error:
        cause = one_line(describe(error), 300).rstrip(".")
        return RunSettings(lacking=f"Its context does not fit the graph ({cause}): supply another.")
    given, again = (
        _comparable(to_json((_members(each) if is_supplied else {}) | more))
        for each in (context, once_more)
    )
    # Such as a default that is a new id, which would make every decision stale.
    varying = {n: VARIES for n in given if n in config.volatile or given[n] != again[n]}
    return RunSettings(
        context=context,
        configurable=thread.configurable | more,
        shown=_shown((_members(context) if is_supplied else {}) | more) | varying or None,
        digest=item_id([given | varying]) if given else None,
    )


def submitted(thread: ThreadConfig, schema: Any) -> RunSettings:
    """The defaults are right here, since its first run had them too."""
    context: Any = thread.context or None
    with suppress(TypeError, ValueError):
        context = as_declared(thread.context, schema) if context else schema and schema()
    return RunSettings(context=context, configurable=thread.configurable)


def with_first_shown(thread: ThreadConfig, settings: RunSettings) -> ThreadConfig:
    is_first = settings.digest and not thread.first_shown
    return replace(thread, first_shown=settings.digest) if is_first else thread


def shown_on(item: Item, thread: ThreadConfig, settings: RunSettings) -> Item:
    """The item with the settings that it would run with, or held for lack of them."""
    if settings.lacking:
        item = formats.held(item, "context", settings.lacking)
    elif settings.shown:
        item = replace(item, context=settings.shown)
    # A card with other settings may still be open. The first ones leave the id as it is.
    if thread.first_shown not in (None, settings.digest) and not settings.lacking:
        item = replace(item, id=item_id([item.id, settings.digest]))
    if thread.first_shown == TAKEN_BACK:
        item = replace(item, id=item_id([item.id, thread.graph]))
    return item if item.owner == thread.owner else replace(item, owner=thread.owner)


def as_declared(context: Any, schema: Any) -> Any:
    """JSON has no decimals or dates, and LangGraph would hand a dataclass its values unchecked."""
    if not isinstance(context, Mapping) or schema is None or issubclass(schema, dict):
        return context
    with suppress(PydanticUserError):  # It declares types that cannot be checked.
        return _adapter(schema).validate_python(dict(context))
    return schema(**context)


def _checked(given: Any) -> Mapping[str, Any]:
    if not isinstance(given, Mapping | None) or set(given or ()) - {"context", "configurable"}:
        raise InvalidInput('it must return a mapping with "context", "configurable" or both')
    if taken := RESERVED.intersection((given or {}).get("configurable") or ()):
        raise InvalidInput(f"it must not set {min(taken)!r}, which Signoff manages")
    return given or {}


def _members(context: Any) -> dict[str, Any]:
    if is_dataclass(context):
        return {each.name: getattr(context, each.name) for each in fields(context)}
    return dict(context) if isinstance(context, Mapping | BaseModel) else {"context": context}


def _comparable(value: Any, text: Callable[[str], str] = str) -> Any:
    """A client or the like goes by its type, since its text is another each time."""
    if isinstance(value, dict):
        return {key: _comparable(entry, text) for key, entry in value.items()}
    if isinstance(value, list):
        return [_comparable(entry, text) for entry in value]
    if isinstance(value, Display) and value.kind == "object":
        return f"({value.type_name})"
    return text(value) if isinstance(value, str) else value


def _shown(settings: dict[str, Any]) -> dict[str, Any]:
    """Cards are stored, so secrets are left out."""
    if not settings:
        return {}
    secrets = Secrets()
    secrets.learn(settings)
    return dict(bounded(_comparable(to_json(settings), secrets.hide))[0])
