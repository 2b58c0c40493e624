"""Receipts, insights and exports, over one small history."""

import csv
import io
import json
from dataclasses import replace

import pytest

from signoff import Desk
from signoff.domain.reviews import as_approved

FORMULA = '=HYPERLINK("x")'
# Each thread's answers, in order.
HISTORY = {
    "unchanged": [("approve",)],
    "by form": [("edit", {"platform": "Coursera"}), ("approve",)],
    "by words": [("reply", "make it 8 weeks"), ("reply", "yes")],
    "at once": [("approve", {"platform": FORMULA})],
    "fell": [("approve", {"rating": 9}), ("cancel",)],
    "waiting": [],
}


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    with Desk.open(tmp_path_factory.mktemp("reports") / "signoff.db") as desk:
        user = desk.as_user("lee")
        for name, answers in HISTORY.items():
            user.submit("upsert_trail", "Learning Rust on Udemy for 6 weeks", thread_id=name)
            for answer in answers:
                user.decide(user.wait(name).items[0].id, *answer)
            user.wait(name)
        slip = desk.decide(user.thread("waiting").items[0].id, "approve", by="kim", delay=600)
        desk.undo(slip.id, by="kim")
        yield user


def lines(user, kind):
    return [json.loads(line) for line in user.export(kind, "jsonl").splitlines()]


def test_a_receipt_says_what_was_shown_changed_and_run(user):
    (decision,) = [d for d in user.recent_decisions(20) if d.thread_id == "at once"]
    receipt = user.receipt(decision.id)
    assert (decision.item.data["platform"], decision.corrected) == ("Udemy", ["platform"])
    assert receipt.sent["value"] == {"platform": FORMULA}
    assert (receipt.ran[0], receipt.ran[-1]) == ("show", "persist")
    assert [event.kind for event in receipt.events] == ["decided", "finished"]


def test_insights_count_each_review_once_however_many_rounds_it_took(user):
    insights = user.insights()
    results = dict(insights.results[["result", "reviews"]].values)
    assert results == {"approved unchanged": 1, "edited": 3, "cancelled": 1}
    corrections = dict(insights.corrections[["field", "share"]].values)
    assert corrections == {"platform": 0.4, "duration_weeks": 0.2, "rating": 0.2}
    assert insights.waits["decisions"].tolist() == [8]
    assert insights.backlog["waiting"].tolist()[-1] == 1


def test_a_decision_that_has_yet_to_run_has_waited_too(tmp_path):
    with Desk.open(tmp_path / "signoff.db") as desk:
        thread = desk.wait(desk.submit("upsert_trail", "Learning Rust on Udemy").id)
        desk.decide(thread.items[0].id, "approve", by="lee", delay=600)
        insights = desk.as_user("lee").insights()
    assert insights.backlog["waiting"].iloc[[0, -1]].tolist() == [1, 0]
    assert insights.results.empty


def test_a_thread_is_named_and_found_by_what_was_approved(user):
    subjects = {thread.id: thread.subject for thread in user.threads()}
    assert subjects["at once"] == f"Rust on {FORMULA}"
    assert subjects["unchanged"] == subjects["fell"] == "Rust on Udemy"
    assert [thread.id for thread in user.threads(search="hyperlink")] == ["at once"]


@pytest.mark.parametrize(
    ("subject", "data", "changes", "renamed"),
    [
        ("Go on edX", {"a": "Go", "b": "edX"}, {"a": "edX", "b": r"\1"}, r"edX on \1"),
        ("Django", {"a": "go"}, {"a": "C"}, "Django"),
        ("Go on Go", {"a": "Go"}, {"a": "C"}, "Go on Go"),
        ("Go", {"a": "Go", "b": "Go"}, {"b": "C"}, "Go"),
        ("Go", {"a": "Go"}, {"a": None}, "Go"),
        ("I said Go", {"a": "Go"}, {"a": "C"}, "I said Go"),
    ],
)
def test_a_subject_changes_only_where_it_plainly_shows_the_field(
    user, subject, data, changes, renamed
):
    (decision,) = [d for d in user.recent_decisions(20) if d.thread_id == "at once"]
    item = replace(decision.item, subject=subject, data=data, source="I said Go")
    assert as_approved(replace(decision, item=item, value=changes)).subject == renamed


def test_insights_of_nothing_are_empty(user):
    assert all(frame.empty for frame in vars(user.insights(graph="todo")).values())


def test_the_data_set_pairs_each_first_proposal_with_what_was_saved(user):
    rows = {row["thread"]: row for row in lines(user, "dataset")}
    assert rows.keys() == HISTORY.keys() - {"waiting"}
    assert {row["proposal"]["platform"] for row in rows.values()} == {"Udemy"}
    assert (rows["by words"]["result"]["duration_weeks"], rows["fell"]["result"]) == (8, None)
    saved = [{"kind": "trail", "owner": "me"} | r["result"] for r in rows.values() if r["result"]]
    assert sorted(lines(user, "records"), key=str) == sorted(saved, key=str)


def test_the_history_has_every_decision_in_order(user):
    states = [(row["by"], row["state"]) for row in lines(user, "history")]
    assert states == [("lee", "done")] * 8 + [("kim", "undone")]


def test_a_cell_that_begins_like_a_formula_stays_text(user):
    rows = csv.DictReader(io.StringIO(user.export("records", "csv").decode("utf-8-sig")))
    assert {row["platform"] for row in rows} == {"Udemy", "Coursera", "'" + FORMULA}
