"""What langgraph_private.py relies on, checked against the LangGraph that is installed.

Each check's docstring is its failure: what has changed, and what in Signoff depends on it.
"""

import ast
import asyncio
import inspect
import re
import threading
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import TypedDict

import pytest
from langgraph import channels
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.func import task
from langgraph.graph import START, StateGraph
from langgraph.store.sqlite import AsyncSqliteStore, SqliteStore
from langgraph.types import Command, Send, interrupt
from pydantic import BaseModel

PACKAGE = Path(find_spec("signoff").origin).parent
FILE = PACKAGE / "langgraph_support" / "langgraph_private.py"
THREAD = {"configurable": {"thread_id": "t"}}
CHECKS = []


class State(TypedDict, total=False):
    answer: str


class Invoice(BaseModel):
    amount: int


def check(function):
    CHECKS.append(function)
    return function


def expect(sentence, function, *args):
    try:
        function(*args)
    except Exception as error:
        said = f"In LangGraph {version('langgraph')}, {' '.join(sentence.split())}"
        raise pytest.fail.Exception(said, pytrace=False) from error


def private():
    """Imported late, so that a name which has gone is reported as that, and not as a change."""
    try:
        return import_module("signoff.langgraph_support.langgraph_private")
    except ImportError as error:
        pytest.fail(f"{FILE.name} cannot be imported, so Signoff cannot run: {error}", False)


def one_node(node, **options):
    builder = StateGraph(State).add_node("it", node).add_edge(START, "it")
    return builder.compile(**{"checkpointer": InMemorySaver()} | options)


def writes(graph):
    return {channel for _, channel, _ in graph.checkpointer.get_tuple(THREAD).pending_writes}


def ask_twice(state):
    return {"answer": interrupt("first") + interrupt("second")}


@pytest.mark.parametrize(
    ("name", "needed_for"),
    [
        ("_internal._serde:build_serde_allowlist", "allowing the types that a state declares"),
        ("func:_TaskFunction", "finding a graph's @task functions"),
        ("pregel._read:PregelNode", "finding nodes with a timeout"),
        ("pregel._loop:PregelLoop._first", "comparing a resumed subgraph's input"),
        ("pregel._loop:PregelLoop.accept_push", "comparing a replayed @task's input"),
        ("pregel._algo:LazyAtomicCounter", "comparing a question before it gets its answer"),
        ("pregel._runner:run_with_retry", "guarding each task"),
        ("pregel._runner:arun_with_retry", "guarding each async task"),
        ("store.sqlite:SqliteStore._cursor", "rolling back a failed write to the store"),
        ("checkpoint.postgres:PostgresSaver._cursor", "writing checkpoints under a job's locks"),
        ("store.postgres:PostgresStore._cursor", "writing records under a job's locks"),
    ],
)
def test_private_name_is_still_there(name, needed_for):
    def find():
        module, _, path = name.partition(":")
        found = import_module(f"langgraph.{module}")
        for part in path.split("."):
            found = getattr(found, part)

    expect(f"{name} is gone, which Signoff needs for {needed_for}.", find)


@pytest.mark.parametrize(
    ("ours", "theirs", "needed_for"),
    [
        ("ASKED", "INTERRUPT", "finding a task's questions"),
        ("ANSWERED", "RESUME", "finding a task's answers"),
        ("ERROR", "ERROR", "finding failed tasks"),
        ("NO_WRITES", "NO_WRITES", "marking a task as finished"),
        ("SENDS", "TASKS", "showing and editing what was sent to a node"),
        ("RETURN", "RETURN", "checking a @task's result"),
        ("PREVIOUS", "PREVIOUS", "recognising an @entrypoint"),
        ("PUSH", "PUSH", "telling apart the questions of sent tasks"),
        ("NULL_TASK", "NULL_TASK_ID", "dropping an answer that has no id"),
        ("CACHE", "CONFIG_KEY_CACHE", "keeping a cached result from replacing a question"),
        ("CHECKPOINTER", "CONFIG_KEY_CHECKPOINTER", "reading and ending subgraphs"),
        ("RUNTIME", "CONFIG_KEY_RUNTIME", "giving routers their context after an edit"),
        ("READ", "CONFIG_KEY_READ", "running routers after an edit"),
        ("WRITE", "CONFIG_KEY_SEND", "running routers after an edit"),
        ("_SCRATCHPAD", "CONFIG_KEY_SCRATCHPAD", "matching answers to questions"),
        ("_RESUME_MAP", "CONFIG_KEY_RESUME_MAP", "answering a task's later questions"),
        ("_RESUMING", "CONFIG_KEY_RESUMING", "comparing a resumed subgraph's input"),
        ("_TASK_ID", "CONFIG_KEY_TASK_ID", "telling which task asks"),
    ],
)
def test_constant_is_still_spelt_the_same(ours, theirs, needed_for):
    def compare():
        constants = import_module("langgraph._internal._constants")
        assert getattr(private(), ours) == getattr(constants, theirs)

    expect(f"{theirs} differs from Signoff's {ours}, which it needs for {needed_for}.", compare)


@check
def channels_that_make_nodes_due():
    """an edge's channel has another name, by which Signoff tells which nodes are due."""
    builder = StateGraph(State).add_sequence([(name, lambda _: None) for name in "abc"])
    names = builder.add_edge(START, "a").add_edge(["a", "b"], "c").compile().channels
    assert f"{private().BRANCH}a" in names
    assert any(name.startswith(private().JOIN) for name in names)
    assert [*filter(private().is_field, names)] == ["answer"]


@check
def saves_in_place():
    """a run's saves are handed to its thread pool otherwise, which Signoff spares for speed."""
    threads = set()

    class Saver(InMemorySaver):
        def put(self, *args):
            threads.add(threading.current_thread())
            return super().put(*args)

        def put_writes(self, config, writes, task_id, task_path=""):
            threads.add(threading.current_thread())
            super().put_writes(config, writes, task_id, task_path)

    private().install()
    graph = StateGraph(State).add_node(ask_twice).add_edge(START, "ask_twice").compile(Saver())
    ours = {"configurable": {"thread_id": "ours", private().HOOKS: None}}
    graph.invoke({}, ours, durability="sync")
    assert threads == {threading.current_thread()}
    graph.invoke({}, THREAD, durability="sync")
    assert len(threads) > 1  # Another program's run is left as it is.


@check
def state_without_fields():
    """a state with no fields has another channel, by which Signoff knows not to edit it."""
    assert private().ROOT in StateGraph(list).channels


@check
def paths_of_tasks():
    """a task's path is stored otherwise, by which Signoff reads waiting threads quickly."""
    builder = StateGraph(State).add_node("it", ask_twice).add_edge(START, "it")
    builder.add_conditional_edges(START, lambda _: [Send("it", {})])
    graph = builder.compile(InMemorySaver())
    graph.invoke({}, THREAD)
    stored = {write[3] for step in graph.checkpointer.writes.values() for write in step.values()}
    assert {f"{private().PULL_PATH}it", private().PUSH_PATH.format(0)} <= stored


@check
def ids_of_questions():
    """a question's id is made otherwise, by which Signoff matches each answer to its question."""
    graph = one_node(ask_twice)
    (first,) = graph.invoke({}, THREAD)[private().ASKED]
    namespace = f"it:{graph.get_state(THREAD).tasks[0].id}"
    (second,) = graph.invoke(Command(resume={first.id: "yes"}), THREAD)[private().ASKED]
    assert private().is_interrupt_id(first.id)
    assert first.id == private().interrupt_id(namespace, 0)
    assert second.id == private().interrupt_id(namespace, int(private().NUMBERS_QUESTIONS))


@check
def finished_tasks():
    """KNOWS_FINISHED_TASKS is wrongly true, so Signoff would not list a task's second question."""
    graph = one_node(ask_twice)
    graph.invoke({}, THREAD)
    graph.invoke(Command(resume="yes"), THREAD)
    assert graph.get_state(THREAD).tasks[0].result is None or not private().KNOWS_FINISHED_TASKS


@check
def hooks():
    """the hooks around `interrupt()` no longer work, so Signoff refuses to resume any thread."""
    assert import_module("signoff.engines.local.guard.self_test").fault() is None


@check
def handled_errors():
    """a handled error is marked otherwise, by which Signoff knows that its thread goes on."""
    if "error_handler" in inspect.signature(StateGraph.add_node).parameters:
        assert (
            import_module("langgraph._internal._constants").ERROR_SOURCE_NODE == private().HANDLED
        )


@check
def copy_of_a_checkpoint():
    """an update as COPY no longer drops a step's writes, by which Signoff asks a server again."""
    graph = one_node(ask_twice)
    graph.invoke({}, THREAD)
    graph.update_state(THREAD, None, as_node=private().COPY)
    assert (writes(graph), graph.get_state(THREAD).next) == (set(), ("it",))


@check
def drawn_breakpoints():
    """a drawing marks breakpoints otherwise, by which Signoff tells them from stopped runs."""
    drawn = one_node(ask_twice, interrupt_before=["it"]).get_graph()
    assert private().HAS_BREAKPOINT in drawn.nodes["it"].metadata


@check
def context_on_a_server():
    """the server no longer marks a run's context, by which Signoff resumes with the same one."""
    if server := find_spec("langgraph_api"):
        files = Path(server.origin).parent.rglob("*.py")
        assert any(private().CONTEXT_GIVEN.encode() in file.read_bytes() for file in files)


@check
def subgraph_without_checkpoints():
    """a subgraph with checkpointer=False fails under durability="sync", which Signoff runs with."""
    private()
    graph = one_node(one_node(lambda _: {"answer": "yes"}, checkpointer=False))
    assert graph.invoke({}, THREAD, durability="sync") == {"answer": "yes"}


@check
def update_of_a_command():
    """a Command's update is read otherwise, by which `signoff check` finds undeclared keys."""
    assert private().update_of(Command(update={"answer": "yes"})) == {"answer": "yes"}


@check
def function_of_a_task():
    """a @task keeps its function elsewhere, from which Signoff reads its questions and types."""
    decorated = task(ask_twice)
    assert (type(decorated), decorated.func) == (private().TaskFunction, ask_twice)


@check
def whole_value_of_a_delta_channel():
    """a DeltaChannel's whole value is marked otherwise, which Signoff writes in an edit."""
    if kind := getattr(channels, "DeltaChannel", None):
        channel = kind(lambda old, new: old + new, list)
        assert channel.from_checkpoint(private().whole_if_delta(channel, [1])).get() == [1]


@check
def types_of_a_schema():
    """a schema's types are listed otherwise, which Signoff allows a checkpoint to hold."""
    assert (Invoice.__module__, "Invoice") in private().types_named_by([Invoice])


@check
def settings_of_a_serializer():
    """a serializer keeps its settings elsewhere, which Signoff copies or refuses a graph for."""
    serde = JsonPlusSerializer(allowed_msgpack_modules=[("a", "B")], allowed_json_modules=True)
    assert private().is_standard_serializer(serde)
    assert private().allowlists_of(serde) == ({("a", "B")}, True)


@check
def parts_of_an_async_store():
    """an async store keeps its loop or deserializer elsewhere, which Signoff's workers need."""

    async def look():
        async with AsyncSqliteStore.from_conn_string(":memory:") as store:
            assert private().loop_of(store) is asyncio.get_running_loop()
            assert private().deserializer_of(store) is None

    asyncio.run(look())


@check
def sweeper_of_a_store():
    """a store keeps its sweeper elsewhere, which Signoff's copy for each run would then stop."""
    with SqliteStore.from_conn_string(":memory:", ttl={"default_ttl": 1}) as store:
        store.setup()
        sweeping = store.start_ttl_sweeper()
        private().copy_without_sweeper(store).stop_ttl_sweeper()
        is_alive = not sweeping.done()
        store.stop_ttl_sweeper()
    assert is_alive


@pytest.mark.parametrize("function", CHECKS)
def test_behaviour_is_still_the_same(function):
    expect(function.__doc__, function)


def private_uses(file):
    """Private imports from LangGraph, and whatever is spelt like one of its internal names."""
    internal = re.compile(
        r"__pregel|branch:to:|^join:|^__interrupt|langgraph[\w.]*\._"
        r"|^__(root|previous|return|no_writes|resume|error\w*|copy|input|context_provided)__$"
    )
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        match node:
            case ast.Import(names) | ast.ImportFrom(_, names):
                paths = (".".join([getattr(node, "module", ""), n.name]) for n in names)
                yield from filter(internal.search, paths)
            case ast.Constant(str(text)) if internal.search(text):
                yield text
            case ast.Attribute(owner, name) if name[0] == "_" and not name.endswith("__"):
                if ast.unparse(owner) not in ("self", "cls", "super()"):
                    yield name
            case ast.Constant(str(name)) | ast.keyword(str(name)) if re.fullmatch(
                r"_[a-z]\w+", name
            ):
                yield name


def test_no_other_module_uses_a_private_name():
    known = set(private_uses(FILE))
    assert {"__pregel_tasks", "langgraph.func._TaskFunction", "_update_as_tuples"} <= known
    found = [
        f"{file.relative_to(PACKAGE)}: {name}"
        for file in PACKAGE.rglob("*.py")
        for name in private_uses(file)
        # Other libraries have private attributes too.
        if file != FILE and (name in known or not re.fullmatch(r"_[a-z]\w+", name))
    ]
    assert not found, f"These belong in {FILE.name}: {found}"
