from uuid import uuid4

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command


class Run:
    """One thread of a graph under plain LangGraph."""

    def __init__(self, graph, input, context):
        self.graph = graph
        self.config = {"configurable": {"thread_id": str(uuid4())}}
        self.state = graph.invoke(input, self.config, context=context)

    @property
    def card(self):
        [pause] = self.state["__interrupt__"]
        return pause.value

    def answer(self, value):
        self.state = self.graph.invoke(Command(resume=value), self.config)
        return self

    def decide(self, action, value=None, note=None):
        """Answer as the desk does."""
        digest = self.card["digest"]
        return self.answer({"action": action, "value": value, "note": note, "digest": digest})


@pytest.fixture
def store():
    return InMemoryStore()


@pytest.fixture
def start(store):
    def start(graph, input, **context):
        builder = getattr(graph, "builder", graph)
        if isinstance(input, str):
            input = {"messages": [("user", input)]}
        return Run(builder.compile(InMemorySaver(), store=store), input, context or None)

    return start
