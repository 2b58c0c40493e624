"""Views and records go by what a listing or signoff.toml declares, for anyone's graph alike."""

import json
import re
import tomllib

import pytest

from signoff import Desk
from signoff.catalog.catalog import Catalog
from signoff.config.paths import SITE
from signoff.config.settings import Settings
from signoff.desk.maintenance import Maintenance
from signoff.domain.declared_views import View
from signoff.errors import InvalidInput
from signoff.ui.shell import access, shell
from signoff.ui.views import item_view, layouts
from tests.release.test_docs import blocks
from tests.ui.test_exact_text import item, words
from tests.ui.test_questions import Review

GRAPH = """
from typing import Any, TypedDict
from langgraph.graph import START, StateGraph
from signoff.kit import review

class State(TypedDict):
    data: Any

graph = StateGraph(State).add_node("ask", lambda state: review(state["data"]) and {} or {})
graph.add_edge(START, "ask")
"""
MANUAL = (SITE / "docs/settings.md").read_text()
EXAMPLES = [b for b in blocks(MANUAL, "toml") if "trips" in b]
DECLARED = tomllib.loads("".join(EXAMPLES))["graphs"]["trips"]
TRIP = {
    "legs": [
        {"leg_id": "a", "origin": "Oslo", "goal": "Rome", "seat": "4C", "meal": None},
        {"leg_id": "b", "origin": "Rome", "goal": ["Bari", "Pisa"]},
    ],
    "stays": [{"leg": "a", "nights": 1, "hotel_id": "H-77"}],
}
TODO = {"id": "t", "title": "Buy milk", "due_date": "2020-01-01", "status": "todo"}
ODD = [
    (("todos", "kim"), "list", ["a list"]),
    (("todos", "kim"), "other", {"items": ["of another graph"]}),
    (("todos", "kim"), "clash", TODO | {"record_owner": "somebody else"}),
    (("todos", "kim", "old"), "deeper", TODO),
    (("career",), "kim", {"contexts": "a text", "trails": None}),
    (("career",), "sam", {"contexts": [7], "trails": []}),
    (("career",), "ada", {"contexts": [], "notes": [{"said": "unknown list"}]}),
]


def project(folder, **listing):
    (folder / "trips.py").write_text(GRAPH)
    listed = {"graphs": {"trips": {"path": "./trips.py:graph", **listing}}}
    (folder / "langgraph.json").write_text(json.dumps(listed))
    return folder / "langgraph.json"


@pytest.fixture(params=["listing", "signoff.toml"])
def own(request, tmp_path):
    is_listed = request.param == "listing"
    graphs = project(tmp_path, **(DECLARED if is_listed else {}))
    config = None if is_listed else {"graphs": {"trips": DECLARED}}
    with Desk.open(tmp_path / "signoff.db", graphs, config=config) as desk:
        yield desk


@pytest.fixture
def bundled(tmp_path):
    with Desk.open(tmp_path / "signoff.db") as desk:
        yield desk


@pytest.fixture
def visit(monkeypatch):
    def visit(desk, name, **query):
        page = Review(desk)
        served = access.Served(desk, Settings(db="unused", auth="none"), has_login=False)
        monkeypatch.setattr(access, "_served", served)
        monkeypatch.setattr(shell, "user", page.user)
        page.visit(name, **query)
        return page.words

    return visit


def exported(desk):
    return [*map(json.loads, desk.as_user("lee").export("records", "jsonl").splitlines())]


def in_order(text, *parts):
    return re.search(".*".join(map(re.escape, parts)), text, re.DOTALL)


def test_a_declared_view_lays_out_a_proposal_and_hides_none_of_it(own, visit):
    (asked,) = own.wait(own.submit("trips", {"data": TRIP | {"budget": 900}}).id).items
    page = visit(own, "review", item=asked.id)
    drawn = ["900", "so-timeline", "Oslo to Rome", "4C", "Stay 1", "1 night", "H-77", "Leg 2"]
    assert in_order(page, *drawn, "Bari, Pisa", "Leg id: a", "Blank: Meal")


def test_declared_records_are_shown_exported_and_forgotten_by_their_owner(own, visit):
    for namespace in [("trips", "kim"), ("trips", "sam"), ("todos", "kim")]:
        own.store.put(namespace, "1", TRIP)

    assert in_order(visit(own, "records"), "kim", "Oslo to Rome", "sam", "Oslo to Rome")
    rows = exported(own)
    assert {"kind": "stay", "owner": "sam"} | TRIP["stays"][0] in rows
    assert {"kind": "todos/kim", "key": "1", "value": TRIP} in rows

    erased = Maintenance(own.core).forget("kim", by="lee")
    assert (erased.records, erased.unsure) == ([(("trips", "kim"), "1")], ["todos/{owner}"])
    assert own.as_user("lee").owners() == ["sam"]


def test_a_proposal_is_no_cv_for_the_names_of_its_keys():
    passages = [{"position": "first", "doc_id": "D-1"}, {"position": "second", "id": "D-2"}]
    drawn = item_view.proposal(item({"signoff": 1, "data": {"contexts": passages}}))
    assert in_order(words(drawn), "first", "D-1", "second", "D-2")
    assert "so-timeline" not in drawn.markup


def test_the_bundled_records_keep_their_rows(bundled):
    job, trail = {"context_id": "c", "position": "Cook"}, {"trail_id": "t", "skill": "Go"}
    bundled.store.put(("career",), "K.m", {"contexts": [job], "trails": [trail]})
    bundled.store.put(("todos", "%4B%2Em"), "t", TODO)
    assert exported(bundled) == [
        {"kind": kind, "owner": "K.m"} | fields
        for kind, fields in [("job", job), ("trail", trail), ("todo", TODO)]
    ]
    assert len(Maintenance(bundled.core).forget("K.m", by="lee").records) == 2


def test_an_invoices_own_kind_gets_a_column_beside_that_of_its_row(bundled):
    invoice = {"vendor": "Quill", "number": "7", "lines": [], "total": 0}
    bundled.store.put(("invoices", "kim"), "7", invoice | {"kind": "credit_note"})
    assert exported(bundled) == [
        {"kind": "invoice", "owner": "kim", "record_kind": "credit_note", **invoice}
    ]


def test_a_record_of_another_shape_is_shown_and_exported_as_it_is(bundled, visit):
    for record in [*ODD, (("todos", "kim"), "t", TODO)]:
        bundled.store.put(*record)

    rows = exported(bundled)
    for namespace, key, value in ODD:
        assert {"kind": "/".join(namespace), "key": key, "value": value} in rows
    assert bundled.as_user("lee").export("records", "csv")
    page = visit(bundled, "records")
    for said in ["a list", "of another graph", "somebody else", "a text", "unknown list"]:
        assert said in page
    assert in_order(page, "Buy milk", "To do", "Overdue", "Due 2020-01-01")


@pytest.mark.parametrize("record", [None, [], {"legs": "none"}, {"legs": [1]}, {"stays": []}])
def test_a_view_leaves_alone_what_has_another_shape(record):
    assert layouts.draw(View.model_validate(DECLARED["view"]), record) is None


@pytest.mark.parametrize(
    ("listing", "said"),
    [
        ({"view": {"titel": []}}, "view: titel"),
        ({"view": {"title": ["name"]}}, "'name' should name fields in braces"),
        ({"records": [{"namespace": ["user-{owner}"]}]}, "once and alone"),
        ({"records": [{"namespace": ["*"], "key": "{owner}"}]}, "a label of its own"),
        ({"records": [{"namespace": ["notes"], "tool": "notes"}]}, "a tool needs {owner}"),
    ],
)
def test_a_faulty_declaration_stops_the_start(tmp_path, listing, said):
    with pytest.raises(InvalidInput, match=re.escape(said)):
        Catalog(project(tmp_path, **listing))


def test_the_core_names_no_part_of_a_bundled_workflow():
    names = re.compile(r'"(career|todos?|contexts|trails|position|company|cold_start)"')
    files = [*SITE.glob("signoff/**/*.py"), *SITE.glob("pages/*.py")]
    assert {file.name for file in files if names.search(file.read_text())} == {"samples.py"}
