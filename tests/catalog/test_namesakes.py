"""A project's graph that has a bundled one's name, and a desk for which no graphs were named."""

import pytest

from signoff import Desk, NotFound
from signoff.config.paths import SITE
from tests.support import ruled

REFUND = {"data": {"amount": 40}}


def test_the_bundled_graph_neither_reads_nor_runs_the_projects_threads(db):
    with Desk.open(db, {"agent": ruled.inbox}) as desk:
        waiting = desk.wait(desk.submit("agent", REFUND).id)
    with Desk.open(db, {"agent": ruled.inbox}, workers=0) as clerk:
        stored = clerk.submit("agent", REFUND)

    with Desk.open(db) as default:
        default.refresh()
        assert default.wait(default.submit("todo", "Remind me to call May").id).items
        assert default.thread(waiting.id).items == waiting.items
        assert [event.kind for event in default.history(stored.id)] == ["submitted"]
        with pytest.raises(NotFound):
            default.submit("agent", "What is 2 + 2?")


def test_another_programs_thread_is_left_until_its_graph_is_named(db, outside):
    graph, config = outside("agent", "theirs", ruled.inbox)
    graph.invoke(REFUND, config)
    with Desk.open(db) as default:
        default.refresh()
        assert default.as_user("lee").threads() == []
    with Desk.open(db, {"agent": ruled.inbox}) as desk:
        assert desk.thread("theirs").status == "waiting"


def test_naming_the_bundled_graphs_takes_none_of_them_away(db):
    Desk.open(db, SITE / "langgraph.json", workers=0).close()
    with Desk.open(db) as default:
        assert default.wait(default.submit("agent", "What is 2 + 2?").id).status == "done"
