from uuid import uuid4

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.store.sqlite import SqliteStore
from langgraph.types import Command


@pytest.fixture
def store():
    with SqliteStore.from_conn_string(":memory:") as store:
        store.setup()
        yield store


@pytest.fixture
def graph(workflow, store):
    """The test module's `workflow` under plain LangGraph."""
    with SqliteSaver.from_conn_string(":memory:") as saver:
        yield workflow.builder.compile(saver, store=store)


@pytest.fixture
def talk(graph):
    """Start a thread and answer it. Gives the card that then waits, or else the final state."""

    def talk(text, *answers, thread=None, **context):
        config = {"configurable": {"thread_id": thread or str(uuid4())}}
        state = graph.invoke({"messages": [("user", text)]}, config, context=context or None)
        for answer in answers:
            state = graph.invoke(Command(resume=answer), config)
        return _card_or_state(state)

    return talk


@pytest.fixture
def begin(store):
    """Start any workflow on the shared store. Gives a function that answers it as `talk` does."""

    def begin(workflow, text):
        graph = workflow.graph.builder.compile(InMemorySaver(), store=store)
        config = {"configurable": {"thread_id": "t"}}
        states = [graph.invoke({"messages": [("user", text)]}, config)]

        def answer(*answers):
            states.extend(graph.invoke(Command(resume=one), config) for one in answers)
            return _card_or_state(states[-1])

        answer.state = lambda: states[-1]
        return answer

    return begin


@pytest.fixture
def story(store):
    """Reads the default owner's saved story."""
    return lambda: (item := store.get(("career",), "me")) and item.value


def _card_or_state(state):
    return state["__interrupt__"][0].value if "__interrupt__" in state else state
