"""What every career workflow promises, through a desk and under plain LangGraph."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from threading import Barrier
from typing import Any

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from graphs import cold_start, update_context, upsert_context, upsert_trail
from signoff import Desk

JOB = "Backend developer at Acme since March 2023, using Python and PHP"
THREAD = {"configurable": {"thread_id": "t"}}


@dataclass(frozen=True)
class Flow:
    graph: Any
    text: str
    form: dict
    words: str
    said: dict
    """What `words` change."""
    approvals_before: int = 0
    """How many cards come before the one with a single record."""


FLOWS = {
    "upsert_trail": Flow(
        upsert_trail.graph,
        "Learning Rust on Udemy for 6 weeks",
        {"platform": "Coursera"},
        "Yes, but make it 8 weeks",
        {"duration_weeks": 8},
    ),
    "upsert_context": Flow(
        upsert_context.graph,
        "Data analyst at Contoso since 2025",
        {"city": "Leeds"},
        "company is Initech",
        {"company": "Initech"},
    ),
    "update_context": Flow(
        update_context.graph,
        "salary is now 90k",
        {"city": "Leeds"},
        "add Rust, drop PHP",
        {"skills": ["Python", "Rust"]},
    ),
    "cold_start": Flow(
        cold_start.graph,
        "Data analyst at Contoso since 2025",
        {"city": "Leeds"},
        "company is Initech",
        {"company": "Initech"},
        approvals_before=1,
    ),
}
GRAPHS = {name: flow.graph for name, flow in FLOWS.items()}


class Reviewer:
    def __init__(self, path, restarts=False):
        self.path, self.restarts = path, restarts
        self.desk = Desk.open(path, GRAPHS)

    def start(self, graph, text, owner="kim"):
        return self.desk.wait(self.desk.submit(graph, text, owner=owner).id)

    def decide(self, thread, action, *value):
        if self.restarts:
            self.desk.close()
            self.desk = Desk.open(self.path, GRAPHS)
        self.desk.decide(thread.items[0].id, action, *value, by="lee")
        return self.desk.wait(thread.id)

    def finish(self, thread, owner="kim"):
        """Approves every card, and gives the last. Nothing may be saved before that one."""
        before = self.story(owner)
        for _ in range(5):
            assert self.story(owner) == before
            [shown] = thread.items
            thread = self.decide(thread, "approve")
            if thread.status != "waiting":
                break
        assert (thread.status, thread.values["phase"]) == ("done", "saved")
        return shown.data

    def story(self, owner="kim"):
        item = self.desk.store.get(("career",), owner)
        return item and item.value


@pytest.fixture
def reviewer(tmp_path):
    reviewer = Reviewer(tmp_path / "signoff.db")
    reviewer.finish(reviewer.start("upsert_context", JOB))
    yield reviewer
    reviewer.desk.close()


@pytest.fixture(params=FLOWS)
def name(request):
    return request.param


@pytest.fixture
def flow(name):
    return FLOWS[name]


@pytest.fixture
def workflow(flow):
    return flow.graph


@pytest.fixture(params=[False, True], ids=["one desk", "restarts"])
def thread(request, reviewer, name, flow):
    """A thread that waits on a card with a single record."""
    reviewer.restarts = request.param
    thread = reviewer.start(name, flow.text)
    for _ in range(flow.approvals_before):
        thread = reviewer.decide(thread, "approve")
    return thread


def holds(story, fields):
    """Whether one record of the story has all these values."""
    fields = {name: value for name, value in fields.items() if name != "trails"}
    return any(fields.items() <= record.items() for record in story["contexts"] + story["trails"])


def test_what_is_saved_is_what_was_shown(reviewer, thread):
    last = reviewer.finish(thread)
    story = reviewer.story()
    assert last in (story, *story["contexts"], *story["trails"])
    assert holds(story, thread.items[0].data)


@pytest.mark.parametrize("how", ["form", "words"])
def test_an_edit_is_shown_again_and_then_saved(reviewer, thread, flow, how):
    first, before = thread.items[0].data, reviewer.story()
    answer = ("edit", flow.form) if how == "form" else ("reply", flow.words)
    thread = reviewer.decide(thread, *answer)
    edited = first | (flow.form if how == "form" else flow.said)
    assert (thread.items[0].data, reviewer.story()) == (edited, before)
    reviewer.finish(thread)
    assert holds(reviewer.story(), edited)


def test_an_unclear_reply_is_asked_again_and_a_cancel_saves_nothing(reviewer, thread):
    first, before = thread.items[0].data, reviewer.story()
    thread = reviewer.decide(thread, "reply", "maybe")
    assert thread.items[0].data == first
    assert "not clear" in thread.items[0].notice
    thread = reviewer.decide(thread, "cancel")
    assert (thread.status, reviewer.story()) == ("cancelled", before)


@pytest.fixture
def plainly(talk, flow, store):
    """Answers the flow's cards with bare strings. Its owner has one job."""
    upsert = upsert_context.graph.builder.compile(InMemorySaver(), store=store)
    upsert.invoke({"messages": [("user", JOB)]}, THREAD)
    upsert.invoke(Command(resume="yes"), THREAD)
    lead_in = ["yes"] * flow.approvals_before
    return lambda *answers, **more: talk(flow.text, *lead_in, *answers, **more)


def test_strings_are_enough_under_plain_langgraph(plainly, flow, store):
    before = store.get(("career",), "me").value
    assert "not clear" in plainly("no")["notice"]
    assert plainly(flow.words, "never mind")["phase"] == "cancelled"
    assert store.get(("career",), "me").value == before

    state = plainly("maybe", flow.words, "yes", *["yes"] * flow.approvals_before)
    assert (state["phase"], state["messages"][-1].text) == ("saved", state["answer"])
    assert holds(store.get(("career",), "me").value, flow.said)


def test_running_persist_twice_changes_nothing(plainly, flow, graph, store):
    plainly("yes", *["yes"] * flow.approvals_before, thread="t")
    once = store.get(("career",), "me").dict()
    [before_saving] = [s for s in graph.get_state_history(THREAD) if "persist" in s.next]
    assert graph.invoke(None, before_saving.config)["phase"] == "saved"
    assert store.get(("career",), "me").dict() == once


@pytest.mark.parametrize("order", [(0, 1), (1, 0), "at once"])
def test_two_waiting_updates_to_one_job_both_survive(reviewer, order):
    texts = ("add Rust, salary is now 90k", "add Go, drop PHP")
    threads = [reviewer.start("update_context", text) for text in texts]
    if order == "at once":
        barrier = Barrier(2)

        def approve(thread):
            barrier.wait()
            return reviewer.decide(thread, "approve")

        with ThreadPoolExecutor(2) as pool:
            threads = list(pool.map(approve, threads))
    else:
        threads = [reviewer.decide(threads[index], "approve") for index in order]

    [again] = [thread for thread in threads if thread.status != "done"]
    assert [again.items[0].before] == reviewer.story()["contexts"]
    assert [reviewer.finish(again)] == reviewer.story()["contexts"]
    [job] = reviewer.story()["contexts"]
    assert (set(job["skills"]), job["salary_exact"]) == ({"Python", "Rust", "Go"}, 90_000)


def test_owners_never_see_each_others_records(reviewer, name, flow):
    owners = ["Kim", "kim.", "k%", "k_m", "kim@example.org", "kim' OR '1'='1", "a/b", "金"]
    kims = reviewer.story()
    for number, owner in enumerate(owners):
        thread = reviewer.start(name, flow.text, owner)
        assert all(item.before is None for item in thread.items)
        assert kims["contexts"][0]["context_id"] not in str(thread.values)
        job = f"position: Tester; company: Firm {number}; start: 2020"
        reviewer.finish(reviewer.start("upsert_context", job, owner), owner)
    for number, owner in enumerate(owners):
        assert [job["company"] for job in reviewer.story(owner)["contexts"]] == [f"Firm {number}"]
    assert reviewer.story() == kims
