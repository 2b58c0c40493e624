"""What came of a decision: each kind is brought about with real graphs, and told alike all over."""

import asyncio
import html
import json
import re

import pytest
from streamlit.testing.v1 import AppTest

from signoff import Desk
from signoff.cli import output
from signoff.config.paths import SITE
from signoff.config.settings import Settings
from signoff.demo import tour
from signoff.demo.samples import add_samples
from signoff.mcp_server.handlers import Calls
from signoff.ui.screens import bulk_plan
from signoff.ui.shell import access, shell
from signoff.ui.views import summaries
from tests.support import outcomes
from tests.support.outcomes import COURSE, CV, JOB, Driver
from tests.support.waiting import until

LEAVE_OUT = "Leave out this job"
ASKS = {"messages": ["Pay Acme"]}


def took_effect(lee):
    lee.decide(lee.first("upsert_trail", COURSE))


def a_call_ran_and_another_is_asked(lee):
    lee.decide(lee.first("agent", ASKS))


def each_call_approved_as_it_is(lee):
    same = {"calls": [{"action": "edit", "value": {"amount": 40}}, {"action": "approve"}]}
    lee.decide(lee.first("batch", ASKS), "edit", same)
    assert (lee.decided[-1].corrected, lee.decided[-1].did) == ([], "Approved")


def one_call_cancelled(lee):
    calls = [{"action": "approve"}, {"action": "cancel"}]
    lee.decide(lee.first("batch", ASKS), "edit", {"calls": calls})


def one_call_answered(lee):
    calls = [{"action": "reply", "value": "Paid"}, {"action": "approve"}]
    lee.decide(lee.first("batch", ASKS), "edit", {"calls": calls})


def one_call_cancelled_and_one_refused(lee):
    calls = [{"action": "edit", "value": {"amount": None}}, {"action": "cancel"}]
    lee.decide(lee.first("batch", ASKS), "edit", {"calls": calls})


def each_call_answered(lee):
    lee.decide(
        lee.first("batch", ASKS), "edit", {"calls": [{"action": "reply", "value": "Ok"}] * 2}
    )


def already_saved(lee):
    first, second = (lee.first("upsert_context", JOB) for _ in range(2))
    lee.decide(first, by="kim")
    lee.decide(lee.decide(second, by="kim").items[0])


def saved_by_another_thread(lee):
    lee.decide(lee.first("upsert_context", JOB), by="kim")
    first, second = (lee.first("update_context", "Add Go") for _ in range(2))
    lee.decide(first, by="kim")
    lee.decide(second)


def its_todo_is_gone(lee):
    lee.decide(lee.first("todo", "Remind me to buy milk tomorrow"), by="kim")
    first, second = (lee.first("assistant", "Delete the todo buy milk") for _ in range(2))
    lee.decide(first, by="kim")
    lee.decide(second)


def one_of_two_calls_is_refused(lee):
    calls = [{"action": "edit", "value": {"amount": None}}, {"action": "approve"}]
    lee.decide(lee.first("batch", ASKS), "edit", {"calls": calls})


def invalid(lee):
    lee.decide(lee.first("upsert_trail", COURSE), "approve", {"rating": 9})


def in_conflict(lee):
    lee.decide(lee.first("upsert_context", JOB), by="kim")
    first, second = (lee.first("update_context", f"salary is {n}0000") for n in (8, 9))
    lee.decide(first, by="kim")
    lee.decide(second)


def yes_meets_a_merge(lee):
    first, second = (lee.first("upsert_context", JOB) for _ in range(2))
    lee.decide(first, by="kim")
    lee.decide(second, "reply", "yes")


def a_step_of_a_cv(lee):
    lee.decide(lee.decide(lee.first("cold_start", CV), by="kim").items[0])


def a_step_left_out(lee):
    lee.decide(lee.decide(lee.first("cold_start", CV), by="kim").items[0], "reply", LEAVE_OUT)


def the_next_proposal_has_errors(lee):
    assert lee.decide(lee.first("in_turn")).items[0].errors


def beside_an_open_question(lee):
    lee.decide(lee.payments()[0])


def beside_a_cancel(lee):
    ann, bob = lee.payments()
    lee.decide(ann)
    lee.decide(bob, "cancel", by="kim")


def edited(lee):
    lee.decide(lee.first("upsert_trail", COURSE), "edit", {"platform": "edX"})


def cancelled(lee):
    lee.decide(lee.first("upsert_trail", COURSE), "cancel")


def refused_by_the_tool(lee):
    lee.decide(lee.first("agent", ASKS), "edit", {"amount": None})


def failed(lee):
    lee.fail()


def retried(lee):
    thread = lee.fail()
    lee.world.mend("pay")
    lee.desk.retry(thread.id, by="kim")
    lee.desk.wait(thread.id)


def failed_and_ended(lee):
    thread = lee.fail()
    lee.desk.end(thread.id, by="kim")
    lee.desk.wait(thread.id)


def ended_before_it_ran(lee):
    thread = lee.decide(lee.first("payment"), delay=600)
    lee.desk.end(thread.id, by="kim")
    lee.desk.wait(thread.id)


def stopped_and_retried(lee):
    thread = lee.decide(lee.first("slow"), delay=0)
    until(lambda: lee.world.effects("entered"))
    lee.desk.stop(thread.id, by="kim")
    (lee.world.folder / "open").touch()
    until(lambda: lee.desk.as_user("kim").remedies(thread.id).retry_runs)
    lee.desk.retry(thread.id, by="kim")
    lee.desk.wait(thread.id)


def asked_something_else(lee):
    lee.decide(lee.first("drifting"), "reply", "yes")


def delayed(lee):
    lee.decide(lee.first("payment"), delay=600)


def undone(lee):
    delayed(lee)
    lee.desk.undo(lee.decided[-1].id, by="lee")


def behind_a_failure(lee):
    left, right = lee.start("parallel").items
    lee.world.break_(right.node)
    lee.decide(left, "reply", "yes", delay=600)
    lee.decide(right, "reply", "yes", by="kim", delay=0)
    until(lambda: lee.desk.thread(left.thread_id).status == "failed")


# The steps, the kind, and words that the sentence must have.
CASES = [
    (took_effect, "took_effect", "Saved Rust"),
    (a_call_ran_and_another_is_asked, "took_effect", "Mail"),
    (each_call_approved_as_it_is, "took_effect", "Finished"),
    (one_call_cancelled, "in_part", "Carried out: call 1 (“pay”). Cancelled: call 2 ("),
    (one_call_answered, "in_part", "Answered in the tool's place: call 1 (“pay”). Carried out: c"),
    (one_call_cancelled_and_one_refused, "tool_error", "Approved: call 1 (“pay”). Cancelled: c"),
    (beside_a_cancel, "took_effect", "Finished"),
    (retried, "took_effect", "It had failed at the step “pay”. Retried by kim."),
    (stopped_and_retried, "repeated", "Stopped by kim. Retried by kim. The step “pay” may have"),
    (already_saved, "unchanged", "already saved"),
    (saved_by_another_thread, "unchanged", "already saved"),
    (its_todo_is_gone, "came_back", "Nothing was saved"),
    (one_of_two_calls_is_refused, "tool_error", "Carried out: call 2. The tool “pay” refused or"),
    (invalid, "came_back", "Nothing was saved"),
    (in_conflict, "came_back", "changed in the meantime"),
    (yes_meets_a_merge, "came_back", "changed in the meantime"),
    (a_step_of_a_cv, "next_step", "Check a job"),
    (a_step_left_out, "next_step", "Left out of this import: Analyst at Initech"),
    (the_next_proposal_has_errors, "went_on", "Pay"),
    (beside_an_open_question, "joined", "others to wait for"),
    (edited, "revised", "Waiting for review"),
    (cancelled, "cancelled", "was not saved"),
    (each_call_answered, "answered", "Finished"),
    (refused_by_the_tool, "tool_error", "The tool “pay” refused"),
    (failed, "failed", "It failed at the step “pay”. RuntimeError: pay is down."),
    (failed_and_ended, "failed", "pay is down. Its thread was ended by kim."),
    (ended_before_it_ran, "not_used", "ended by kim"),
    (asked_something_else, "not_used", "had changed"),
    (delayed, "pending", "in a moment"),
    (behind_a_failure, "waiting", "its thread has failed"),
    (undone, "undone", "Nothing ran"),
]


@pytest.fixture(scope="module")
def graphs():
    return outcomes.graphs()


@pytest.fixture
def lee(db, graphs, world, monkeypatch):
    with Desk.open(db, graphs, workers=2) as desk:
        served = access.Served(desk, Settings(db="unused", auth="none"), has_login=False)
        monkeypatch.setattr(access, "_served", served)
        monkeypatch.setattr(shell, "user", lambda: desk.as_user("lee"))
        yield Driver(desk, world)


def markup(app):
    assert not app.run().exception
    return html.unescape(" ".join(each.proto.body for each in app.main.get("html")))


def page(name, **query):
    app = AppTest.from_file(SITE / "app.py", default_timeout=60).switch_page(f"pages/{name}.py")
    app.query_params.update(query)
    return markup(app)


def strip_of(user):
    def script(user):
        from signoff.ui.review import recent

        recent.draw(user)

    with pytest.MonkeyPatch.context() as patch:  # These scripts have no pages beside them.
        patch.setattr("streamlit.page_link", lambda *_, **__: None)
        return markup(AppTest.from_function(script, args=(user,), default_timeout=60))


def bulk_of(user, decisions):
    def script(user, decisions):
        from signoff.ui.screens import bulk_plan, bulk_result

        bulk_result.follow(user, bulk_plan.Plan("approve", decisions=decisions, sent=True))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("streamlit.page_link", lambda *_, **__: None)
        return markup(AppTest.from_function(script, args=(user, decisions), default_timeout=60))


def exported(user, kind):
    return [json.loads(line) for line in user.export(kind, "jsonl").splitlines()]


@pytest.mark.parametrize(("steps", "kind", "words"), CASES, ids=[c[0].__name__ for c in CASES])
def test_every_surface_gives_the_same_account(lee, capsys, steps, kind, words):
    steps(lee)
    user = lee.desk.as_user("lee")
    decision = lee.desk.decision(lee.decided[-1].id)
    account, thread_id = decision.account, decision.thread_id
    assert (account.kind, account.tone == "good") == (kind, kind == "took_effect")
    assert words in account.sentence
    badge = f'<span class="so-badge so-{account.tone}">{account.label}</span>'
    is_last = [e.decision_id for e in user.history(thread_id) if e.account][-1] == decision.id

    strip, result = strip_of(user), bulk_of(user, [decision])
    receipt = page("receipt", decision=decision.id)
    assert f"so-notice so-{account.tone}" in strip and badge in result and badge in receipt
    for shown in (strip, result, receipt):
        assert account.sentence in shown
        assert ("so-good" in shown) <= (kind == "took_effect")
    assert ("Approved 1 item" in result) == (kind == "took_effect")
    assert badge in page("threads", thread=thread_id)
    if kind not in ("cancelled", "answered"):
        assert badge in summaries.decided(decision).markup
    (row,) = [each.last_decision for each in user.threads() if each.id == thread_id]
    if is_last and not row.startswith(("Ended", "Undone")):
        assert row == account.after(decision.summary)

    (line,) = [each for each in exported(user, "history") if each["decision"] == decision.id]
    assert (line["account"], line["account_sentence"]) == (kind, account.sentence)
    faults = set(user.insights().results["result"]) & {"failed", "refused by the tool"}
    assert (account.label.lower() in faults) == (kind in ("failed", "tool_error"))

    output.thread(user.thread(thread_id), user.history(thread_id), False, decision.id)
    assert f"{account.after(decision.summary)}. {account.sentence}" in capsys.readouterr().out
    output.thread(user.thread(thread_id), user.history(thread_id), True, decision.id)
    assert json.loads(capsys.readouterr().out)["account"] == vars(account)

    calls = Calls(user, url="http://localhost", timeout=0, bundled=False)
    told = asyncio.run(calls.answer("thread_status", {"thread_id": thread_id})).structured_content
    assert account.after(decision.summary) in told["history"]
    if is_last and kind != "undone":
        assert told["account"] == vars(account) and account.sentence in told["summary"]


def test_timeline_tells_parallel_decisions_apart(lee):
    items = lee.payments()
    for item in items:
        lee.decide(item, "cancel")
    events = lee.desk.as_user("lee").history(items[0].thread_id)
    assert [event.about for event in events if event.account] == [item.name for item in items]
    assert all(item.name in page("threads", thread=item.thread_id) for item in items)


def test_bulk_takes_an_item_whose_typed_changes_were_sent(lee):
    user, first = lee.desk.as_user("lee"), lee.first("upsert_trail", COURSE)
    user.save_draft(first, {"boxes": {"1": "edX"}, "said": {"Platform": "edX"}, "earlier": []})
    assert not bulk_plan.Plan.of(user, "approve", [first]).items
    again = lee.decide(first, "edit", {"platform": "edX"}).items
    assert [item.id for item in bulk_plan.Plan.of(user, "approve", again).items] == [again[0].id]


def test_bulk_counts_only_what_was_carried_out(lee):
    courses = [lee.first("upsert_trail", COURSE.replace("Rust", name)) for name in ("Go", "C")]
    for item in [*courses, *(lee.first("upsert_context", JOB) for _ in range(3))]:
        lee.decide(item)
    shown = bulk_of(lee.desk.as_user("lee"), lee.decided)
    assert "3 of 5 items carried out" in shown and "2 came back unsaved" in shown


@pytest.mark.parametrize(
    ("steps", "acts", "mark"),
    [
        (failed, [], "Failed"),
        (retried, ["Retried by kim"], "Failed at first"),
        (failed_and_ended, ["Ended by kim"], "Failed"),
    ],
)
def test_a_receipt_has_the_node_that_failed_and_who_saw_to_it(lee, steps, acts, mark):
    steps(lee)
    receipt = lee.desk.as_user("lee").receipt(lee.decided[-1].id)
    assert (receipt.ran, receipt.failed) == (["review", "pay"], ["pay"])
    assert [event.text for event in receipt.events if event.is_signed] == ["Approved by lee", *acts]
    assert re.search(f"Pay <span[^>]*>{mark}<", page("receipt", decision=receipt.decision.id))


def test_a_receipt_does_not_say_that_a_cancelled_breakpoints_node_ran(lee):
    lee.decide(lee.first("guarded"), "cancel")
    assert lee.desk.as_user("lee").receipt(lee.decided[-1].id).ran == []


@pytest.mark.parametrize("graph", ["side_by_side", "in_turn"])
def test_an_approval_that_ran_is_exported_as_one_whatever_is_cancelled_next(lee, graph):
    (ann,) = [item for item in lee.start(graph).items if item.subject == "ann"]
    lee.decide(lee.decide(ann).items[0], "cancel")
    rows = exported(lee.desk.as_user("lee"), "dataset")
    assert [(row["proposal"]["to"], row["verdict"]) for row in rows] == [
        ("ann", "approved"),
        ("bob", "cancelled"),
    ]


def test_an_item_with_a_declined_call_counts_as_partly_approved(lee):
    for steps in (one_call_cancelled, one_call_answered, each_call_approved_as_it_is):
        steps(lee)
    user = lee.desk.as_user("lee")
    rows = {row["thread"]: row for row in exported(user, "dataset")}
    told = [rows[decision.thread_id] for decision in lee.decided]
    assert [(r["verdict"], r["declined_calls"], len(r["result"]["calls"])) for r in told] == [
        ("partly approved", [2], 1),
        ("partly approved", [1], 1),
        ("approved", [], 2),
    ]
    counts = user.insights().results.set_index("result")["reviews"].to_dict()
    assert counts == {"partly approved": 2, "approved unchanged": 1}
    assert "had some of its calls declined in 2 of 3 reviews" in page("insights")


def test_a_step_that_was_left_out_is_not_the_proposal_of_the_next(lee):
    a_step_left_out(lee)
    (job,) = lee.desk.waiting()
    lee.decide(job)
    row = exported(lee.desk.as_user("lee"), "dataset")[-1]
    assert (row["proposal"], row["result"], row["verdict"]) == (job.data, job.data, "approved")


def test_parallel_items_have_a_draft_each(lee):
    user, (ann, bob) = lee.desk.as_user("lee"), lee.payments()
    user.save_draft(ann, {"words": "for ann"})
    assert user.draft(bob) is None
    user.save_draft(bob, {"words": "for bob"})
    (revised,) = [i for i in lee.decide(ann, "edit", {"amount": 11}).items if i.id != bob.id]
    assert user.draft(bob).typed == {"words": "for bob"}
    assert user.draft(revised) is None or user.draft(revised).typed == {"words": "for ann"}


def test_with_no_worker_a_decision_is_not_about_to_run(db, graphs, world):
    with Desk.open(db, graphs) as desk:
        item = Driver(desk, world).first("payment")
    with Desk.open(db, graphs, workers=0) as desk:
        user = desk.as_user("lee", undo_seconds=600)
        user.decide(item.id, "approve")
        (account,) = {user.recent_decisions()[0].account, user.history(item.thread_id)[-1].account}
        assert (account.kind, "worker" in account.sentence) == ("waiting", True)
        assert user.threads()[0].last_decision == "Approved by lee, but waiting to run"


def test_the_command_exits_with_1_if_an_approval_comes_back(signoff):
    (item,) = json.loads(signoff("submit", "upsert_trail", COURSE, "--json"))["items"]
    signoff("decide", item["id"], "approve", '{"rating": 9}', "--json", status=1)
    back = json.loads(signoff.out)
    assert back["account"]["kind"] == "came_back"
    said = signoff("decide", back["items"][0]["id"], "approve", '{"rating": 5}', "--by", "lee")
    assert "Approved with changes by lee. Saved Rust" in said


def test_the_tour_ticks_no_step_that_failed_or_has_yet_to_run(db):
    with Desk.open(db) as desk:
        add_samples(desk)
        user = desk.as_user("lee")
        first = tour.progress(user)[0]
        slip = desk.decide(first.item_id, "approve", by="lee", delay=600)
        assert not tour.progress(user)[0].done
        desk.undo(slip.id, by="lee")
        back = desk.decide(first.item_id, "approve", {"rating": 9}, by="lee")
        desk.wait(back.thread_id)
        assert not tour.progress(user)[0].done
        desk.decide(tour.progress(user)[0].item_id, "approve", {"rating": 5}, by="lee")
        desk.wait(back.thread_id)
        assert tour.progress(user)[0].done
        desk.wait(desk.decide(tour.progress(user)[3].item_id, "reply", "blah", by="lee").thread_id)
        assert not tour.progress(user)[3].done
