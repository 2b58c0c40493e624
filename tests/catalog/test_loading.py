"""Projects as people lay them out, each loaded from its own langgraph.json."""

import json
import os
import sys
from textwrap import dedent

import pytest
from langgraph.store.sqlite import SqliteStore

from signoff import Desk, InvalidInput

BUILDER = """
from contextlib import asynccontextmanager, contextmanager
from typing import TypedDict
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint
from langgraph.graph import StateGraph
from langgraph.types import interrupt

class State(TypedDict, total=False):
    said: str

def build(mark="", node=None):
    ask = node or (lambda state: {"said": interrupt("Well?") + mark})
    return StateGraph(State).add_node("ask", ask).set_entry_point("ask")
"""
EXPORTS = {
    "builder": "graph = build('!')",
    "own checkpointer": "graph = build('!').compile(checkpointer=InMemorySaver())",
    "entrypoint": "graph = entrypoint()(lambda input: {'said': interrupt('Well?') + '!'})",
    "factory": "def graph(): return build('!')",
    "configured factory": "def graph(config): return build(config['configurable'].get('mark', ''))",
    "optional config": "def graph(cfg: 'RunnableConfig' = None): return build(cfg and '!')",
    "runtime": "def graph(rt: 'ServerRuntime'): return build('!' if rt.execution_runtime else '')",
    "async factory": "async def graph(config): return build('!').compile()",
    "context manager": """
        @contextmanager
        def graph(config):
            held = ["!"]
            yield build(node=lambda state: {"said": interrupt("Well?") + held[0]})
            held.clear()
        """,
    "async context manager": """
        @asynccontextmanager
        async def graph():
            held = ["!"]
            yield build(node=lambda state: {"said": interrupt("Well?") + held[0]})
            held.clear()
        """,
    "entered once": "graph = contextmanager(lambda: (yield build('!')))()",
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(os, "environ", dict(os.environ))
    modules = dict(sys.modules)

    def project(files, **manifest):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        (tmp_path / "langgraph.json").write_text(json.dumps({"dependencies": ["."]} | manifest))
        return Desk.open(tmp_path / "signoff.db", tmp_path / "langgraph.json")

    yield project
    for name in [name for name in sys.modules if name.partition(".")[0] in ("graphs", "app")]:
        del sys.modules[name]
    sys.modules.update(modules)


def said(desk, graph="g"):
    thread = desk.wait(desk.submit(graph, {}, configurable={"mark": "!"}).id)
    desk.decide(thread.items[0].id, "reply", "yes", by="lee")
    return desk.wait(thread.id).values["said"]


@pytest.mark.parametrize("export", EXPORTS)
def test_every_kind_of_export_runs(project, export):
    files = {"flow.py": BUILDER + dedent(EXPORTS[export])}
    with project(files, graphs={"g": "./flow.py:graph"}) as desk:
        assert said(desk) == "yes!"


@pytest.mark.parametrize(
    ("folder", "importing", "entry", "dependencies"),
    [
        ("src/shop", "shop.parts", "./src/shop/flow.py:graph", ["."]),
        ("src/shop", ".parts", "shop.flow:graph", ["."]),
        ("graphs", "graphs.parts", {"path": "graphs/flow.py:graph", "description": "Asks"}, ["."]),
        ("app", "app.parts", "app.flow:graph", ["."]),
        ("my-agent", ".parts", "./my-agent/flow.py:graph", ["langchain"]),
        ("backend/shop", "shop.parts", "shop.flow:graph", ["backend"]),
        (".agents", ".parts", "./.agents/flow.py:graph", ["."]),
        ("agent", "parts", "./agent/flow.py:graph", ["./agent"]),
    ],
)
def test_every_layout_imports(project, folder, importing, entry, dependencies):
    import graphs.upsert_trail  # noqa: F401 - Signoff's own `graphs` must be in the way

    files = {
        f"{folder}/parts.py": BUILDER,
        f"{folder}/flow.py": f"from {importing} import *\ngraph = build('!')",
    }
    files |= {} if importing == "parts" else {f"{folder}/__init__.py": ""}
    with project(files, graphs={"g": entry}, dependencies=dependencies) as desk:
        assert said(desk) == "yes!"


@pytest.mark.parametrize("env", [".env", {"SHOP_MARK": "?!"}])
def test_env_is_applied_before_importing(project, env):
    files = {
        ".env": 'SHOP_MARK="?!"',
        "flow.py": BUILDER + "import os\ngraph = build(os.environ['SHOP_MARK'])",
    }
    with project(files, graphs={"g": "flow.py:graph"}, env=env) as desk:
        assert said(desk) == "yes?!"


@pytest.mark.parametrize("file", ["flow.v2.py", "mailbox/flow.py"])
def test_a_file_that_no_import_could_name_loads(project, file):
    with project({file: BUILDER + "graph = build('!')"}, graphs={"g": f"{file}:graph"}) as desk:
        assert said(desk) == "yes!"


def test_a_factory_that_changes_its_nodes_runs_nothing(project):
    factory = (
        "def graph(c): return build().add_node(c['configurable'].get('mark', 'b'), lambda s: s)"
    )
    with project({"flow.py": BUILDER + factory}, graphs={"g": "flow.py:graph"}) as desk:
        thread = desk.wait(desk.submit("g", {}, configurable={"mark": "other"}).id)
        assert "the same nodes" in thread.error


def test_a_graph_that_fails_to_load_is_listed_while_the_others_work(project):
    files = {
        "flow.py": BUILDER + "graph = build('!')\nnumber = 7",
        "broken.py": "import no_such_thing",
    }
    entries = {
        "g": "flow.py:graph",
        "a": "broken.py:graph",
        "b": "gone.py:graph",
        "c": "flow.py:number",
    }
    with project(files, graphs=entries, env="missing.env") as desk:
        errors = [workflow.error for workflow in desk.as_user("lee").workflows()]
        assert errors[0] is None
        for error, cause in zip(
            errors[1:], ["no_such_thing", "no file", "it is a int"], strict=True
        ):
            assert cause in error
        with pytest.raises(InvalidInput, match="no_such_thing"):
            desk.submit("a", {})
        assert said(desk) == "yes!"


def test_the_store_searches_by_the_projects_index(project):
    files = {
        "embed.py": "def embed(texts): return [[t.count('a') + 0.1, t.count('b')] for t in texts]"
    }
    index = {"embed": "./embed.py:embed", "dims": 2, "fields": ["text"]}
    with project(files, graphs={}, store={"index": index}) as desk:
        for text in ("aaa", "bbb"):
            desk.store.put(("notes",), text, {"text": text})
        nearest = [desk.store.search(("notes",), query=query)[0].key for query in "ab"]
        assert nearest == ["aaa", "bbb"]


KEEPING = (
    BUILDER
    + """
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from langgraph.checkpoint.serde.encrypted import EncryptedSerializer
from langgraph.config import get_store
from langgraph.store.memory import InMemoryStore
from langgraph.store.sqlite import AsyncSqliteStore

@dataclass
class Money:
    cents: int

def save(state):
    get_store().put(("notes",), "n", {"said": interrupt("Well?")})
    return {"said": "saved"}

money = build(node=lambda state: {"said": interrupt("Well?") and Money(5)})
third = build(node=lambda state: {"said": interrupt("Well?") and Fraction(1, 3)})
saving = build(node=save)
index = {"dims": 1, "embed": lambda texts: [[1.0] for _ in texts]}
indexed, embed = saving.compile(store=InMemoryStore(index=index)), index["embed"]

def store():
    return AsyncSqliteStore.from_conn_string(str(Path(__file__).with_name("own.db")))

@asynccontextmanager
async def saver():
    yield InMemorySaver(serde=EncryptedSerializer(cipher=None))
"""
)


@pytest.mark.parametrize(
    ("graph", "serde", "value"),
    [
        ("money", {"allowed_msgpack_modules": [["app", "Money"]]}, "Money(cents=5)"),
        ("money", {"allowed_msgpack_modules": True}, "Money(cents=5)"),
        ("third", {"pickle_fallback": True}, "Fraction(1, 3)"),
    ],
)
def test_the_projects_serializer_settings_are_followed(project, graph, serde, value):
    listed = {"graphs": {"g": f"app:{graph}"}, "checkpointer": {"serde": serde, "ttl": {}}}
    with project({"app.py": KEEPING}, **listed) as desk:
        assert repr(said(desk)) == value


@pytest.mark.parametrize("path", ["./app.py:store", "app.store"])
def test_the_projects_own_store_is_the_one_written(project, tmp_path, path):
    with project({"app.py": KEEPING}, graphs={"g": "app:saving"}, store={"path": path}) as desk:
        assert (said(desk), desk.store.get(("notes",), "n")) == ("saved", None)
    with SqliteStore.from_conn_string(str(tmp_path / "own.db")) as store:
        assert store.get(("notes",), "n").value == {"said": "yes"}


def test_the_projects_index_stands_in_for_one_in_memory(project):
    store = {"index": {"embed": "./app.py:embed", "dims": 1}}
    with project({"app.py": KEEPING}, graphs={"g": "app:indexed"}, store=store) as desk:
        assert said(desk) == "saved"
        assert desk.store.search(("notes",), query="yes")[0].score == 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"encryption": {"path": "./app.py:keys"}}, "cannot encrypt"),
        ({"env": {"LANGGRAPH_AES_KEY": "k" * 16}}, "cannot encrypt"),
        ({"checkpointer": {"path": "./app.py:saver"}}, "are encrypted"),
        ({"checkpointer": {"ttl": {"default_ttl": 60}}}, "checkpointer.ttl"),
        ({"checkpointer": {"backend": "mongo"}}, "checkpointer.backend"),
        ({"checkpointer": {"serde": {"compress": True}}}, "checkpointer.serde.compress"),
        ({"store": {"ttl": {"default_ttl": 60}}}, "store.ttl"),
    ],
)
def test_a_setting_that_cannot_be_followed_refuses_the_graph(project, settings, cause):
    desk = project({"app.py": KEEPING}, graphs={"g": "app:saving"}, **settings)
    with desk, pytest.raises(InvalidInput, match=cause):
        desk.submit("g", {})
