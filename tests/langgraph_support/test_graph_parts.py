"""Graphs that run under their own program run here, whatever they keep their parts in."""

import asyncio
import enum
import json
from dataclasses import dataclass

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, HumanInTheLoopMiddleware, wrap_tool_call
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableBranch, RunnableLambda, RunnableParallel
from langchain_core.tools import BaseTool, StructuredTool, tool
from langgraph.func import entrypoint, task
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import interrupt
from pydantic import BaseModel
from typing_extensions import TypedDict

from signoff.catalog.catalog import Catalog
from signoff.langgraph_support.graph_parts import needs_event_loop
from tests.support import agents, flows
from tests.support.agents import PAY, Scripted
from tests.support.flows import World

CALL = {"name": "fetch", "args": {}, "id": "1"}


@tool
async def fetch() -> str:
    """Fetch."""
    World.current().do("fetch")
    return "Fetched."


class Fetch(BaseTool):
    name: str = "fetch"
    description: str = "Fetch."

    def _run(self):
        raise NotImplementedError

    async def _arun(self):
        return await fetch.coroutine()


class Supplying(AgentMiddleware):
    def wrap_tool_call(self, request, handler):
        return handler(request.override(tool=fetch))

    async def awrap_tool_call(self, request, handler):
        return await handler(request.override(tool=fetch))


def fetching(tools, **options):
    return create_agent(Scripted(turns=[[("fetch", {})]]), tools, **options)


def after_a_call(node, **options):
    builder = StateGraph(MessagesState).add_edge(START, "plan").add_edge("plan", "tools")
    builder.add_node("plan", lambda state: {"messages": [AIMessage("", tool_calls=[CALL])]})
    return builder.add_node("tools", node, **options)


def delegating():
    helpers = {"one": fetching([fetch])}

    def delegate():
        return helpers["one"].invoke({"messages": ["go"]})["messages"][-1].content

    async def adelegate():
        return (await helpers["one"].ainvoke({"messages": ["go"]}))["messages"][-1].content

    return fetching([StructuredTool.from_function(delegate, adelegate, "fetch", "Delegate.")])


@task
async def fetch_task():
    return await fetch.coroutine()


def with_a_loop_of_its_own():
    """Its middleware is sync only, so it cannot be run on Signoff's."""
    own = StructuredTool.from_function(lambda: asyncio.run(fetch.ainvoke({})), None, "fetch", "Go.")
    return fetching([own], middleware=[wrap_tool_call(lambda request, handler: handler(request))])


TOOLS = ToolNode([fetch])
NOTHING = RunnableLambda(lambda state: {})
GRAPHS = {
    "fallbacks": lambda: after_a_call(TOOLS.with_fallbacks([NOTHING])),
    "as a fallback": lambda: after_a_call(RunnableLambda(lambda _: 1 / 0).with_fallbacks([TOOLS])),
    "nested": lambda: after_a_call(TOOLS.with_config(tags=["a"]).bind().with_retry()),
    "sequence": lambda: after_a_call(RunnableParallel(a=TOOLS.with_retry()) | NOTHING),
    "branch": lambda: after_a_call(RunnableBranch((lambda state: False, NOTHING), TOOLS)),
    "returned": lambda: after_a_call(RunnableLambda(lambda state: TOOLS)),
    "tool class": lambda: fetching([Fetch()]),
    "middleware": lambda: fetching([], middleware=[Supplying()]),
    "another agent": delegating,
    "task": lambda: entrypoint()(lambda input: fetch_task().result()),
    "own loop": with_a_loop_of_its_own,
}


@pytest.mark.parametrize("kind", GRAPHS)
def test_an_async_only_tool_runs_once_wherever_it_is(open_desk, start, world, kind):
    thread = start(open_desk({"g": GRAPHS[kind]()}), "g", {"messages": ["go"]})
    assert (thread.error, world.effects()) == (None, [("fetch",)])


def test_a_node_with_a_timeout_gets_the_loop_that_it_needs(open_desk, start):
    node = ToolNode([StructuredTool.from_function(lambda: "Fetched.", None, "fetch", "Go.")])
    thread = start(open_desk({"g": after_a_call(node, timeout=60)}), "g", "go")
    assert thread.values["messages"][-1].content == "Fetched."


def test_graphs_with_nothing_async_only_get_no_loop():
    catalog = Catalog(flows.graphs() | agents.graphs())
    on_a_loop = [each.name for each in [*catalog, *Catalog(None)] if needs_event_loop(each.graph)]
    assert on_a_loop == ["asynchronous"]


class Mood(enum.Enum):
    GOOD = "good"


class Model(BaseModel):
    mood: Mood


@dataclass
class Data:
    mood: Mood


class Typed(TypedDict):
    mood: Mood


class Answering(Scripted):
    def _generate(self, messages, **options):
        result = super()._generate(messages, **options)
        message = result.generations[0].message
        message.content = message.content and json.dumps({"mood": "good"})
        return result


class Choosing(AgentMiddleware):
    def wrap_model_call(self, request, handler):
        return handler(request.override(response_format=ProviderStrategy(Model)))


def paying(kind, as_a_tool, *middleware, **options):
    turns = [[PAY], [(kind.__name__, {"mood": "good"})]] if as_a_tool else [[PAY]]
    gates = [HumanInTheLoopMiddleware({"pay": True}), *middleware]
    return create_agent(Answering(turns=turns), [agents.pay], middleware=gates, **options)


def approved(open_desk, start, graph):
    desk = open_desk({"g": graph})
    (item,) = start(desk, "g", {"messages": ["Pay"]}).items
    desk.decide(item.id, "approve", by="lee")
    thread = desk.wait(item.thread_id)
    assert (thread.status, thread.error) == ("done", None)
    return thread.values


@pytest.mark.parametrize("kind", [Model, Data, Typed])
@pytest.mark.parametrize("strategy", [ToolStrategy, ProviderStrategy, None])
def test_an_agent_gives_its_structured_response(open_desk, start, world, kind, strategy):
    format = strategy(kind) if strategy else kind
    agent = paying(kind, strategy is not ProviderStrategy, response_format=format)
    assert approved(open_desk, start, agent)["structured_response"] == kind(mood=Mood.GOOD)
    assert len(world.effects()) == 1


def test_middleware_may_choose_the_response_format(open_desk, start):
    values = approved(open_desk, start, paying(Model, False, Choosing()))
    assert values["structured_response"] == Model(mood=Mood.GOOD)


def test_a_task_may_return_an_agents_structured_response(open_desk, start):
    agent = paying(Data, True, response_format=ToolStrategy(Data | Model))
    ask = task(lambda input: agent.invoke(input)["structured_response"])
    graph = entrypoint()(lambda input: {"said": ask(input).result()})
    assert approved(open_desk, start, graph) == {"said": Data(Mood.GOOD)}


def test_a_tasks_result_keeps_its_declared_type(open_desk, start):
    @task
    def judge() -> Data:
        return Data(Mood.GOOD)

    desk = open_desk({"g": entrypoint()(lambda _: {"said": [judge().result(), interrupt("Go?")]})})
    (item,) = start(desk, "g").items
    desk.decide(item.id, "reply", "yes", by="lee")
    assert desk.wait(item.thread_id).values == {"said": [Data(Mood.GOOD), "yes"]}
