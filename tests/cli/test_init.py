"""`signoff init` gives a project the files that it lacks."""

import json
import re
import sys
import tomllib

import pytest
from typer.testing import CliRunner

from signoff import Desk, InvalidInput
from signoff.cli import app

AGENT = """
from dataclasses import dataclass
from typing import TypedDict
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

class State(TypedDict, total=False):
    amount: int
    paid: bool

@dataclass
class Context:
    region: str = "eu"

def confirm(state):
    answer = interrupt({"question": "Pay?", "amount": state["amount"]})
    return {"paid": True} if answer["approved"] else {}

def build():
    return StateGraph(State, context_schema=Context).add_node(confirm).add_edge(START, "confirm")

builder = build()
graph = builder.compile()
"""


@pytest.fixture
def init(tmp_path, monkeypatch):
    """Runs the command in this process, in a project of the given files."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", sys.dont_write_bytecode)

    def init(files, *arguments):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content)
        return CliRunner().invoke(app, ["init", *arguments], catch_exceptions=False).output

    return init


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_project_goes_from_nothing_to_an_approval(signoff, tmp_path):
    package = tmp_path / "backend/src/shop"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text("import os\nos.environ['SHOP_KEY']")
    (package / "refunds.py").write_text("import shop" + AGENT)
    (tmp_path / ".env").write_text("SHOP_KEY=1")

    said = signoff("init", "support=backend/src/shop/refunds.py:build")

    assert "signoff check support --graphs langgraph.json" in said
    assert json.loads((tmp_path / "langgraph.json").read_text()) == {
        "dependencies": [".", "./backend"],
        "graphs": {"support": "./backend/src/shop/refunds.py:build"},
        "env": ".env",
    }
    written = (tmp_path / "signoff.toml").read_text()
    assert tomllib.loads(written) == {}
    (tmp_path / "signoff.toml").write_text(re.sub(r"(?m)^# ?", "", written))
    assert 'context = { region = "eu" }' in written
    named = {"SIGNOFF_GRAPHS": "langgraph.json"}
    thread = json.loads(signoff("submit", "support", "--input", '{"amount": 4}', "--json", **named))
    (item,) = thread["items"]
    assert item["actions"] == ["approve", "cancel"]
    done = json.loads(signoff("decide", item["id"], "approve", "--json", **named))
    assert done["values"] == {"amount": 4, "paid": True}


@pytest.mark.parametrize(
    ("files", "named", "listed"),
    [
        ({"agent.py": AGENT}, "agent.py", {"agent": "./agent.py:graph"}),
        (
            {"src/billing/graph.py": AGENT},
            "billing.graph:build",
            {"billing": "billing.graph:build"},
        ),
        (
            {"flows/pay.py": "import pay_tools" + AGENT, "flows/pay_tools.py": ""},
            "flows/pay.py:graph",
            {"pay": "./flows/pay.py:graph"},
        ),
    ],
    ids=["a bare file", "a module", "a script that imports its neighbour"],
)
def test_a_graph_is_found_and_named(init, tmp_path, files, named, listed):
    init(files, named)
    manifest = json.loads((tmp_path / "langgraph.json").read_text())
    assert (manifest["graphs"], "env" in manifest) == (listed, False)
    with Desk.open(tmp_path / "signoff.db", tmp_path / "langgraph.json", workers=0) as desk:
        assert [each.error for each in desk.as_user("lee").workflows()] == [None]


@pytest.mark.parametrize(
    ("source", "named", "said"),
    [
        (AGENT, [], "name your graphs"),
        (AGENT, ["agent.py:graph", "other.py:graph"], "no file other.py"),
        (AGENT, ["agent.py:graph", "x=agent.py:grahp"], "no attribute 'grahp'"),
        (AGENT, ["agent.py:Context"], "not a LangGraph graph"),
        (AGENT, ["agent.py:graph", "agent.py:build"], "Two graphs would be called 'agent'"),
        (AGENT, ["=agent.py"], "should read"),
        (AGENT + "other = build().compile()", ["agent.py"], r"several graphs \(graph, other\)"),
        ("x = 1", ["agent.py"], "holds no graph"),
        ("import not_installed", ["agent.py"], "No module named 'not_installed'"),
    ],
    ids=lambda value: "" if "\n" in value else None,
)
def test_an_error_writes_nothing(init, tmp_path, source, named, said):
    with pytest.raises(InvalidInput, match=said):
        init({"agent.py": source}, *named)
    assert [*contents(tmp_path)] == [tmp_path / "agent.py"]


def test_it_overwrites_nothing(init, tmp_path):
    manifest = '{"graphs": {"my.shop": "agent.py:graph"}}'
    init({"agent.py": AGENT, "langgraph.json": manifest})
    assert (tmp_path / "langgraph.json").read_text() == manifest
    assert '# [graphs."my.shop".questions.confirm]' in (tmp_path / "signoff.toml").read_text()
    (tmp_path / "signoff.toml").write_text("# Mine")
    before = contents(tmp_path)

    said = init({}, "other=agent.py:graph")

    assert contents(tmp_path) == before
    assert "Left langgraph.json as it is" in said
    assert "Left signoff.toml as it is" in said
