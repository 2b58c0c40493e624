"""The demo's bounds, with real desks. Only the clock, the tabs and the model are made up."""

import os
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date, timedelta

import pytest

from signoff.config.paths import SITE
from signoff.config.settings import Settings
from signoff.demo import history, samples, tour
from signoff.demo.pool import Full, SandboxPool
from signoff.desk.importing import Options, read_batch
from signoff.domain.people import Person
from signoff.errors import InvalidAnswer, InvalidInput, StorageError
from tests.support.model_server import (
    Response,
    serving,
)
from tests.support.raw_files import image

RUST = "Learning Rust on Udemy for 6 weeks"
MINUTE = 60
ALL_REFUNDS = history.REFUNDS


class Demo:
    def __init__(self, **settings):
        self.now, self.today, self.tabs = 0.0, date(2026, 3, 11), set()
        self.sandboxes = SandboxPool(
            Settings(**{f"demo_{name}": value for name, value in settings.items()}),
            self.tabs.__contains__,
            clock=lambda: self.now,
            today=lambda: self.today,
        )

    def visit(self, tab, token=None, address="home"):
        self.tabs.add(tab)
        return self.sandboxes.enter(token, tab, address)

    def pass_time(self, seconds):
        self.now += seconds
        self.sandboxes.sweep()

    def files(self):
        return set(self.sandboxes.folder.glob("*/signoff.db"))


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(history, "REFUNDS", 2)
    started = []
    yield lambda **settings: started.append(Demo(**settings)) or started[-1]
    for demo in started:
        demo.sandboxes.close()
    assert list(tmp_path.iterdir()) == []


def guest(place):
    return place.sandbox.as_user(Person("lee", role="admin"))


def submit(place, text=RUST):
    return guest(place).wait(guest(place).submit("upsert_trail", text).id)


def rows(place, count, text=RUST):
    content = "text\n" + "".join(f"{text} {number}\n" for number in range(count))
    return read_batch(guest(place).workflow("upsert_trail"), "a.csv", content.encode(), Options())


def test_a_token_leads_to_its_own_sandbox_and_no_other_is_adopted(start):
    demo = start()
    first, second = demo.visit("a"), demo.visit("b")
    submit(first)
    assert guest(first).count_waiting() == guest(second).count_waiting() + 1
    assert demo.visit("c", first.token) is first
    assert demo.visit("a") is first

    for made_up in ("", "x" * 32, f"../{first.sandbox.id}", first.sandbox.id):
        place = demo.visit(f"tab {made_up}", made_up)
        assert place.token not in (made_up, first.token, second.token)
        assert len(place.token) == 32
        assert place.token not in str(place.sandbox.path)


def test_a_newcomer_gets_a_place_only_from_someone_who_has_left(start):
    demo = start(sandboxes=2, away_seconds=MINUTE)
    stays, leaves = demo.visit("stays"), demo.visit("leaves")
    demo.pass_time(20 * MINUTE)
    with pytest.raises(Full):
        demo.visit("new")

    demo.tabs.remove("leaves")
    demo.pass_time(MINUTE - 1)
    with pytest.raises(Full):
        demo.visit("new")
    demo.pass_time(1)
    new = demo.visit("new")
    assert demo.files() == {stays.sandbox.path, new.sandbox.path}
    assert demo.sandboxes.find(leaves.token, "back") is None


def test_a_crowd_gets_no_more_places_than_there_are(start):
    demo, together = start(sandboxes=3, away_seconds=0), threading.Barrier(8)

    def arrive(number):
        together.wait()
        try:
            return demo.visit(f"tab {number}").token
        except Full:
            return None

    with ThreadPoolExecutor(8) as crowd:
        tokens = set(crowd.map(arrive, range(8))) - {None}
    assert len(tokens) == len(demo.files()) == 3


def test_an_idle_sandbox_goes_with_its_files_though_its_tab_is_open(start):
    demo = start(idle_minutes=30)
    busy, idle = demo.visit("busy"), demo.visit("idle")
    for _ in range(3):
        demo.pass_time(11 * MINUTE)
        assert demo.visit("busy") is busy
        demo.sandboxes.find(None, "idle")  # as a page that refreshes itself does
    assert list(demo.sandboxes.folder.iterdir()) == [busy.sandbox.path.parent]
    with pytest.raises(StorageError):
        guest(idle).count_waiting()


def test_threads_are_bounded_whether_typed_or_imported_and_reset_makes_room(start):
    demo = start(threads=20, sandboxes=1)
    place = demo.visit("a")
    room = 20 - len(samples.SAMPLES) - 1
    with pytest.raises(InvalidInput, match=f"20 threads, and this one has room for {room} more"):
        guest(place).submit_batch(rows(place, room + 1))
    assert sum(guest(place).submit_batch(rows(place, room))) == room
    with pytest.raises(InvalidInput, match="room for 0 more"):
        submit(place)
    assert sum(guest(place).submit_batch(rows(place, room))) == 0, "A repeat takes no room."
    with pytest.raises(InvalidInput, match="room for 0 more"):
        guest(place).submit_batch(rows(place, room + 1))

    demo.sandboxes.reset(place)
    assert guest(place).count_threads() == len(samples.SAMPLES) + 1 + history.REFUNDS
    assert demo.files() == {place.sandbox.path}
    assert submit(place).status == "waiting"


def test_bytes_are_bounded_also_for_runs_that_were_queued_in_time(start):
    place = start(megabytes=10).visit("a")
    user, long = guest(place), "x" * 150_000
    with pytest.raises(InvalidInput, match="holds 10 MB"):
        user.submit_batch(rows(place, 65, long))

    batch = rows(place, 12, long)
    assert sum(user.submit_batch(batch)) == 12
    threads = [user.wait(row.thread_id) for row in batch.rows]
    assert any("holds 10 MB" in (thread.error or "") for thread in threads)
    item = user.waiting()[0]
    for act in (
        lambda: submit(place),
        lambda: user.send(item.thread_id, RUST),
        lambda: user.decide(item.id, "approve"),
        lambda: user.save_draft(item, {"skill": "Zig"}),
        lambda: user.retry(samples.thread_id("failed")),
    ):
        with pytest.raises(InvalidInput, match="Reset"):
            act()


def test_a_document_counts_towards_the_bytes(start):
    user = guest(start(megabytes=10).visit("a"))
    large = "a.png", image().ljust(9_900_000, b"\0")
    batch = read_batch(user.workflow("upsert_trail"), *large, Options())
    for act in (lambda: user.submit("todo", document=large), lambda: user.submit_batch(batch)):
        with pytest.raises(InvalidInput, match="holds 10 MB"):
            act()


def test_a_visitor_is_the_second_approver_of_the_large_invoice_and_no_rule_has_decided(start):
    user = guest(start().visit("a"))
    (item,) = user.waiting(search="Tamar")
    assert (item.queue, item.approvals.needed, item.approvals.given) == ("finance", 2, ["Samples"])
    assert {each.last_decision.split(" by ")[1] for each in user.threads(graph="refund")} == {
        "Samples"
    }
    user.decide(item.id, "approve")
    assert "is booked: 10,272.00 GBP" in user.wait(item.thread_id).values["answer"]


def test_the_sample_history_earns_one_rule_and_not_the_one_in_shadow(start, monkeypatch):
    monkeypatch.setattr(history, "REFUNDS", ALL_REFUNDS)
    user = guest(start().visit("a"))
    (suggested,) = user.suggested_rules().found
    assert 'auto = "approve"' in suggested.toml and suggested.test.verdict.startswith("0 of ")
    assert not user.backtest("no large refunds").verdict.startswith("0 of ")


def test_the_samples_are_made_once_a_day(start):
    demo = start()
    first, second = (guest(demo.visit(tab)).waiting() for tab in "ab")
    demo.today += timedelta(days=1)
    third = guest(demo.visit("c")).waiting()
    assert first == second
    assert third[0].since > first[-1].since


def test_a_step_of_the_tour_is_done_only_by_what_it_asks_for(start):
    place = start().visit("a")
    desk = place.sandbox.desk
    user = desk.as_user("lee")
    for stop in tour.progress(user)[:5]:
        with suppress(InvalidAnswer):  # The invoice does not add up.
            desk.wait(user.decide(stop.item_id, "approve").thread_id)
    assert [stop.done for stop in tour.progress(user)] == [True, *[False] * 5]


def test_the_operators_key_is_not_used_unless_turned_on(start, model_server):
    place = start().visit("a")
    assert submit(place).items[0].data["platform"] == "Udemy"
    assert model_server.requests == []
    assert not place.allowance.used_up


def test_the_models_caps_outlast_a_reset_and_a_new_sandbox(start, model_server):
    model_server.always["extract"] = {"platform": "Udemy"}
    demo = start(model=True, visitor_requests=2, daily_requests=3)

    def requests_for(place, texts):
        before = len(model_server.requests)
        assert all(submit(place).status == "waiting" for _ in range(texts))
        return len(model_server.requests) - before

    place = demo.visit("a")
    assert model_server.requests == []  # The samples are made by rules.
    assert requests_for(place, 3) == 2
    assert place.allowance.used_up
    demo.sandboxes.reset(place)
    assert requests_for(place, 1) == requests_for(demo.visit("b"), 1) == 0
    assert requests_for(demo.visit("c", address="work"), 2) == 1
    assert requests_for(demo.visit("d", address="cafe"), 1) == 0
    demo.today += timedelta(days=1)
    assert requests_for(place, 1) == 1


# In a process of its own, because LangSmith reads its variables once.
TRACED = """
import sys
from langchain_core.tracers.langchain import wait_for_all_tracers
from signoff import Desk
from signoff.demo.pool import SandboxPool
from signoff.config.settings import Settings

sandboxes = SandboxPool(Settings(), bool)
desk = sandboxes.enter(None, "tab", "home").sandbox.desk
desk.wait(desk.submit("upsert_trail", "Learning Rust", thread_id="sample-own").id)
desk.wait(desk.decide(desk.waiting()[0].id, "approve", by="lee").thread_id)
desk.end("sample-merge", by="lee")
desk.wait("sample-merge")
sandboxes.close()
with Desk.open(sys.argv[1]) as desk:
    desk.wait(desk.submit("upsert_trail", "Learning Rust", thread_id="real-work").id)
wait_for_all_tracers()
"""


def test_sandboxes_never_trace_where_a_real_desk_does(tmp_path):
    sent = []
    with serving(lambda path, headers, body: sent.append(body) or Response({})) as address:
        tracing = {
            "LANGSMITH_TRACING": "true",
            "LANGSMITH_ENDPOINT": address,
            "LANGSMITH_API_KEY": "lsv2-test",
            "LANGSMITH_DISABLE_RUN_COMPRESSION": "true",
        }
        command = [sys.executable, "-c", TRACED, tmp_path / "signoff.db"]
        subprocess.run(command, cwd=SITE, env=os.environ | tracing, check=True, timeout=120)
    assert b"real-work" in b"".join(sent)
    assert b"sample-" not in b"".join(sent)
