"""Every catalog has `approval`, which shows only once it is used and yields to a project's own."""

import pytest

from signoff import Conflict, NotFound
from signoff.catalog.catalog import Catalog
from signoff.desk.maintenance import Maintenance
from tests.support import flows

REQUEST = {"title": "Refund", "data": {"amount": 40}}


def names(desk):
    return [workflow.name for workflow in desk.as_user("ann").workflows()]


@pytest.fixture
def own():
    """A project's graphs, of which one is named `approval`."""
    return {"approval": flows.graphs()["chain"]}


@pytest.mark.parametrize("source", [None, {}, "langgraph.json"])
def test_it_is_found_by_name_and_is_in_no_list(source):
    catalog = Catalog(source)
    assert (catalog["approval"].for_callers, catalog["approval"].offered) == (True, False)
    assert "approval" not in [entry.name for entry in catalog]
    with pytest.raises(NotFound) as refusal:
        catalog["other"]
    assert "approval" not in str(refusal.value)


def test_it_is_neither_loaded_nor_listed_until_it_has_a_thread(desk):
    desk.refresh()
    assert "approval" not in names(desk)
    assert desk.core.catalog["approval"]._loaded is None
    desk.submit("approval", REQUEST)
    assert "approval" in names(desk)


def test_a_projects_own_graph_of_that_name_wins(own):
    assert [(e.name, e.for_callers) for e in Catalog(own).all()] == [("approval", False)]


def test_another_programs_thread_of_that_name_is_left_alone(desk, outside, own):
    graph, config = outside("approval", "theirs", own["approval"])
    graph.invoke({"amount": 40}, config)
    desk.refresh()
    assert (desk.as_user("ann").threads(), desk.waiting()) == ([], [])


def test_another_projects_jobs_of_that_name_are_left_to_it(open_desk, start, own):
    with_own = open_desk(own)
    theirs = start(with_own, "approval")
    with_own.close()
    idle = open_desk(own, workers=0)
    idle.decide(theirs.items[0].id, "reply", "yes", by="ann")

    desk = open_desk(workers=1)
    assert "approval" not in names(desk)
    # Its one worker takes decisions before starts, so it has passed theirs by now.
    assert desk.wait(desk.submit("approval", REQUEST).id).status == "waiting"
    assert desk.thread(theirs.id).status == "running"

    assert open_desk(own).wait(theirs.id).status == "done"
    assert Maintenance(desk.core).prunable(0) == {}
    with pytest.raises(Conflict, match="lacks its graph"):
        desk.send(theirs.id, REQUEST, by="ann")
