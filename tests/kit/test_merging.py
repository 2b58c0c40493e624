"""Proposals that replace a stored record."""

import pytest
from pydantic import BaseModel, Field

from signoff.kit import Reading, review_graph

JOB = {"id": "old", "company": "Acme", "salary": 80, "skills": ["PHP", "SQL"]}


class Job(BaseModel):
    id: str = Field(json_schema_extra={"readOnly": True})
    company: str
    salary: int | None = None
    skills: list[str] = Field(default_factory=list)


def current(case):
    item = case.store.get(("jobs",), case.owner)
    return item.value if item else None


def same_company(case):
    job = current(case)
    return job if job and job["company"] == case.data["company"] else None


def save(job, case):
    case.store.put(("jobs",), case.owner, job.model_dump())


def needs_a_job(text, case):
    return Reading(answer=None if current(case) else "Add a job first.")


upsert = review_graph(Job, save, ids=lambda case: {"id": "new"}, stored=same_company)
update = review_graph(Job, save, extract=needs_a_job, stored=current)


@pytest.fixture
def stored(store):
    store.put(("jobs",), "me", JOB)
    return lambda: store.get(("jobs",), "me").value


def test_a_record_that_is_there_already_is_shown_as_a_merge(start, stored):
    card = start(upsert, "company: Acme; skills: Rust").card
    assert card["before"] == JOB
    assert card["data"] == JOB | {"skills": ["PHP", "SQL", "Rust"]}


def test_an_edit_that_ends_the_match_makes_a_new_record(start, stored):
    card = start(upsert, "company: Acme").answer("company is Initech").card
    assert "before" not in card
    assert card["data"]["id"] == "new"


def test_two_waiting_updates_both_survive(start, stored):
    first = start(update, "salary: 90").answer("add Go to skills")
    second = start(update, "skills: SQL, Rust")
    first.answer("yes")

    second.answer("yes")
    assert "changed in the meantime" in second.card["notice"]
    assert second.card["before"] == stored()

    second.answer("yes")
    assert stored() == JOB | {"salary": 90, "skills": ["SQL", "Go", "Rust"]}


def test_approval_with_changes_also_notices_a_changed_record(start, stored):
    waiting = start(update, "salary: 90")
    start(update, "company: Initech").answer("yes")
    card = waiting.decide("approve", {"salary": 95}).card
    assert card["data"] == JOB | {"company": "Initech", "salary": 95}
    assert stored()["salary"] == 80


def test_a_save_that_lost_its_checkpoint_is_not_taken_for_a_change(start, stored):
    run = start(update, "salary: 90").answer("yes")
    [before_saving] = [s for s in run.graph.get_state_history(run.config) if "persist" in s.next]
    assert run.graph.invoke(None, before_saving.config)["phase"] == "saved"


def test_text_that_the_rules_leave_is_named_unless_labels_read_it(start):
    graph = review_graph(Job, save, extract=lambda text, case: Reading(unread=[text]))
    assert start(graph, "hello").card["notice"].startswith("Could not apply “hello”")
    assert "notice" not in start(graph, "company: Acme").card


def test_extraction_can_end_the_thread_without_a_question(start):
    state = start(update, "salary: 90").state
    assert (state["phase"], state["answer"]) == ("answered", "Add a job first.")
    assert "__interrupt__" not in state
