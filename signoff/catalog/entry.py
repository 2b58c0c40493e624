"""One graph of a catalog: it loads on first use, and describes itself."""

import re
import threading
import typing
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache, cached_property
from typing import Any, ClassVar, get_args, get_origin, get_type_hints

from langchain_core.messages import AnyMessage
from pydantic import BaseModel, PydanticUserError, TypeAdapter, ValidationError, create_model

from signoff.catalog.factories import GraphFactory
from signoff.catalog.persistence import Declared, persistence_of
from signoff.config.signoff_toml import GraphConfig
from signoff.domain.schemas import followed
from signoff.domain.type_hints import portable
from signoff.domain.words import hint, nearest, one_line
from signoff.domain.workflows import Diagram, StateField, Workflow
from signoff.errors import InvalidInput, describe
from signoff.langgraph_support.graph_parts import Graph, graphs_in, parts_of
from signoff.langgraph_support.versions import mismatch
from signoff.node_analysis import GraphCode

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def fields_of(schema: dict[str, Any] | None) -> dict[str, Any]:
    """The JSON Schema of each of an object's fields."""
    return dict(followed(schema or {}, schema or {}).get("properties", {}))


@dataclass
class Entry:
    name: str
    own_title: str
    find: Callable[[], Any]
    description: str | None = None
    examples: list[str] = field(default_factory=list)
    document: str | None = None
    offered: bool = True
    declared: Callable[[], Declared] = Declared
    for_callers: bool = False
    """Whether it is a built-in graph, which programs may start though people are not offered it."""
    has_code: ClassVar[bool] = True

    def __post_init__(self) -> None:
        self._loading = threading.Lock()
        self._loaded: GraphFactory | str | None = None
        self.config = GraphConfig()
        """What the signoff.toml in force says of it."""

    @property
    def title(self) -> str:
        return self.config.title or self.own_title

    @property
    def error(self) -> str | None:
        """Why the graph cannot be loaded, if so."""
        with self._loading:
            if self._loaded is None:
                try:
                    self._loaded = GraphFactory(self.find(), self.declared())
                except (Exception, SystemExit) as error:
                    cause = mismatch(error) or one_line(describe(error), 300)
                    self._loaded = f"The graph {self.name!r} could not be loaded ({cause})."
        return self.known_error

    @property
    def known_error(self) -> str | None:
        """Like `error`, but it loads nothing, and so is None before the first attempt."""
        return self._loaded if isinstance(self._loaded, str) else None

    @property
    def refusal(self) -> str | None:
        """Why a graph that loads must not be run, if so. Its threads are listed as failed."""
        why = self.has_code and not self.error and persistence_of(self.graph).refusal
        return f"The graph {self.name!r} cannot be run, because {why}." if why else None

    @property
    def factory(self) -> GraphFactory:
        if self.error or not isinstance(self._loaded, GraphFactory):
            raise InvalidInput(self.error)
        return self._loaded

    @property
    def graph(self) -> Graph:
        return self.factory.graph

    @property
    def builder(self) -> Any:
        """None for an @entrypoint, which has a parameter and no state."""
        return getattr(self.graph, "builder", None)

    @cached_property
    def code(self) -> GraphCode | None:
        """What its source tells of its questions."""
        return GraphCode(self.graph) if self.has_code and not self.error else None

    @cached_property
    def node_names(self) -> list[str] | None:
        """Also those inside its subgraphs. None if they cannot be known."""
        return self.code.nodes if self.code else None

    @cached_property
    def takes_text(self) -> bool:
        return bool(self.builder) and "messages" in (self.input_fields or ())

    @cached_property
    def context_fields(self) -> dict[str, Any]:
        """Each field that the graph's context declares, with its default or None."""
        schema: Any = self.graph.context_schema
        if schema is not None and issubclass(schema, BaseModel):
            return {name: each.default for name, each in schema.model_fields.items()}
        if is_dataclass(schema):
            return {each.name: each.default for each in fields(schema)}
        return dict.fromkeys(getattr(schema, "__annotations__", ()))

    @property
    def default_owner(self) -> str | None:
        default = self.context_fields.get("owner")
        return default if isinstance(default, str) and default.strip() else None

    def check_context(self, context: dict[str, Any]) -> None:
        schema = self.graph.context_schema
        if schema is None:
            return
        if unknown := [key for key in context if key not in self.context_fields]:
            raise InvalidInput(f"The context of {self.name!r} has no field named {unknown[0]!r}.")
        if issubclass(schema, dict):
            return  # LangGraph hands a TypedDict over as it is, whatever is missing.
        try:
            _adapter(schema).validate_python(context)
        except PydanticUserError:
            pass  # It declares types that cannot be checked.
        except ValidationError as error:
            fault = error.errors()[0]
            where = ".".join(map(str, fault["loc"])) or "context"
            raise InvalidInput(f"The context is not valid ({where}: {fault['msg']}).") from None

    def check_config(self, config: GraphConfig) -> None:
        """Refuses what signoff.toml says of this graph, if the graph has no such fields."""
        self._check_state_names(config)
        if (not config.callers_may_set and config.context is None) or self.error:
            return
        in_context = [f"context.{name}" for name in self.context_fields]
        known = ["owner", *in_context, *(self.input_fields or ())]
        listed = config.callers_may_set or ()
        for name in listed:
            is_unchecked = self.input_fields is None and not name.startswith("context.")
            if name not in known and not is_unchecked:
                raise InvalidInput(
                    f"callers_may_set names {name!r}, which the graph {self.name!r} does not take"
                    + hint(nearest(name, known))
                )
        if "context" in listed and any(name.startswith("context.") for name in listed):
            raise InvalidInput(
                f"callers_may_set of {self.name!r} cannot name both the state field 'context' "
                "and fields of the context, since one argument would stand for both."
            )
        if config.context is None:
            return
        for name in config.context if self.context_fields else ():
            if name not in self.context_fields:
                raise InvalidInput(
                    f"The context of {self.name!r} has no field named {name!r}"
                    + hint(nearest(name, self.context_fields))
                )
        try:
            self.check_context(config.context)
        except InvalidInput as error:
            said = str(error).removeprefix("The context")
            raise InvalidInput(f"The context that is set for {self.name!r}{said}") from None

    def _check_state_names(self, config: GraphConfig) -> None:
        paths = [*(("subject", path) for path in config.subject), ("owner", config.owner or "")]
        named = [(key, path.split(".")[1]) for key, path in paths if path.startswith("state.")]
        for key, name in [*named, *(("show", name) for name in config.show)]:
            known = self._state_names(with_subgraphs=key != "owner")
            if known is not None and name not in known:
                raise InvalidInput(
                    f"`{key}` names {name!r}, which is no state field of the graph {self.name!r}"
                    + hint(nearest(name, known))
                )

    def _state_names(self, *, with_subgraphs: bool) -> list[str] | None:
        """None if they cannot be known."""
        if self.error:
            return None
        inner = graphs_in(parts_of(self.graph)) if with_subgraphs else []
        builders = (getattr(graph, "builder", None) for graph in [self.graph, *inner])
        return [name for builder in builders if builder for name in builder.channels]

    @cached_property
    def input_fields(self) -> list[str] | None:
        """The fields that its input may have, or None if they are not declared."""
        if builder := self.builder:
            return list(builder.schemas[builder.input_schema])
        return list(fields_of(self.schemas[0])) or None

    @cached_property
    def output_fields(self) -> list[str] | None:
        """Those that `invoke` would return, or None for all."""
        builder = None if self.error else self.builder
        if builder is None or builder.output_schema is builder.state_schema:
            return None
        return list(builder.schemas[builder.output_schema])

    @cached_property
    def input_is_state(self) -> bool:
        """Whether its input has every field of its state, under whichever name."""
        if (builder := self.builder) is None:
            return False
        state = builder.schemas[builder.state_schema].keys() - builder.managed.keys()
        return bool(state <= builder.schemas[builder.input_schema].keys())

    @cached_property
    def needed_input(self) -> list[str]:
        if self.input_is_state:
            return []
        if not self.has_code:
            return list((self.schemas[0] or {}).get("required", ()))
        if builder := self.builder:  # A model's or a dataclass's are checked when it is submitted.
            with suppress(Exception):  # An annotation may name what cannot be found.
                return sorted(getattr(portable(builder.input_schema), "__required_keys__", ()))
        return []

    @cached_property
    def schemas(self) -> tuple[dict[str, Any] | None, dict[str, Any] | None]:
        """The JSON Schemas of the input and of the context, where they can be had."""

        def attempt(schema_of: Callable[[], dict[str, Any] | None], kind: Any) -> Any:
            # Pydantic cannot describe every type, and raises several ways.
            with suppress(Exception):
                return schema_of()
            with suppress(Exception):  # Before Python 3.12, it refuses typing's own TypedDict.
                hints = get_type_hints(kind).items()
                members: dict[str, Any] = {name: (portable(each), None) for name, each in hints}
                return create_model("Schema", **members).model_json_schema()
            return None

        return (
            attempt(self.graph.get_input_jsonschema, getattr(self.builder, "input_schema", None)),
            attempt(self.graph.get_context_jsonschema, self.graph.context_schema),
        )

    @cached_property
    def diagram(self) -> Diagram:
        try:
            drawn = self.graph.get_graph()
        except InvalidInput:
            raise
        except Exception:  # Drawing runs the graph's channels, which a faulty graph can break.
            return Diagram(nodes=list(self.graph.nodes), edges=[])
        edges = [(edge.source, edge.target, edge.conditional) for edge in drawn.edges]
        return Diagram(nodes=list(drawn.nodes), edges=edges)

    @cached_property
    def state_fields(self) -> list[StateField]:
        channels = getattr(self.builder, "channels", {})
        return [_state_field(name, channel) for name, channel in channels.items()]

    def describe(self) -> Workflow:
        return Workflow(
            name=self.name,
            title=self.title,
            description=self.description,
            examples=self.examples,
            takes_text=not self.error and self.takes_text,
            default_owner=None if self.error else self.default_owner,
            document=self.document,
            error=self.error or self.refusal,
            offered=self.offered and not (self.error or self.refusal),
            needs=[] if self.error else self.needed_input,
        )


def _state_field(name: str, channel: Any) -> StateField:
    kind = channel.ValueType
    reducer = getattr(channel, "operator", getattr(channel, "reducer", None))
    while get_origin(kind) in (typing.Annotated, typing.Required, typing.NotRequired):
        kind = get_args(kind)[0]
    spelt = str(kind).replace(str(AnyMessage), "AnyMessage")  # In full, it fills a screen.
    words = kind.__name__ if isinstance(kind, type) else re.sub(r"\w+\.", "", spelt)
    named = reducer and getattr(reducer, "__name__", type(reducer).__name__).strip("_")
    return StateField(name=name, type=one_line(words, 80), reducer=named)
