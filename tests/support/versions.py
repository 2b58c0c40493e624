"""Marks for tests of what an older LangGraph or LangChain lacks. `make test-lowest` skips them."""

from inspect import signature

import pytest
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langgraph import channels
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import StateGraph
from langgraph.pregel import _loop
from langgraph.types import interrupt

HAS_ERROR_HANDLERS = "error_handler" in signature(StateGraph.add_node).parameters
HAS_DELTA_CHANNEL = hasattr(channels, "DeltaChannel")
HAS_RESPONSE_SCHEMA = "response_schema" in signature(interrupt).parameters
HAS_PER_CALL = "interrupt_mode" in signature(HumanInTheLoopMiddleware).parameters
HAS_TASK_PATHS = hasattr(SqliteSaver, "_has_task_path")

needs_error_handlers = pytest.mark.skipif(not HAS_ERROR_HANDLERS, reason="no error handlers")
needs_delta_channel = pytest.mark.skipif(not HAS_DELTA_CHANNEL, reason="no DeltaChannel")
needs_response_schema = pytest.mark.skipif(not HAS_RESPONSE_SCHEMA, reason="no response_schema")
needs_per_call = pytest.mark.skipif(not HAS_PER_CALL, reason="no interrupt for each tool call")
needs_cached_questions = pytest.mark.skipif(
    not hasattr(_loop, "_cacheable"), reason="LangGraph itself fails on a cached node that asks"
)

PER_CALL = pytest.param("per_call", marks=needs_per_call)


def if_supported(**options):
    """Those of these arguments that this version takes."""
    known = {
        "error_handler": HAS_ERROR_HANDLERS,
        "interrupt_mode": HAS_PER_CALL,
        "response_schema": HAS_RESPONSE_SCHEMA,
    }
    return {name: value for name, value in options.items() if known[name]}
