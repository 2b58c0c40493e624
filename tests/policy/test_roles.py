"""What each role may do at the desk, and how reviewers share one inbox."""

import inspect
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select, update

from signoff import Conflict, Desk
from signoff.config.login import Login
from signoff.config.settings import Settings
from signoff.desk.user import UserDesk
from signoff.domain.people import Person
from signoff.errors import Forbidden
from signoff.storage.tables import reservations
from signoff.ui.base.tab import Tab
from signoff.ui.shell import reservations as together
from tests.support import team

PUBLIC = {name for name in dir(UserDesk) if not name.startswith("_")} - {"may"}
OF_VIEWERS = {
    *("waiting", "count_waiting", "item", "holders", "decision_on", "decision", "receipt"),
    *("insights", "wait", "thread", "threads", "count_threads", "history", "checkpoints"),
    *("remedies", "is_on_server", "trouble", "indexing", "count_unassigned", "unassigned"),
    *("state_fields", "schemas", "last_check", "load_errors", "workflows", "workflow", "diagram"),
    *("record_kinds", "records", "owners", "holdings", "today", "has_workers", "is_stalled"),
    *("config_notice", "settable", "given_titles", "declared_answers"),
    *("view", "declared_records", "is_outside_a_queue"),
    *("has_rules", "rules", "backtest", "backtest_typed", "suggested_rules"),
    *("document", "document_content", "document_pages", "page_picture", "message_image"),
    *("source_document", "show_as", "queues", "sees_thread", "has_priorities"),
    *("decisions", "waits_for", "has_worker_for", "message_on_its_way"),
    *("waiting_after", "decisions_of", "events", "answer_of"),
}
OF_ADMINS = {"export", "assign", "assignments", "unassign", "save_check", "supply_context"}
OF_ADMINS |= {"resume_rule"}


@pytest.fixture
def desk(tmp_path):
    with Desk.open(tmp_path / "signoff.db", workers=1) as desk:
        yield desk


def plan(desk, by=None):
    thread = desk.submit("upsert_trail", "Learning Rust on Udemy for 6 weeks", by=by)
    return desk.wait(thread.id).items[0]


def reviewer(desk, name, **permissions):
    return desk.as_user(
        Person(name, role="reviewer", verified=True), reserve_seconds=120, **permissions
    )


def refused(user):
    """A right is checked first of all, so a call with a wrong argument shows whether it is."""
    found = set()
    for name in PUBLIC:
        try:
            member = getattr(user, name)
            if inspect.ismethod(member):
                with pytest.raises(TypeError):
                    member(no_such_argument=1)
        except Forbidden:
            found.add(name)
    return found


@pytest.mark.parametrize(
    ("role", "denied"),
    [
        (None, PUBLIC),
        ("Admin", PUBLIC),
        ("viewer", PUBLIC - OF_VIEWERS),
        ("reviewer", OF_ADMINS),
        ("admin", set()),
    ],
)
def test_every_method_asks_for_its_role(desk, role, denied):
    assert refused(desk.as_user(Person("someone", role=role))) == denied


def test_person_who_was_given_no_role_may_do_nothing(desk):
    assert refused(desk.as_user(Person("someone"))) == PUBLIC


def test_desk_that_was_handed_out_stops_when_the_login_ends(desk):
    logins = ["one"]
    user = desk.as_user("someone", still_admitted=lambda: bool(logins))
    assert refused(user) == set()
    logins.clear()
    assert refused(user) == PUBLIC


def test_viewer_cannot_decide(desk):
    item = plan(desk)
    with pytest.raises(Forbidden, match="Only a reviewer can do this, and you are a viewer"):
        desk.as_user(Person("someone", role="viewer")).decide(item.id, "approve")
    assert desk.waiting() == [item]


def test_typing_a_verified_name_gives_nothing_of_that_person(desk):
    item = plan(desk)
    real, typed = reviewer(desk, "a@example.com", undo_seconds=600), desk.as_user("a@example.com")
    real.save_draft(item, {"words": "private"})
    assert typed.draft(item) is None
    decision = real.decide(item.id, "approve")
    with pytest.raises(Conflict):
        typed.undo(decision.id)
    real.undo(decision.id)
    assert not typed.decide(item.id, "edit", {"platform": "edX"}).verified
    desk.wait(item.thread_id)
    real.end(item.thread_id)
    acts = [(e.kind, e.by, e.verified) for e in desk.history(item.thread_id) if e.is_signed]
    assert acts == [
        ("decided", "a@example.com", True),
        ("undone", "a@example.com", True),
        ("decided", "a@example.com", False),
        ("ended", "a@example.com", True),
    ]


def test_submitter_may_only_cancel_where_the_operator_says_so(desk):
    own, other = plan(desk, by="A@example.com"), plan(desk, by="b@example.com")
    user = reviewer(desk, "a@example.com", self_approval=False)
    assert user.next_item() == other
    for answer in [("approve",), ("reply", "yes"), ("edit", {"platform": "edX"})]:
        with pytest.raises(Forbidden, match="another reviewer"):
            user.decide(own.id, *answer)
    user.decide(own.id, "cancel")
    user.decide(other.id, "approve")


def test_address_that_the_login_does_not_vouch_for_still_bars_its_submitter(desk):
    own, other = plan(desk, by="a@example.com"), plan(desk, by="b@example.com")
    login = Login.read(team.secrets(), Settings(db="any.db"))
    person = login.person(team.claims("A@example.com", email_verified=None, groups=["Reviewers"]))
    user = desk.as_user(person, self_approval=False)
    assert (person.name, user.next_item()) == ("id:17", other)
    with pytest.raises(Forbidden, match="another reviewer"):
        user.decide(own.id, "approve")


def test_reviewers_who_ask_at_once_get_different_items(desk):
    items = [plan(desk) for _ in range(3)]
    users, all_have_looked = [reviewer(desk, name) for name in "abcd"], threading.Barrier(4)

    def take(user):
        look, first = user.next_item, [all_have_looked]

        def look_then_wait(**which):
            item = look(**which)
            if first:
                first.pop().wait(30)
            return item

        user.next_item = look_then_wait
        item = user.take_next()
        return item.id if item else ""

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(take, users)) == sorted(["", *(item.id for item in items)])


def leave_seconds(desk, seconds):
    with desk.core.database.write() as connection:
        until = datetime.now(UTC) + timedelta(seconds=seconds)
        connection.execute(update(reservations).values(until=until))
    return until


def runs_until(desk):
    with desk.core.database.read() as connection:
        return connection.scalar(select(reservations.c.until))


def test_reservation_is_renewed_only_near_its_end_and_else_lapses(desk):
    item, one, other = plan(desk), reviewer(desk, "one"), reviewer(desk, "other")
    assert one.take_next() == item
    until = leave_seconds(desk, 119)
    assert (one.reserve(item.id), other.reserve(item.id), runs_until(desk)) == (None, "one", until)
    until = leave_seconds(desk, 50)
    one.reserve(item.id)
    assert runs_until(desk) > until
    assert (other.take_next(), other.holders(), one.holders()) == (None, {item.id: "one"}, {})
    leave_seconds(desk, -1)
    assert (other.take_next(), one.reserve(item.id)) == (item, "other")
    one.decide(item.id, "approve")  # It only steers.


@pytest.mark.parametrize(("idle_seconds", "is_renewed"), [(60, True), (600, False)])
def test_open_tab_renews_its_reservation_until_it_is_left_alone(desk, idle_seconds, is_renewed):
    item, user = plan(desk), reviewer(desk, "one")
    user.reserve(item.id)
    until = leave_seconds(desk, 50)
    together.keep(
        user, Tab(shown=item.id, reserver=user, active_at=time.monotonic() - idle_seconds)
    )
    assert (runs_until(desk) > until) == is_renewed


def test_moving_on_frees_an_item_and_skipped_ones_are_passed_over_too(desk):
    first, second = plan(desk), plan(desk)
    one, other = reviewer(desk, "one"), reviewer(desk, "other")
    one.skip(one.take_next().id)
    assert (one.take_next(), other.take_next()) == (second, first)
    one.skip(second.id)
    assert one.take_next() == second
    other.release(second.id)
    assert other.holders() == {second.id: "one"}
