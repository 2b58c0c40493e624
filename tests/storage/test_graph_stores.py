"""A deposit of 5 reaches the balance of 1,000 in the graph's own store, or nothing runs."""

import asyncio
import sqlite3
from contextlib import asynccontextmanager, closing, contextmanager
from typing import Annotated

import pytest
from anyio.from_thread import start_blocking_portal
from langchain.agents import create_agent
from langchain_core.tools import tool
from langgraph.config import get_store
from langgraph.func import entrypoint
from langgraph.prebuilt import InjectedStore
from langgraph.store.memory import InMemoryStore
from langgraph.store.postgres import AsyncPostgresStore, PostgresStore
from langgraph.store.sqlite import AsyncSqliteStore, SqliteStore
from langgraph.types import interrupt

from signoff import Desk, InvalidInput
from signoff.catalog.catalog import Catalog
from signoff.check import check
from signoff.engines import run_settings
from signoff.storage.checkpoints import graph_stores
from tests.support.agents import Scripted
from tests.support.flows import contextual, line

KIM = ("bank",), "kim"


def deposit(state):
    interrupt("Deposit?")
    old = get_store().get(*KIM)
    get_store().put(*KIM, {"balance": (old.value["balance"] if old else 0) + 5})


async def adeposit(state):
    interrupt("Deposit?")
    old = await get_store().aget(*KIM)
    await get_store().aput(*KIM, {"balance": (old.value["balance"] if old else 0) + 5})


either_node = pytest.mark.parametrize("node", [deposit, adeposit])


@pytest.fixture
def file(tmp_path):
    return str(tmp_path / "bank.db")


@pytest.fixture
def bank(file):
    with SqliteStore.from_conn_string(file) as store:
        store.put(*KIM, {"balance": 1000})
        yield store


def approve(db, graph):
    """Returns the thread, and what the database's own store then holds."""
    with Desk.open(db, {"g": graph}) as desk:
        thread = desk.wait(desk.submit("g", {}).id)
        desk.decide(thread.items[0].id, "reply", True, by="lee")
        return desk.wait(thread.id), desk.store.get(*KIM)


def assert_deposited(db, graph, store):
    thread, elsewhere = approve(db, graph)
    assert (thread.error, elsewhere, store.get(*KIM).value) == (None, None, {"balance": 1005})


def called(inner):
    return line(outer=lambda state: {"one": inner}["one"].invoke({}))


@pytest.mark.parametrize(
    "build",
    [
        lambda store: line(pay=deposit).compile(store=store),
        lambda store: line(pay=adeposit).compile(store=store),
        lambda store: lambda: line(pay=deposit).compile(store=store),
        lambda store: entrypoint(store=store)(deposit),
        lambda store: line(inner=line(pay=deposit).compile(store=store)),
        lambda store: called(line(pay=deposit).compile(store=store)),
    ],
    ids=["compiled", "on a loop", "factory", "entrypoint", "subgraph", "called subgraph"],
)
def test_a_lasting_store_is_the_one_written(db, bank, build):
    assert_deposited(db, build(bank), bank)


def test_a_tool_may_ask_for_its_kind_of_store(db, bank):
    @tool
    def balance(store: Annotated[SqliteStore, InjectedStore()]) -> int:
        """Look it up."""
        return store.get(*KIM).value["balance"]

    agent = create_agent(Scripted(turns=[[("balance", {})]]), [balance], store=bank)
    with Desk.open(db, {"g": agent}) as desk:
        assert desk.wait(desk.submit("g", "Look").id).values["messages"][2].content == "1000"


def test_a_factory_may_open_its_store_for_each_run(db, bank, file):
    @contextmanager
    def graph():
        with SqliteStore.from_conn_string(file) as store:
            yield line(pay=deposit).compile(store=store)

    assert_deposited(db, graph, bank)


@pytest.fixture(params=["sqlite", "postgres"])
def async_bank(request):
    """What opens an async store, and a sync one on the same records."""
    if request.param == "sqlite":
        file = request.getfixturevalue("file")
        yield lambda: AsyncSqliteStore.from_conn_string(file), request.getfixturevalue("bank")
        return
    url = request.getfixturevalue("url")
    with PostgresStore.from_conn_string(url) as store:
        store.put(*KIM, {"balance": 1000})
        yield lambda: AsyncPostgresStore.from_conn_string(url), store


@either_node
@pytest.mark.parametrize("is_factory", [True, False])
def test_an_async_store_may_be_opened_by_a_context_manager(db, async_bank, node, is_factory):
    connect, bank = async_bank

    @asynccontextmanager
    async def graph():
        async with connect() as store:
            yield line(pay=node).compile(store=store)

    assert_deposited(db, graph if is_factory else graph(), bank)


@either_node
def test_an_async_store_may_belong_to_the_programs_loop(db, async_bank, node):
    connect, bank = async_bank
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(connect()) as store:
        assert_deposited(db, line(pay=node).compile(store=store), bank)


def test_an_async_sqlite_store_works_while_the_program_blocks_its_loop(db, bank, file):
    async def main():
        async with AsyncSqliteStore.from_conn_string(file) as store:
            assert_deposited(db, line(pay=adeposit).compile(store=store), bank)

    asyncio.run(main())


def test_another_store_on_a_blocked_loop_fails_its_thread_with_the_cause(db, url, monkeypatch):
    monkeypatch.setattr(graph_stores, "PATIENCE_SECONDS", 0.01)

    async def main():
        async with AsyncPostgresStore.from_conn_string(url) as store:
            return approve(db, line(pay=adeposit).compile(store=store)), store

    (thread, elsewhere), store = asyncio.run(main())
    assert "loop is blocked" in thread.error
    assert elsewhere is None
    assert_refused(db, line(pay=adeposit).compile(store=store), "not running")


def assert_refused(db, graph, cause):
    with Desk.open(db, {"g": graph}) as desk, pytest.raises(InvalidInput, match=cause):
        desk.submit("g", {})


def test_a_store_that_workers_cannot_use_is_refused(db, file):
    with closing(sqlite3.connect(file)) as connection:
        graph = line(pay=deposit).compile(store=SqliteStore(connection))
        assert_refused(db, graph, "check_same_thread=False")
    with SqliteStore.from_conn_string(file) as store:
        graph = line(pay=deposit).compile(store=store)
    assert_refused(db, graph, "closed")


def test_subgraphs_with_different_stores_are_refused(db, bank, tmp_path):
    with SqliteStore.from_conn_string(str(tmp_path / "other.db")) as other:
        one, two = (line(pay=deposit).compile(store=store) for store in (bank, other))
        assert_refused(db, line(one=one, two=two), "different stores")


@pytest.fixture(params=["dict", "sqlite"])
def in_memory(request):
    with SqliteStore.from_conn_string(":memory:") as store:
        yield store if request.param == "sqlite" else InMemoryStore()


def test_an_empty_store_in_memory_gives_way_to_one_that_lasts(db, in_memory):
    _, saved = approve(db, line(pay=deposit).compile(store=in_memory))
    assert saved.value == {"balance": 5}


def test_a_filled_store_in_memory_is_refused(db, in_memory):
    in_memory.put(*KIM, {"balance": 1000})
    assert_refused(db, line(pay=deposit).compile(store=in_memory), "holds records")


def test_a_store_in_memory_that_a_node_fills_stays_accepted(db):
    store = InMemoryStore()
    builder = line(note=lambda state: store.put(("notes",), "n", {}), pay=deposit)
    assert approve(db, lambda: builder.compile(store=store))[0].status == "done"


def test_an_index_that_would_be_lost_is_refused(db):
    store = InMemoryStore(index={"dims": 1, "embed": lambda texts: [[1.0] for _ in texts]})
    assert_refused(db, line(pay=deposit).compile(store=store), r"set store\.index")


def test_a_check_leaves_the_graphs_own_store_alone(bank):
    catalog = Catalog({"g": line(pay=deposit).compile(store=bank)})
    assert check(catalog, "g", {}, approve_all=True).passes(strict=False)
    assert bank.get(*KIM).value == {"balance": 1000}


def test_a_graph_that_a_node_only_refers_to_decides_nothing(db, request):
    (filled := InMemoryStore()).put(("bank",), "kim", {})
    others = [line(node=lambda state: None).compile(store=filled)]
    request.node.unrelated = contextual().compile()

    def node(state):
        assert others and request  # Both lead to graphs, and so does a rewritten assertion.

    graph = line(node=node).compile()
    with Desk.open(db, {"g": graph}) as desk:
        assert desk.wait(desk.submit("g", {}).id).status == "done"
    assert run_settings.schema_of(graph) is None
