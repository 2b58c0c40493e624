"""signoff.toml: how it is found and checked, and which one is in force."""

import json

import pytest

from signoff import Desk, InvalidInput
from tests.support import flows


def graphs():
    looping = flows.line(again=flows.doing("again")).add_edge("again", "again")
    return {"contextual": flows.contextual(), "looping": looping}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[graphs.looping]\nvolatil = []", "graphs.looping.volatil: did you mean volatile"),
        ("[graph.looping]", "unknown key, graph: did you mean graphs"),
        ("[graphs.loping]", "no graph named 'loping'"),
        (
            "[graphs.looping]\nvolatile = 'id'",
            "at graphs.looping.volatile: input should be a valid list",
        ),
        ("[graphs.looping]\nstep_limit = 0", "at graphs.looping.step_limit"),
        ("[graphs.looping]\nresume_with = 'settings'", "module:function"),
        ("[graphs.looping]\nresume_with = 'nowhere:settings'", "could not be loaded"),
        ("[graphs.contextual]\ncontext = { regio = 'eu' }", "did you mean region"),
        ("[graphs.looping", "not valid TOML"),
    ],
)
def test_a_fault_stops_the_start_with_a_sentence_that_names_it(tmp_path, db, text, said):
    (file := tmp_path / "signoff.toml").write_text(text)
    with pytest.raises(InvalidInput, match=said):
        Desk.open(db, graphs(), config=file)
    assert not db.exists()


def test_a_file_from_windows_reads_the_same(tmp_path, db):
    file = tmp_path / "signoff.toml"
    file.write_bytes("[graphs.looping]\r\nvolatile = ['é']\r\n".encode("utf-8-sig"))
    with Desk.open(db, graphs(), config=file, workers=0) as desk:
        assert desk.core.catalog.config.of("looping").volatile == ["é"]


@pytest.mark.parametrize(("own_limit", "steps"), [(None, 7), (4, 4)])
def test_a_loop_is_stopped_at_the_step_limit_unless_the_graph_has_one(db, world, own_limit, steps):
    graph = graphs()["looping"].compile()
    graph = graph.with_config(recursion_limit=own_limit) if own_limit else graph
    with Desk.open(db, {"g": graph}, config={"graphs": {"g": {"step_limit": 7}}}) as desk:
        thread = desk.wait(desk.submit("g", {}, configurable={"world": str(world.folder)}).id)
    assert (thread.status, len(world.effects())) == ("failed", steps)
    assert ("step_limit" in thread.error) == (own_limit is None)


def test_a_running_process_follows_the_config_that_is_in_force(db):
    def limit(steps):
        return {"graphs": {"looping": {"step_limit": steps}}}

    with Desk.open(db, graphs(), config=limit(5), workers=0) as first:
        Desk.open(db, graphs(), config=limit(6), workers=0).close()
        first.refresh()
        with Desk.open(db, graphs(), workers=0) as without:
            found = [desk.core.catalog.config.of("looping").step_limit for desk in (first, without)]
    assert found == [6, 6]


def test_a_found_file_replaces_none_until_it_is_loaded(tmp_path, signoff):
    project = tmp_path / "project"
    project.mkdir()
    (project / "graph.py").write_text(
        "from uuid import uuid4\nfrom langgraph.types import interrupt\n"
        "from tests.support.flows import line\n"
        "graph = line(ask=lambda state: {'answers': [interrupt({'id': uuid4().hex})]})\n"
    )
    (project / "langgraph.json").write_text(json.dumps({"graphs": {"g": "graph.py:graph"}}))
    (project / "signoff.toml").write_text("[graphs.g]\nstep_limit = 9\n")
    named = ("--graphs", "project/langgraph.json", "--json")
    (item,) = json.loads(signoff("submit", "g", "--input", "{}", *named))["items"]

    (project / "signoff.toml").write_text("[graphs.g]\nvolatile = ['id']\n")
    assert "`signoff config load`" in signoff("decide", item["id"], "reply", "ok", *named, status=1)
    (item,) = json.loads(signoff.out)["items"]
    assert "changed id" in signoff("show", item["id"], *named[:2])

    signoff("config", "load", "project/signoff.toml", *named[:2])
    assert json.loads(signoff("decide", item["id"], "reply", "ok", *named))["status"] == "done"
    assert signoff.err == ""
