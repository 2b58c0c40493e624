"""Any graph can tell an imported input from another, wherever its threads live."""

from tests.desk.test_import_results import imported
from tests.support.server_graphs import importable
from tests.support.sides import everywhere


@everywhere
def test_a_graph_is_told_that_its_input_was_imported_also_when_it_resumes(open_desk, side):
    desk = open_desk(None if side == "server" else {"importable": importable()})
    look = imported(desk, {"a.jsonl": '{"amount": 7}'}, name="importable")
    desk.wait(desk.submit("importable", {"amount": 7}).id)
    row, typed = desk.waiting()
    assert (row.data["imported"], typed.data["imported"]) == (True, None)
    assert look().summary == "1 row waits for review."

    desk.decide(row.id, "reply", "go", by="lee")

    assert desk.wait(row.thread_id).status == "done"
    assert (look().summary, look().is_complete) == ("1 row has been reviewed.", True)
