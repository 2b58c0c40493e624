"""How the versions of LangGraph that Signoff supports differ. What one lacks is simply absent."""

from dataclasses import dataclass
from importlib.metadata import version
from traceback import walk_tb
from typing import Any, cast

from langgraph import errors, types
from langgraph.types import Interrupt
from pydantic import ValidationError


@dataclass(frozen=True)
class _ServersInterrupt:
    value: Any
    id: str
    response_schema: Any


def interrupt_from_server(sent: dict[str, Any]) -> Interrupt:
    """A server's LangGraph may be newer than this one, whose `Interrupt` would drop the schema."""
    pause = _ServersInterrupt(sent["value"], sent["id"], sent.get("response_schema"))
    return cast(Interrupt, pause)


def response_schema(pause: Interrupt) -> Any:
    return getattr(pause, "response_schema", None)


def is_invalid_resume(error: BaseException) -> bool:
    """Whether an answer did not fit its question's `response_schema`."""
    if hasattr(errors, "is_invalid_resume"):
        return errors.is_invalid_resume(error)
    callers = (frame.f_code for frame, _ in walk_tb(error.__traceback__))
    return isinstance(error, ValidationError) and types.interrupt.__code__ in callers


def has_timeout(node_or_task: Any) -> bool:
    return getattr(node_or_task, "timeout", None) is not None


def takes_part_in_error_handling(node: Any) -> bool:
    """Whether it has an error handler, or is one."""
    return any(getattr(node, name, None) for name in ("error_handler_node", "is_error_handler"))


def is_part_of_agent(node: str, graph: Any, metadata: dict[str, Any]) -> bool:
    """Of LangChain's `create_agent`, which only in later versions says so in a run's metadata."""
    return (
        metadata.get("ls_integration") == "langchain_create_agent"
        or "jump_to" in getattr(graph, "channels", ())
        or node.endswith((".before_agent", ".before_model", ".after_model", ".after_agent"))
    )


def mismatch(error: BaseException) -> str | None:
    """The cause and remedy, if a graph failed to import because LangGraph's parts do not fit.

    Early versions of langgraph accept later ones of langgraph-prebuilt that need a name they lack.
    """
    if not (isinstance(error, ImportError) and error.name == "langgraph.runtime"):
        return None
    *_, (importer, _) = walk_tb(error.__traceback__)
    if not importer.f_globals["__name__"].startswith("langgraph.prebuilt"):
        return None
    return (
        f"langgraph-prebuilt {version('langgraph-prebuilt')} does not work with "
        f"langgraph {version('langgraph')}: install langgraph-prebuilt==1.0.8, or upgrade langgraph"
    )
