"""What the Import tab says of its rows, and the Unassigned page's way back."""

import pytest
from langgraph.checkpoint.sqlite import SqliteSaver

from signoff import Desk
from signoff.config.settings import Settings
from signoff.ui.shell import access, shell
from tests.desk.test_import_results import LOST, MIXED, graph
from tests.desk.test_unknown_graphs import twins
from tests.ui.test_held import Inbox, words

GRAPHS = {"g": graph, **twins()}


@pytest.fixture
def inbox(tmp_path, monkeypatch):
    file = str(tmp_path / "signoff.db")
    with Desk.open(file, GRAPHS, workers=0) as desk:
        inbox = Inbox(desk, file)
        served = access.Served(desk, Settings(db=file, auth="none"), has_login=False)
        monkeypatch.setattr(access, "_served", served)
        monkeypatch.setattr(shell, "user", inbox.user)
        monkeypatch.setattr("signoff.desk.import_results._PAUSE_FACTOR", 0)
        yield inbox


def press(app, label):
    next(button for button in app.button if button.label == label).click()
    return words(app.run())


@pytest.mark.parametrize(
    ("table", "tone", "lost"),
    [("text\nask", "good", []), ("text\nask\nfinish", "warn", []), (MIXED, "bad", LOST)],
)
def test_an_import_is_green_only_once_every_row_has_reached_a_review(inbox, table, tone, lost):
    app = inbox.open("new", tab="Import")
    app.file_uploader[0].set_value([("a.csv", table.encode(), "text/csv")]).run()
    said = press(app, next(b.label for b in app.button if b.label.startswith("Import ")))
    assert "not read yet" in said and "No worker is running for" in said
    assert "so-good" not in said

    with Desk.open(inbox.file, GRAPHS) as working:
        for thread in inbox.user().threads():
            working.wait(thread.id)

    said = words(app.run())
    assert f"so-notice so-{tone}" in said and ("so-good" in said) == (tone == "good")
    assert all(sentence in said for sentence in lost)


def test_an_admin_takes_an_assignment_back(inbox):
    theirs = twins()["right"]
    with SqliteSaver.from_conn_string(inbox.file) as theirs.checkpointer:
        for name in "abc":
            theirs.invoke({"amount": 40}, {"configurable": {"thread_id": name}})
    inbox.desk.refresh()
    inbox.user().assign(inbox.user().unassigned()[0].key, "wrong")
    assert not inbox.open("unassigned", role="reviewer").button

    app = inbox.open("unassigned")
    assert "Took back 1 thread." in press(app, "Take back this one")
    assert len(inbox.desk.waiting()) == 2
    assert "Took back 2 threads." in press(app, "Take back all 2")
    assert (inbox.desk.waiting(), inbox.user().count_unassigned()) == ([], 3)
