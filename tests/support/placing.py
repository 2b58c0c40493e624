"""One node, in each kind of place from which a graph can ask."""

from langgraph.func import entrypoint, task
from langgraph.graph import START, StateGraph
from langgraph.types import RetryPolicy, Send

from tests.support.flows import State, line
from tests.support.versions import if_supported


def in_chain(node, after):
    return line(review=lambda state: node(), after=lambda state: after())


def in_subgraph(node, after):
    return line(inner=line(review=lambda state: node()).compile(), after=lambda state: after())


def in_hidden_subgraph(node, after):
    box = {"inner": line(review=lambda state: node()).compile()}
    return line(inner=lambda state: [*box.values()][-1].invoke({}), after=lambda state: after())


def in_async_node(node, after):
    async def review(state):
        node()

    return line(review=review, after=lambda state: after())


def in_task(node, after):
    @task
    def review():
        node()

    @entrypoint()
    def flow(input):
        review().result()
        after()

    return flow


def in_sent_node(node, after):
    graph = StateGraph(State).add_node("review", lambda sent: node())
    graph.add_node("after", lambda state: after()).add_edge("review", "after")
    return graph.add_conditional_edges(START, lambda state: [Send("review", {})], ["review"])


def under_policies(node, after):
    """A retry policy and an error handler must not take the guard's doing for the node's error."""
    graph = StateGraph(State).add_node("after", lambda state: after())
    graph.add_node(
        "review",
        lambda state: node(),
        retry_policy=RetryPolicy(initial_interval=0, jitter=False, retry_on=Exception),
        **if_supported(error_handler=lambda state: after()),
    )
    return graph.add_edge(START, "review").add_edge("review", "after")


PLACES = [
    *(in_chain, in_subgraph, in_hidden_subgraph, in_async_node),
    *(in_task, in_sent_node, under_policies),
]
