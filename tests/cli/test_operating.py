"""The operator's commands, the health check and the log, as real processes."""

import json

import httpx
import pytest

from signoff import Desk
from tests.browser.driving import GRAPHS, ask, plan, signoff_serve
from tests.support.waiting import until


@pytest.fixture
def desk(tmp_path):
    with Desk.open(tmp_path / "signoff.db") as desk:
        desk.wait(desk.decide(plan(desk, owner="kim").id, "approve", by="lee").thread_id)
        plan(desk, owner="kim")
        yield desk


def test_forget_names_the_records_that_it_leaves_and_how_to_erase_them(signoff, desk):
    desk.store.put(("memories", "kim"), "1", {"likes": "tea"})

    said = signoff("forget", "kim", "--yes")
    assert "1  --records 'memories/{owner}'" in said
    assert said.endswith("Left 1 record with that name.\n")
    assert desk.store.get(("memories", "kim"), "1")

    said = signoff("forget", "kim", "--yes", "--records", "memories/{owner}")
    assert said.endswith("Erased 0 threads and 1 record.\n")
    assert desk.store.get(("memories", "kim"), "1") is None


def test_prune_and_forget_show_their_plan_and_wait_for_a_yes(signoff, desk):
    user = desk.as_user("lee")
    (done,) = user.threads(status="done")

    signoff("prune", "--days", "0", typed="n\n", status=1)
    assert "1  upsert_trail" in signoff.out and user.checkpoints(done.id)
    assert signoff("prune", "--days", "0", typed="y\n").endswith("Pruned 1 thread.\n")
    assert user.checkpoints(done.id) == []

    assert "did you mean kim?" in signoff("forget", "Kim", "--yes", status=1)
    signoff("forget", "kim", status=1)  # Nobody is there to answer.
    assert "2 threads, and the content of 1 decision" in signoff.out and desk.waiting()
    assert signoff("forget", "kim", "--yes").endswith("Erased 2 threads and 1 record.\n")
    assert (desk.waiting(), user.owners()) == ([], [])


def test_a_backup_is_private_and_replaces_nothing(signoff, desk, tmp_path):
    signoff("backup", "copy.db")
    assert "exists already" in signoff("backup", "signoff.db", status=1)
    assert "Cannot write" in signoff("backup", "missing/copy.db", status=1)

    assert (tmp_path / "copy.db").stat().st_mode & 0o077 == 0
    with Desk.open(tmp_path / "copy.db", workers=0) as copy:
        assert copy.waiting() == desk.waiting() != []


def test_health_tells_when_no_worker_is_alive_and_the_log_holds_no_content(signoff, tmp_path):
    fault = tmp_path / "fault"
    fault.write_text("The salary of Kim is wrong")
    with Desk.open(tmp_path / "signoff.db", GRAPHS, workers=0) as desk:
        desk.submit("ask", {"question": "Anyone?"})
        with signoff_serve(tmp_path, "--graphs", str(GRAPHS), "--workers", "0") as server:
            answer = httpx.get(f"{server.url}/health", trust_env=False)
            assert (answer.status_code, answer.json()["workers"], answer.json()["jobs"]) == (
                503,
                0,
                1,
            )
        signoff("health", status=1)
        assert signoff.out.startswith("0 workers alive. 1 job due, the oldest for ")

        with signoff_serve(tmp_path, "--graphs", str(GRAPHS)) as server:
            item = ask(desk, "Raise the salary of Kim?", broken_while=str(fault))
            decision = desk.decide(item.id, "reply", "A salary of 9", by="lee")
            assert "salary" in desk.wait(item.thread_id).error
            until(lambda: httpx.get(f"{server.url}/health", trust_env=False).is_success)
            assert json.loads(signoff("health", "--json"))["workers"] == 4

    log = server.log.read_text()
    lines = [json.loads(line) for line in log.splitlines() if line.startswith("{")]
    assert [line["outcome"] for line in lines if line.get("decision") == decision.id] == ["failed"]
    assert [line["error"] for line in lines if "trace" in line] == ["RuntimeError"]
    assert "salary" not in log
