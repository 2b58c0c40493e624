"""Sound graphs pass every line, and each faulty one fails its own."""

import json

import pytest

from signoff import check as checks
from signoff.catalog.catalog import Catalog
from tests.check import graphs

BUNDLED = [entry for entry in Catalog(None) if entry.offered]


def unpassed(report):
    return [line for line in report.lines if line.verdict != "PASS"]


def failures(report):
    return [line for line in report.lines if line.verdict == "FAIL"]


@pytest.mark.parametrize("entry", BUNDLED, ids=lambda entry: entry.name)
def test_a_bundled_graph_passes_every_line(entry):
    text = entry.examples[1 if entry.name == "agent" else 0]
    report = checks.check(Catalog(None), entry.name, text, approve_all=True)
    assert (len(report.lines), unpassed(report)) == (9, [])


@pytest.mark.parametrize("make", graphs.SOUND)
def test_a_sound_graph_passes_and_its_approved_action_runs_once(check, make):
    assert unpassed(check(make, approve_all=True)) == []
    assert graphs.effects.count("pay") == 1
    assert "refund" not in graphs.effects


@pytest.mark.parametrize("make", graphs.SOUND)
def test_without_answers_nothing_guarded_runs_and_the_rest_is_held(check, make):
    report = check(make)
    assert "pay" not in graphs.effects
    assert failures(report) == []
    assert {line.verdict for line in report.lines[3:]} == {"HOLD"}


@pytest.mark.filterwarnings("ignore:`durability` has no effect")
@pytest.mark.parametrize(
    ("make", "number", "node", "said"),
    [
        (graphs.misspelt_key, 1, "draft", "'amuont'"),
        (graphs.misspelt_key_in_a_subgraph, 1, "inner/draft", "'amuont'"),
        (graphs.replaced_messages, 2, "answer", "'history'"),
        (graphs.clashing_writes, 2, "left", "left and right"),
        (graphs.unmapped_route, 3, "draft", "returned 'no'"),
        (graphs.unmapped_route_not_taken, 3, "draft", "may return 'no'"),
        (graphs.route_to_nowhere, 3, "draft", "'reveiw'"),
        (graphs.goto_nowhere, 3, "draft", "'reveiw'"),
        (graphs.endless, 3, "draft", "no way to the end"),
        (graphs.changing_question, 4, "review", "at amount"),
        (graphs.changing_second_question, 4, "review", "something else"),
        (graphs.asks_only_once, 4, "review", "did not ask"),
        (graphs.model_before_the_question, 5, "review", "the model Model"),
        (graphs.tool_beside_the_question, 5, "tools", "again: the tool look_up. Effects"),
        (graphs.subgraph_without_checkpoints, 6, "inner/review", "no checkpoints"),
        (graphs.forgets_at_a_pause, 6, "review", "'session'"),
        (graphs.forgets_after_a_failure, 7, "pay", "'session'"),
        (graphs.undeclared_type, 8, "draft", "Invoice"),
        (graphs.unstorable_value, 8, "draft", "'extra' cannot be stored"),
        (graphs.secret_in_the_state, 8, "log_in", "extra.headers.0"),
        (graphs.secret_in_a_message, 8, "log_in", "artifact.password"),
    ],
)
def test_a_faulty_graph_fails_its_line_and_names_the_node(check, make, number, node, said):
    found = failures(check(make, approve_all=True))
    assert [(line.number, line.node) for line in found] == [(number, node)]
    assert said in found[0].detail
    assert found[0].fix


@pytest.mark.parametrize(
    ("make", "number"),
    [
        (graphs.changing_question, 4),
        (graphs.asks_only_once, 4),
        (graphs.model_before_the_question, 5),
        (graphs.swallowed_question, 6),
    ],
)
def test_a_fault_at_the_first_pause_is_found_with_no_answer(check, make, number):
    assert [line.number for line in failures(check(make))] == [number]
    assert "pay" not in graphs.effects


@pytest.mark.parametrize("options", [{}, {"approve_all": True}])
def test_nodes_run_as_often_as_was_said(check, options):
    check(graphs.chain, **options)
    assert graphs.effects == ["draft", "review", "review"] + ["pay"] * len(options)


@pytest.mark.parametrize("make", [graphs.fan_out, graphs.asynchronous])
def test_a_node_is_made_to_fail_beside_a_finished_sibling(check, make):
    assert "kept the work of" in check(make, approve_all=True).lines[6].detail


def test_ctrl_c_in_a_node_gives_no_report(check):
    def interrupted(state):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        check(lambda: graphs.line(draft=interrupted))


def test_an_allowed_type_passes(check):
    allowed = [f"{graphs.__name__}.Invoice"]
    assert unpassed(check(graphs.undeclared_type, approve_all=True, allow_types=allowed)) == []


def test_a_graphs_own_error_holds_the_lines_and_shows_no_secret(check, capfd):
    report = check(graphs.secret_in_an_error, {"extra": {"password": "hunter2!"}})
    told = json.dumps(report.as_json()) + "".join(capfd.readouterr())
    assert (report.lines[0].verdict, report.lines[0].node) == ("HOLD", "log_in")
    assert "[hidden] and [hidden] were refused" in told
    assert "the input, at extra.password" in told
    assert graphs.KEY not in told
    assert "hunter2" not in told


def test_a_secret_of_the_environment_is_found_under_any_name(check, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "0123456789abcdefgh")
    (found,) = failures(check(lambda: graphs.line(a=lambda _: {"extra": "?k=0123456789abcdefgh"})))
    assert (found.number, found.node) == (8, "a")
