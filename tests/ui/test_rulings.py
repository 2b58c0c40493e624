"""What rules mean on the pages: several approvers, queues, deadlines and rules' receipts."""

import html
import re
from contextlib import ExitStack
from uuid import uuid4

import pytest
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt
from streamlit.testing.v1 import AppTest

from signoff import Desk
from signoff.config.paths import SITE
from signoff.config.settings import Settings
from signoff.domain import ruling_words
from signoff.domain.people import Person
from signoff.domain.rulings import Approvals
from signoff.ui.base import approvals
from signoff.ui.forms import drafts
from signoff.ui.screens.bulk_plan import Plan
from signoff.ui.shell import access, shell
from tests.support.ruled import GRAPHS, State, ran, rule, start
from tests.ui.forms import box, item_of, open_page, press, words

LARGE = rule("large", "data.amount > 100", approvals=2)
QUEUES = {"finance": {"members": ["group:finance"]}, "legal_eu": {"members": ["group:legal"]}}


class Site:
    """The pages over a desk with rules, as whoever has come last."""

    def __init__(self, file, monkeypatch, desks):
        self.file, self.monkeypatch, self.desks = file, monkeypatch, desks

    def serve(self, *rules, **config):
        config = {"rules": list(rules), **config}
        self.desk = self.desks.enter_context(Desk.open(self.file, GRAPHS, config=config))
        served = access.Served(self.desk, Settings(db=self.file, auth="none"), has_login=False)
        self.monkeypatch.setattr(access, "_served", served)
        return self.desk

    def come(self, name, *groups, role="reviewer", **permissions):
        known_as = frozenset(f"group:{group}" for group in groups)
        person = Person(name, role=role, verified=True, known_as=known_as)
        user = self.desk.as_user(person, reserve_seconds=600, **permissions)
        self.monkeypatch.setattr(shell, "user", lambda: user)
        return user


@pytest.fixture
def site(tmp_path, monkeypatch):
    with ExitStack() as desks:
        yield Site(str(tmp_path / "signoff.db"), monkeypatch, desks)


def said(app):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", words(app))).split())


def offered(app):
    return {each.label for each in app.main.button}


def shown(app):
    return app.session_state["this-tab"].shown


@pytest.mark.parametrize(
    ("needed", "given", "lacking", "sentence"),
    [
        (2, [], [], "0 of 2 approvals: 2 approvals, from different people"),
        (2, ["a"], [], "1 of 2 approvals: 1 more approval, from someone else"),
        (
            1,
            ["a"],
            [["queue:q"]],
            "1 of 2 approvals: 1 more approval, from a member of the queue q",
        ),
        (
            3,
            ["a"],
            [["group:g", "@x.org"]],
            "1 of 3 approvals: 2 more approvals, including one from a member of the group g "
            "or someone at x.org",
        ),
        (
            1,
            [],
            [["a@x.org"], ["b@x.org"]],
            "0 of 1 approval: an approval from a@x.org, and one from b@x.org",
        ),
    ],
)
def test_who_is_still_needed_is_said_in_words(needed, given, lacking, sentence):
    standing = Approvals(needed=needed, given=given, one_from=lacking, lacking=lacking)
    assert f"{ruling_words.progress(standing)}: {ruling_words.still_needed(standing)}" == sentence


def test_the_first_approver_moves_on_and_the_second_sees_their_changes(site):
    desk = site.serve(LARGE)
    thread, other = (start(desk, "inbox", {"amount": n}) for n in (500, 5))
    asked, ana = thread.items[0], site.come("Ana")
    app = open_page("review")
    assert "Still needed: 2 approvals" in said(app)
    assert "Send reply" not in offered(app)
    press(app, "Approve with changes", {"Amount": "400"})
    assert (shown(app), "Send reply" in offered(app)) == (other.items[0].id, True)
    assert "Approved with changes, waits for another approval" in said(app)
    changed = desk.thread(thread.id).items[0]
    assert drafts.unsent(ana, changed) is None

    site.come("Vi", role="viewer")
    assert "What Ana changed" in said(open_page("review", item=changed.id))
    site.come("Lee", undo_seconds=600)
    app = open_page("review", item=asked.id)
    assert shown(app) == changed.id
    assert "Approved by Ana. Still needed: 1 more approval" in said(app)
    assert "What Ana changed Before After Amount 500 400" in said(app)
    press(app, "Approve")
    last = ana.decision_on(changed.id)
    receipt = said(open_page("receipt", decision=last.id))
    assert re.search(r"Ana · \d+ .+? · Verified by login Lee · \d+ .+? · Verified", receipt)
    assert approvals.current_id(ana, asked.id) == changed.id
    assert len(approvals.undoable(ana, ana.recent_decisions())) == 1


def test_an_approval_is_withdrawn_from_the_strip_or_the_card_and_its_draft_comes_back(site):
    desk = site.serve(LARGE)
    (asked,) = start(desk, "kit", {"amount": 500}).items
    site.come("Ana")
    app = open_page("review")
    press(app, "Approve", {"Amount": "400"})
    assert "What you have approved waits for another approver." in said(app)
    assert desk.as_user("Lee").next_item().approvals.given == ["Ana"]
    press(app, "Undo")
    assert (shown(app), box(app, "Amount").value) == (asked.id, "400")

    press(app, "Approve")
    app = open_page("review", item=asked.id)
    assert "You have approved this." in said(app)
    assert ("Approve" in offered(app), "Cancel this item" in offered(app)) == (False, True)
    press(app, "Withdraw my approval")
    assert (shown(app), box(app, "Amount").value) == (asked.id, "400")
    assert desk.waiting()[0].approvals.given == []


def test_a_link_leads_to_the_proposal_as_it_stands_after_changes_and_withdrawals(site):
    desk = site.serve(LARGE | {"approvals": 3})
    ids, user = [start(desk, "inbox", {"amount": 500}).items[0].id], site.come("Vi")

    def led_to():
        return {approvals.current_id(user, id) for id in ids}

    for name, amount in (("Ana", 400), ("Lee", 300)):
        change = desk.decide(ids[-1], "edit", {"amount": amount}, by=name)
        ids.append(desk.waiting()[0].id)
        assert led_to() == {ids[-1]}
    agreed = desk.decide(ids[-1], "approve", by="Kim")
    desk.undo(change.id, by="Lee")
    assert led_to() == {ids[-1]}
    desk.undo(agreed.id, by="Kim")
    assert led_to() == {ids[0]}


def test_undo_does_not_reach_back_to_an_approval_that_the_strip_no_longer_shows(site):
    desk = site.serve(LARGE)
    large, small = (start(desk, "inbox", {"amount": n}) for n in (500, 5))
    ana = site.come("Ana")
    first = ana.decide(large.items[0].id, "approve")
    ana.decide(small.items[0].id, "approve")
    press(app := open_page("review"), "Undo")
    assert ("Nothing was undone." in said(app), ana.decision(first.id).state) == (True, "partial")


def test_a_click_on_a_proposal_that_was_changed_meanwhile_approves_nothing(site):
    desk = site.serve(LARGE)
    thread = start(desk, "calls", [("pay", {"amount": 500}), ("tip", {"amount": 77})])
    site.come("Lee")
    app = open_page("review")
    answers = {"calls": [{"action": "approve"}, {"action": "cancel", "note": "No tips"}]}
    desk.decide(thread.items[0].id, "edit", answers, by="Ana")
    press(app, "Approve all")
    assert "Your answer was not sent. Ana has changed this proposal meanwhile." in said(app)
    app = open_page("review")
    assert "2. Tip · Cancelled No tips Amount 77" in said(app)
    press(app, "Approve")
    assert ran(desk, thread) == [{"amount": 500}]


def test_where_there_are_only_replies_the_same_one_is_a_button(site):
    desk = site.serve(LARGE)
    thread = start(desk, "plain", {"amount": 500})
    desk.decide(thread.items[0].id, "reply", "yes", by="Ana")
    site.come("Lee")
    app = open_page("review")
    assert 'The reply of Ana "yes"' in said(app)
    press(app, "Give the same reply")
    assert ran(desk, thread) == [{"amount": 500}]


def asked_again(site, *rules):
    """Its `ref` is new each time, and its `amount` has changed once."""
    amounts = iter([400])

    def ask(state):
        asked = {"question": "Refund?", "ref": uuid4().hex, "amount": next(amounts, 500)}
        return {"ran": [interrupt(asked)]}

    graph = StateGraph(State).add_node(ask).add_edge(START, "ask")
    site.monkeypatch.setitem(GRAPHS, "changing", graph)
    desk = site.serve(*rules)
    thread = start(desk, "changing", {})
    for name in ("Ana", "Kim"):
        desk.decide(thread.items[0].id, "reply", "yes", by=name)
    return desk, desk.wait(thread.id)


def test_field_that_a_rule_reads_is_not_offered_to_differ(site):
    asked_again(site, LARGE)
    site.come("Lee")
    labels = [each.label for each in open_page("review").main.checkbox if "differ" in each.label]
    assert labels == ["Allow “Ref” to differ when the step runs"]


def test_the_same_reply_allows_the_same_fields_to_differ(site):
    desk, thread = asked_again(site, LARGE)
    desk.decide(thread.items[0].id, "reply", "yes", by="Ana", allow=["ref"])
    site.come("Lee")
    app = open_page("review")
    assert "“Ref” may differ when the step runs." in said(app)
    press(app, "Give the same reply")
    assert ran(desk, thread) == ["yes"]


def test_of_a_choice_only_what_the_desk_takes_is_offered(site):
    user = site.serve().as_user("Lee")
    question = {"options": ["no", "later"], "approvals": Approvals(needed=2)}
    item = item_of({}, "choice", **question)
    assert approvals.without_refused_replies(user, item).options == ["no", "later"]
    item.actions.extend(["approve", "reply"])
    left = approvals.without_refused_replies(user, item)
    assert (left.actions, left.options) == (["approve"], ["no"])


def test_an_item_is_handed_over_with_a_note_and_keeps_its_draft(site):
    late = rule("late", after="4h", auto="cancel")
    broken = rule("broken", "data.total > 1", auto="approve")
    desk = site.serve(rule("all", queue="finance", priority=80), late, broken, queues=QUEUES)
    thread = start(desk, "inbox", {"amount": 5})
    ana = site.come("Ana", "finance")
    app = open_page("review")
    assert "Queue: finance High priority (80)" in said(app)
    assert re.search("3 h left If it still waits on .+, it is cancelled.", said(app))
    assert "The rule “broken” could not be evaluated: there is no" in said(app)
    press(app, "Hand it over", {"Amount": "6", "Note (optional)": "Is this <b>allowed</b>?"})
    assert "Handed to legal_eu" in said(app)
    assert (shown(app), ana.waiting()) == (None, [])

    site.come("Lee", "legal")  # Its thread has been in a queue that he is not in.
    app = open_page("review")
    assert "To the queue legal_eu, by Ana. Is this <b>allowed</b>?" in said(app)
    press(app, "Hand it over")
    site.come("Ana", "finance")
    app = open_page("review")
    assert box(app, "Amount").value == "6"
    press(app, "Approve with changes")
    assert (ran(desk, thread), "so-notice so-bad" in words(app)) == ([{"amount": 6}], False)
    notes = [event.note for event in desk.history(thread.id) if event.kind == "handed"]
    assert notes == ["Is this <b>allowed</b>?", None]


def test_an_approval_whose_change_takes_the_item_out_of_sight_can_still_be_undone(site):
    desk = site.serve(rule("large", "data.amount > 100", queue="finance"), queues=QUEUES)
    (asked,) = start(desk, "inbox", {"amount": 5}).items
    site.come("Ana")
    app = open_page("review")
    press(app, "Approve with changes", {"Amount": "500"})
    assert (shown(app), desk.waiting()[0].queue) == (None, "finance")
    press(app, "Undo")
    assert (shown(app), box(app, "Amount").value) == (asked.id, "500")


def test_the_inbox_has_a_tab_for_each_of_ones_queues_and_review_follows_it(site):
    legal = LARGE | {"queue": "legal_eu", "priority": 10}
    desk = site.serve(legal, queues=QUEUES)
    _, first, second = (start(desk, "inbox", {"amount": n}).items[0] for n in (5, 500, 600))
    site.come("Lee", "legal")
    app = AppTest.from_file(SITE / "app.py", default_timeout=60)
    app.query_params["queue"] = "legal_eu"
    assert [tab.label for tab in app.run().tabs] == ["All items", "legal_eu"]
    assert "highest priority first, then oldest. 2 items waiting" in said(app)
    assert "Low priority (10) 0 of 2 approvals" in said(app)

    app.query_params.clear()
    assert shown(app.switch_page("pages/review.py").run()) == first.id
    press(app, "Approve")
    assert shown(app) == second.id
    press(app, "Approve")
    assert "Nothing is free for you in legal_eu" in said(app)


def test_bulk_leaves_out_spot_checks_and_ones_own_approvals_and_tells_what_ran(site):
    checked = rule("small", "data.amount < 10", auto="approve", spot_check=1)
    desk = site.serve(LARGE, checked)
    _, mine, theirs, _ = (start(desk, "inbox", {"amount": n}) for n in (5, 200, 300, 400))
    lee = site.come("Lee")
    lee.decide(mine.items[0].id, "approve")
    desk.decide(theirs.items[0].id, "edit", {"amount": 250}, by="Ana")
    app = open_page("bulk")
    app.session_state["bulk"].plan = Plan.of(lee, "approve", lee.waiting())
    page = said(app.run())
    assert "It is a spot check" in page
    assert "You have approved it already" in page
    assert "What Ana changed Before After Amount 300 250" in page
    press(app, "Approve 2 items")
    assert ran(desk, theirs) == [{"amount": 250}]
    assert "1 of 2 items carried out 1 waiting for another approval" in said(app.run())
    press(app, "Undo")
    assert desk.waiting()[-1].approvals.given == []


def test_a_rules_receipt_names_its_version_its_condition_and_what_it_read(site):
    desk = site.serve(rule("small", "data.amount < 10", auto="approve"))
    thread = start(desk, "inbox", {"amount": 5})
    decision = desk.decision(next(e.decision_id for e in desk.history(thread.id) if e.account))
    site.come("Lee")
    page = said(open_page("receipt", decision=decision.id))
    assert "Approved by the rule “small”" in page
    assert (
        f"{decision.grounds['version']} Condition data.amount < 10 It read data.amount = 5" in page
    )
    assert "Unverified" not in page


def test_rules_are_suggested_only_once_their_tab_is_open(site):
    site.serve(LARGE)
    site.come("lee", role="admin")
    app = AppTest.from_file(SITE / "app.py", default_timeout=60).switch_page("pages/rules.py")
    assert "large" in said(app.run()) and "Too little history" not in said(app)
    app.session_state["rules-tab"] = "Suggestions"
    assert "Too little history" in said(app.run())
