"""What an import says of its rows, whatever the workflow makes of them."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from typing import Literal

import pytest
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt
from pydantic import BaseModel
from typer.testing import CliRunner

from signoff import Desk, InvalidInput
from signoff.cli import app
from signoff.config.paths import SITE
from signoff.desk.import_results import NO_WORKER, Import
from signoff.desk.importing import Options, read_batch
from signoff.desk.maintenance import Maintenance
from tests.support.sides import both_databases

MIXED = "text,n\nask,1\n,2\nfail,3\nfinish,4\nexplain,5\nask again,6\n"
LOST = [
    "a.csv, row 3: Skipped. The text is empty.",
    "a.csv, row 4: Failed. RuntimeError: The shop is closed",
    "a.csv, row 5: Ended without a review. The workflow came to its end, and asked nothing.",
    "a.csv, row 6: Ended without a review. That is no order.",
]


class State(MessagesState):
    answer: str
    phase: str


def obey(state):
    match state["messages"][0].content.split()[0]:
        case "ask":
            interrupt("Go?")
        case "fail":
            raise RuntimeError("The shop is closed")
        case "explain":
            return {"answer": "That is no order.", "phase": "answered"}
    return None


def build(**options):
    return StateGraph(State, **options).add_node(obey).add_edge(START, "obey").compile()


graph = build()


def imported(desk, files, *, wait=True, name="g", **options):
    user = desk.as_user("lee")
    workflow, chosen = user.workflow(name), Options(**options)
    batches = [read_batch(workflow, file, text.encode(), chosen) for file, text in files.items()]
    job = Import(batches)
    list(job.store(user))
    for row in job.account(user).rows if wait else ():
        if row.thread_id:
            desk.wait(row.thread_id)
    return lambda: job.account(user)


@both_databases
def test_every_row_is_accounted_for_also_when_it_is_imported_again(db):
    with Desk.open(db, {"g": graph}) as desk:
        first = imported(desk, {"a.csv": MIXED})()
        assert first.summary == (
            "6 rows: 2 wait for review, 1 was skipped, 1 failed, 2 ended without a review."
        )
        assert ([row.sentence for row in first.lost], first.notes) == (LOST, [])

        desk.wait(desk.decide(desk.waiting()[0].id, "reply", "yes", by="lee").thread_id)
        desk.end(desk.waiting()[0].thread_id, by="Ana")
        again = imported(desk, {"a.csv": MIXED})()
        assert again.notes == ["Nothing new was started: 5 were there already."]
        assert (again.counts["decided"], again.counts["waiting"]) == (1, 0)
        assert "Ended by Ana" in [row.why for row in again.lost]
        assert not first.is_complete and not again.is_complete


def test_rows_that_were_there_already_are_named(tmp_path):
    with Desk.open(tmp_path / "signoff.db", {"g": graph}) as desk:
        imported(desk, {"old.csv": "text\nask 1\nask 2\nask 4"})
        files = {"a.csv": "text\nask 1\nask 2\nask 3\nask 4", "b.txt": "ask 3"}
        account = imported(desk, files)()
    assert (account.summary, account.is_complete) == ("5 rows wait for review.", True)
    assert account.notes == [
        "Not started again: 4 were there already (a.csv, rows 2 to 3, 5; b.txt)."
    ]


def test_documents_are_accounted_for_by_name(tmp_path):
    with Desk.open(tmp_path / "signoff.db", {"g": graph}) as desk:
        account = imported(desk, {"a.txt": "ask", "b.md": "explain"})()
    assert account.summary == "2 documents: 1 waits for review, 1 ended without a review."
    assert account.lost[0].sentence == "b.md: Ended without a review. That is no order."


@both_databases
def test_with_no_worker_nothing_is_said_to_be_under_way(db):
    with Desk.open(db, {"g": graph}, workers=0) as desk:
        look = imported(desk, {"a.csv": "text\nask 1\nask 2"}, wait=False)
        assert (look().summary, look().notes) == ("2 rows are not read yet.", [NO_WORKER])
        assert not look().is_complete
        with Desk.open(db, {"g": graph}) as other:
            for row in look().rows:
                other.wait(row.thread_id)
        assert (look().summary, look().notes) == ("2 rows wait for review.", [])


def test_a_row_that_the_graph_refuses_does_not_stop_the_rest(tmp_path):
    @dataclass
    class Team:
        owner: Literal["ana", "kim"] = "ana"

    with Desk.open(tmp_path / "signoff.db", {"g": build(context_schema=Team)}) as desk:
        table = {"a.csv": "text,who\nask,bob\nask,kim"}
        account = imported(desk, table, owner_column="who")()
        assert [row.state for row in account.rows] == ["skipped", "waiting"]
        assert "owner" in account.lost[0].why and account.already_there == 0
        with pytest.raises(InvalidInput, match="owner"):
            imported(desk, table, owner="bob")


def test_a_line_that_lacks_a_field_is_skipped(tmp_path):
    class Order(BaseModel):
        amount: int

    orders = (
        StateGraph(Order).add_node("ask", lambda state: interrupt("Go?")).add_edge(START, "ask")
    )
    with Desk.open(tmp_path / "signoff.db", {"g": orders}) as desk:
        account = imported(desk, {"a.jsonl": '{"sum": 1}\n{"amount": 7}'})()
    assert account.summary == "2 rows: 1 waits for review, 1 was skipped."
    assert "amount" in account.lost[0].why


def test_following_an_import_looks_only_at_the_next_rows(tmp_path, monkeypatch):
    monkeypatch.setattr("signoff.desk.import_results._PAUSE_FACTOR", 10**9)
    monkeypatch.setattr("signoff.desk.import_results.AT_A_TIME", 3)
    with Desk.open(tmp_path / "signoff.db", {"g": graph}, workers=0) as desk:
        user, asked = desk.as_user("lee"), []
        batch = read_batch(user.workflow("g"), "a.csv", b"text\n" + b"ask\n" * 20, Options())
        job, ids = Import([batch]), [row.thread_id for row in batch.rows]
        list(job.store(user))
        assert job.recent_account(user).counts == {"reading": 20}
        real = user.progress_of
        monkeypatch.setattr(user, "progress_of", lambda some: asked.extend(some) or real(some))

        for thread_id in ids[:4]:
            desk.end(thread_id, by="lee")
        assert job.recent_account(user).counts == {"unreviewed": 4, "reading": 16}
        assert asked == ids[:9]

        with Desk.open(tmp_path / "signoff.db", {"g": graph}) as working:
            for thread_id in ids:
                working.wait(thread_id)
        assert job.recent_account(user).counts == {"unreviewed": 4, "waiting": 16}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "langgraph.json").write_text(json.dumps({"graphs": {"g": f"{__file__}:graph"}}))
    return tmp_path


def test_the_command_gives_the_account_and_fails_unless_all_reached_a_review(project):
    def run(table, *flags):
        (project / "a.csv").write_text(table)
        return CliRunner().invoke(
            app, ["import", "g", "a.csv", "--graphs", "langgraph.json", *flags]
        )

    for lost in ("finish 1", "fail 1", ",1"):
        assert run(f"text,n\nask 1\n{lost}").exit_code == 1
    good = run("text\nask 2")
    assert (good.exit_code, good.stdout) == (0, "1 row waits for review.\n")

    said = json.loads(run(MIXED, "--json").stdout)
    rows = said.pop("rows")
    assert said == {
        **{"started": 5, "already_there": 0, "left_out": ["a.csv, row 3: The text is empty."]},
        **{"waiting": 2, "decided": 0, "reading": 0, "skipped": 1, "failed": 1, "unreviewed": 2},
        "obstacle": None,
    }
    assert [(row["row"], row["why"]) for row in rows if row["state"] == "failed"] == [
        (4, "RuntimeError: The shop is closed")
    ]
    assert run(MIXED).stderr.splitlines()[-4:] == LOST


def test_the_command_does_not_wait_for_a_worker_that_is_not_there(project):
    resumes = {"graphs": {"g": {"resume_with": f"{__file__}:obey"}}}
    Desk.open("signoff.db", "langgraph.json", workers=0, config=resumes).close()
    (project / "a.csv").write_text("text\nask")
    done = CliRunner().invoke(app, ["import", "g", "a.csv", "--graphs", "langgraph.json"])
    assert (done.exit_code, done.stdout) == (1, f"1 row is not read yet. {NO_WORKER}\n")


def test_a_command_that_is_interrupted_says_what_is_left(project):
    (project / "a.csv").write_text("text\n" + "ask\n" * 1500)
    command = [sys.executable, "-m", "signoff", "import", "g", "a.csv", "--graphs=langgraph.json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell's background job ignores SIGINT, and the command would inherit that.
    pipes["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(SITE)}, **pipes) as process:
        assert "Reading\n" in process.stderr
        process.send_signal(signal.SIGINT)
        said, _ = process.communicate()
    assert process.returncode == 1
    assert "not read yet. The rest is stored" in said


@both_databases
def test_the_rows_of_an_owner_who_was_forgotten_can_be_imported_again(db):
    files = {"a.csv": "text,who\nask,kim\nask,ana\n"}
    with Desk.open(db, {"g": graph}) as desk:
        account = imported(desk, files, owner_column="who")
        for _ in range(2):
            Maintenance(desk.core).forget("kim", by="lee")
            assert "import it again" in account().lost[0].why
            account = imported(desk, files, owner_column="who")
            assert (account().started, account().summary) == (1, "2 rows wait for review.")
            assert imported(desk, files, owner_column="who")().started == 0
        assert sorted(item.owner for item in desk.waiting()) == ["ana", "kim"]
