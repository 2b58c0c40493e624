import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langgraph.graph import START, MessagesState, StateGraph

from tests.support import agents
from tests.support.sides import both_databases


@both_databases
@pytest.mark.parametrize("is_hidden", [False, True])
def test_end_closes_the_call_of_a_subagent_that_remembers(open_desk, outside, world, is_hidden):
    helper = create_agent(
        agents.Scripted(turns=[[agents.PAY]]),
        [agents.pay],
        middleware=[HumanInTheLoopMiddleware({"pay": True})],
        checkpointer=True,
    )
    box, turns = [helper], []

    def call(state):
        turns.append(helper.invoke({"messages": state["messages"][-1:]})["messages"])

    def call_hidden(state):
        turns.append(next(iter(box)).invoke({"messages": state["messages"][-1:]})["messages"])

    graph = StateGraph(MessagesState).add_node("call", call_hidden if is_hidden else call)
    theirs, config = outside("g", "theirs", graph.add_edge(START, "call"))
    theirs.invoke({"messages": ["Pay"]}, config)
    desk = open_desk({"g": graph})
    assert desk.thread("theirs").status == "waiting"

    desk.end("theirs", by="lee")
    desk.wait("theirs")

    inner = {"configurable": {"thread_id": "theirs", "checkpoint_ns": "call"}}
    left = theirs.checkpointer.get(inner)["channel_values"]
    assert [name for name in left if name.startswith("branch:")] == []
    theirs.invoke({"messages": ["Hello"]}, config)
    assert [message.type for message in turns[0]] == ["human", "ai", "tool", "human", "ai"]
    assert world.effects() == []
