"""Fixtures for a desk on either database or on a server, and for the programs beside it."""

import copy
import multiprocessing
from contextlib import ExitStack

import pytest
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.pregel.remote import RemoteGraph
from langgraph_sdk import get_sync_client

from signoff import Desk
from tests.support import children, flows, server_graphs
from tests.support.dev_server import Proxy, dev_server


@pytest.fixture(scope="session")
def _server(tmp_path_factory):
    with dev_server(
        tmp_path_factory.mktemp("server"),
        "tests.support.server_graphs:served",
        [*server_graphs.served()],
    ) as url:
        yield url


@pytest.fixture
def served(_server):
    """The URL of a server that has no threads."""
    yield _server
    with get_sync_client(url=_server, api_key=None) as client:
        for thread in client.threads.search(limit=1000):
            client.threads.delete(thread["thread_id"])


@pytest.fixture
def sdk(served):
    with get_sync_client(url=served, api_key=None) as client:
        yield client


@pytest.fixture
def proxy(served):
    with Proxy(served) as proxy:
        yield proxy


@pytest.fixture
def open_desk(request, db, side):
    usual = request.getfixturevalue("served") if side == "server" else flows.graphs()
    with ExitStack() as stack:
        yield lambda graphs=None, **options: stack.enter_context(
            Desk.open(db, graphs or usual, **options)
        )


@pytest.fixture
def desk(open_desk):
    return open_desk()


@pytest.fixture
def start(world):
    """Submits to a desk, and returns the thread once it asks."""

    def start(desk, graph, input=None, **options):
        configurable = {"world": str(world.folder)}
        input = input or {"amount": 40}
        return desk.wait(desk.submit(graph, input, configurable=configurable, **options).id)

    return start


@pytest.fixture
def outside(request, db, world, side):
    """Another program, which has the same graphs and LangGraph's own saver, or its client."""
    with (PostgresSaver if side == "postgres" else SqliteSaver).from_conn_string(str(db)) as saver:
        saver.setup()

        def outside(name, thread_id, graph=None):
            graph = graph or flows.graphs()[name]
            graph = copy.copy(graph.compile() if hasattr(graph, "compile") else graph)
            graph.checkpointer = saver
            if side == "server":
                graph = RemoteGraph(name, url=request.getfixturevalue("served"), api_key="")
            configurable = {"thread_id": thread_id, "world": str(world.folder)}
            return graph, {"configurable": configurable, "metadata": {"graph_id": name}}

        yield outside


@pytest.fixture(scope="session")
def processes():
    """Real processes, forked from one that has done the slow imports."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(children.PRELOAD)
    return context
