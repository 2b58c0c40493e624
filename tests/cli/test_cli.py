import json
import os
import pty
import sqlite3
from contextlib import closing

import pytest
from langgraph.checkpoint.sqlite import SqliteSaver

from signoff import Desk
from tests.check import graphs
from tests.support import turn_graphs

TEXT = "Learning Rust on Udemy for 6 weeks"


@pytest.fixture
def project(tmp_path):
    """The variables that name a project of small graphs."""
    (tmp_path / "own.py").write_text(
        """
from pathlib import Path
from langgraph.types import interrupt
from pydantic import BaseModel
from tests.check.graphs import line, review

class Reply(BaseModel):
    amount: int
    reason: str | None = None

def pay(state):
    print("paying")
    Path("paid").touch()

payment = line(review=review, pay=pay)
typed = line(ask=lambda _: {"log": [interrupt("Go?"), interrupt("Sum?", response_schema=Reply)]})
"""
    )
    ours = ["chain", "agent", "at_a_breakpoint", "misspelt_key", "undeclared_type"]
    listed = {name: f"tests.check.graphs:{name}" for name in ours}
    listed |= {name: f"own.py:{name}" for name in ("payment", "typed", "missing")}
    (tmp_path / "langgraph.json").write_text(json.dumps({"graphs": listed}))
    return {"SIGNOFF_GRAPHS": "langgraph.json"}


NOISY = """
import atexit, ctypes, os, subprocess, sys
from langgraph.types import interrupt
from tests.check.graphs import line

def noise():
    print("from print")
    sys.__stdout__.write("from the first stdout")
    subprocess.run(["echo", "from a subprocess"])
    ctypes.CDLL(None).puts(b"from C")

noise()
atexit.register(noise)
graph = line(ask=lambda state: noise() or {"log": [interrupt("Go?")]})
"""


def test_what_a_graph_prints_stays_out_of_json(signoff, tmp_path):
    (tmp_path / "noisy.py").write_text(NOISY)
    (tmp_path / "langgraph.json").write_text('{"graphs": {"g": "noisy.py:graph"}}')
    (tmp_path / "rows.jsonl").write_text('{"log": []}')

    def printed(*arguments):
        value = json.loads(signoff(*arguments, "--json", "--graphs", "langgraph.json"))
        assert all(f"from {x}" in signoff.err for x in ("print", "the first", "a subp", "C"))
        return value

    (item,) = printed("submit", "g", "--input", "{}")["items"]
    assert printed("decide", item["id"], "reply", "yes")["status"] == "done"
    assert printed("import", "g", "rows.jsonl")["started"] == 1
    exported = signoff("export", "history", "--json", "--output", "/dev/stdout")
    assert json.loads(exported)["action"] == "reply"


def test_help_is_printed_to_stdout(signoff):
    assert "--json" in signoff("submit", "--help")


def test_send_gives_a_thread_another_turn_and_prints_its_answer(signoff, tmp_path):
    (tmp_path / "own.py").write_text("from tests.support.turn_graphs import cashier\ng = cashier()")
    (tmp_path / "langgraph.json").write_text('{"graphs": {"cashier": "own.py:g"}}')
    with Desk.open(tmp_path / "signoff.db", {"cashier": turn_graphs.cashier()}) as desk:
        thread = desk.wait(desk.submit("cashier", "buy tea").id)
        desk.wait(desk.decide(thread.items[0].id, "reply", "no", by="lee").thread_id)

    said = signoff("send", thread.id, "hi", "--by", "kim", "--graphs", "langgraph.json")

    assert "Message sent by kim" in said
    assert said.splitlines()[-2].endswith("Finished."), "No account of an earlier turn follows."
    assert said.splitlines()[-1] == "Its answer: Hello."


def test_the_main_job(signoff):
    thread = json.loads(signoff("submit", "upsert_trail", TEXT, "--owner", "kim", "--json"))
    item = thread["items"][0]["id"]
    assert signoff("list").splitlines()[1].startswith(item)
    assert "Rust on Udemy" in signoff("show", item)

    signoff("decide", item, "edit", '{"platform": "Coursera"}', "--by", "lee")
    (edited,) = json.loads(signoff("list", "--json"))
    assert edited["data"]["platform"] == "Coursera"
    assert "is done" in signoff("decide", edited["id"], "reply", "yes", "--by", "lee")

    assert signoff("decide", item, "approve", status=1) == "This item was already edited by lee.\n"
    history = json.loads(signoff("show", thread["id"], "--json"))["history"]
    assert [event["action"] for event in history if event["action"]] == ["edit", "reply"]


@pytest.mark.parametrize(
    ("arguments", "variables", "said"),
    [
        (["submit", "trial", TEXT], {}, "no graph named 'trial'"),
        (["submit", "upsert_trail", ""], {}, "text is empty"),
        (["submit", "upsert_trail", "--input", "{"], {}, "--input must be JSON"),
        (["list"], {"SIGNOFF_DB": "typo.db"}, "no database at typo.db"),
        (["list"], {"SIGNOFF_AUTH": "off"}, "SIGNOFF_AUTH is not valid"),
        (["check", "trial", "--input", "{}"], {}, "no graph named 'trial'"),
        (["check", "todo", "--input", "{}", "--answers", "a.json"], {}, "Cannot read a.json"),
        (["serve", "--db", "missing/signoff.db"], {}, "cannot be opened"),
    ],
)
def test_bad_input_gets_one_sentence(signoff, arguments, variables, said):
    (sentence,) = signoff(*arguments, status=1, **variables).splitlines()
    assert said in sentence


def test_users_text_cannot_drive_the_terminal(signoff):
    shown = signoff("submit", "upsert_trail", f"\x9b2J\x1b]0;x\x07{TEXT}", "--owner", "\x1b[31mkim")
    assert "kim" in shown
    assert not {"\x1b", "\x9b", "\x07"} & set(shown + signoff("list", "--json"))


CHECK = ("check", "payment", "--input", '{"amount": 4}', "--approve-all")


def test_check_runs_nothing_without_a_terminal_or_yes(signoff, project, tmp_path):
    said = signoff(*CHECK, status=1, **project)
    assert "WILL REALLY HAPPEN" in said
    assert said.endswith("add --yes.\n")
    assert not (tmp_path / "paid").exists()


@pytest.mark.parametrize(("typed", "status"), [(b"\n", 1), (b"y\n", 0)])
def test_check_asks_first_in_a_terminal(signoff, project, tmp_path, typed, status):
    keyboard, terminal = pty.openpty()
    with os.fdopen(keyboard, "wb", buffering=0) as keys, os.fdopen(terminal) as stdin:
        keys.write(typed)
        signoff(*CHECK, status=status, stdin=stdin, **project)
    assert (tmp_path / "paid").exists() == (status == 0)
    assert not (tmp_path / "signoff.db").exists()


def test_check_saves_its_report_and_no_thread(signoff, project, tmp_path):
    with Desk.open(tmp_path / "signoff.db", {"payment": graphs.chain()}, workers=0) as desk:
        report = json.loads(signoff(*CHECK, "--yes", "--strict", "--json", **project))
        desk.refresh()
        assert desk.as_user("lee").last_check("payment") == report
        assert desk.as_user("lee").count_threads() == 0
    assert [*report] == ["graph", "at", "lines"]
    assert [*report["lines"][0]] == ["number", "title", "verdict", "node", "detail", "fix"]


def test_check_exits_with_1_on_fail_and_on_a_strict_hold(signoff, project):
    signoff("check", "misspelt_key", "--input", "{}", "--yes", status=1, **project)
    assert signoff.out.startswith("FAIL  1. Nodes write only declared state keys [draft]")
    assert "HOLD  4." in signoff("check", "chain", "--input", "{}", "--yes", **project)
    signoff("check", "chain", "--input", "{}", "--yes", "--strict", status=1, **project)


def test_list_tells_of_the_threads_that_it_cannot_show(signoff, project, tmp_path):
    with closing(sqlite3.connect(tmp_path / "signoff.db", check_same_thread=False)) as connection:
        graph = graphs.chain().compile(SqliteSaver(connection))
        graph.invoke({}, {"configurable": {"thread_id": "1"}})
        graph.invoke({}, {"configurable": {"thread_id": "2"}, "metadata": {"graph_id": "missing"}})
    assert signoff("list", **project) == "Nothing waits.\n"
    assert "1 waiting thread is unassigned, at review. What fits: chain," in signoff.err
    assert "'missing' could not be loaded" in signoff.err
    assert len(json.loads(signoff("list", "--json", "--assume-graph", "chain", **project))) == 1
    assert "unassigned" not in signoff.err


def test_a_type_is_allowed_by_a_setting(signoff, project):
    allowed = {"SIGNOFF_ALLOW_TYPES": "other.Type,tests.check.graphs.Invoice"}
    assert "is waiting" in signoff(
        "submit", "undeclared_type", "--input", "{}", **project | allowed
    )


def test_calls_breakpoints_and_typed_questions_are_shown_in_words(signoff, project):
    def rows(*arguments):
        return [" ".join(line.split()) for line in signoff(*arguments, **project).splitlines()]

    assert {"call pay", "· name kim"} <= set(rows("submit", "agent", "Pay Kim"))
    assert "breakpoint pay has not run yet." in rows("submit", "at_a_breakpoint", "--input", "{}")
    thread = json.loads(signoff("submit", "typed", "--input", "{}", "--json", **project))
    second = rows("decide", thread["items"][0]["id"], "reply", "yes")
    assert {"· amount integer", "· reason string or null (optional)"} <= set(second)
    assert any(row.startswith("warning Its node has had an answer") for row in second)


def test_a_declared_text_is_shown_and_corrected(signoff, tmp_path):
    (tmp_path / "own.py").write_text(
        """
from langgraph.types import interrupt
from tests.check.graphs import line

mail = line(ask=lambda _: {"log": [interrupt({"question": "Send?", "draft": "Hi", "to": "Kim"})]})
"""
    )
    (tmp_path / "langgraph.json").write_text('{"graphs": {"mail": "own.py:mail"}}')
    (tmp_path / "signoff.toml").write_text(
        '[graphs.mail.questions.ask]\nproposal = "draft"\nedit = ["$by", "$data"]'
    )
    named = {"SIGNOFF_GRAPHS": "langgraph.json"}

    shown = signoff("submit", "mail", "--input", '{"amount": 1}', **named).split("Send?")[-1]

    rows = dict(row.split(None, 1) for row in shown.splitlines()[1:])
    id = rows.pop("item")
    assert rows == {"draft": "Hi", "(to)": "Kim", "actions": "edit"}
    done = json.loads(signoff("decide", id, "edit", "Hello", "--by", "lee", "--json", **named))
    assert done["values"]["log"] == [["lee", "Hello"]]
