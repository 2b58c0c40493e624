"""The controls of plain, choice and typed questions, on the real page and real graphs."""

import html

import pytest
from streamlit.testing.v1 import AppTest

from signoff import Desk
from signoff.config.paths import SITE
from signoff.config.settings import Settings
from signoff.ui.shell import access, shell
from tests.browser.plain_graphs import BUILDERS
from tests.node_analysis.nodes_base import DRAFT, INPUT, RECORD

GRAPHS = ["truth_of_the_call", "type_confirmation", "options_but_a_key", "matches_words"]
GRAPHS += ["three_actions", "approved_with_feedback", "two_required_keys", "only_stores_text"]
GRAPHS += ["true_or_feedback", "text", "invoice", "typed", "unknown", "first_of_two_questions"]
ALWAYS = {"Save draft", "Undo", "Skip", "End the thread"}


class Review:
    """One reviewer's tab."""

    def __init__(self, desk):
        self.desk, self.permissions = desk, {}

    def user(self):
        return self.desk.as_user("lee", **self.permissions)

    def open(self, graph, by=None, **state):
        thread = self.desk.submit(graph, INPUT | state, by=by)
        (self.item,) = self.desk.wait(thread.id).items
        self.visit("review", item=self.item.id)

    def ask(self, payload, schema=None):
        self.open("typed", record={"payload": payload, "schema": schema})

    def visit(self, page, **query):
        self.app = AppTest.from_file(SITE / "app.py", default_timeout=60)
        self.app.switch_page(f"pages/{page}.py").query_params.update(query)
        assert not self.app.run().exception

    @property
    def words(self):
        return html.unescape(" ".join(each.proto.body for each in self.app.main.get("html")))

    @property
    def listed(self):
        """What stands above the form, of the payload."""
        bodies = (each.proto.body for each in self.app.main.get("html"))
        return " ".join(body for body in bodies if "so-values" in body and "so-sends" not in body)

    @property
    def buttons(self):
        return [each.label for each in self.app.main.button if each.label not in ALWAYS]

    def box(self, label):
        main = self.app.main
        boxes = [*main.text_area, *main.text_input, *main.selectbox]
        return next(each for each in boxes if each.label == label)

    def pick(self, kind):
        assert not self.app.main.get("button_group")[0].set_value(kind).run().exception

    def press(self, label, **typed):
        for name, value in typed.items():
            self.box(name.replace("_", " ")).set_value(value)
        pressed = next(each for each in self.app.main.button if each.label == label)
        assert not pressed.click().run().exception

    @property
    def decision(self):
        return self.user().decision_on(self.item.id)

    @property
    def sent(self):
        """As text, in which True is not 1."""
        return repr(self.user().receipt(self.decision.id).sent)

    @property
    def final(self):
        return self.desk.wait(self.item.thread_id).values


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    file = str(tmp_path_factory.mktemp("questions") / "signoff.db")
    with Desk.open(file, {name: BUILDERS[name]() for name in GRAPHS}) as desk:
        yield desk


@pytest.fixture
def page(desk, monkeypatch):
    page = Review(desk)
    served = access.Served(desk, Settings(db="unused", auth="none"), has_login=False)
    monkeypatch.setattr(access, "_served", served)
    monkeypatch.setattr(shell, "user", page.user)
    yield page
    for item in desk.waiting(limit=100):
        desk.end(item.thread_id, by="the test")


@pytest.mark.parametrize(
    ("graph", "offered", "sent"),
    [
        ("truth_of_the_call", ["Yes", "No"], False),
        ("type_confirmation", ["Yes", "No"], False),
        ("options_but_a_key", ["Approve", "Reject"], {"action": "reject"}),
        ("matches_words", ["Resolve", "Close", "Escalate", "Drop"], "drop"),
    ],
)
def test_refusal_comes_last_and_goes_at_once_in_the_nodes_form(page, graph, offered, sent):
    page.open(graph)
    assert page.buttons == offered
    page.press(offered[-1])
    assert page.sent == repr(sent) and not page.final.get("done")
    assert "Declined" in page.words and "so-good" not in page.words


def test_each_buttons_value_can_be_seen(page):
    page.open("approved_with_feedback")
    assert '{"approved": true}' in page.words
    assert '{"approved": false, "feedback": "<feedback>"}' in page.words
    assert "Sent with “No”." in page.words


def test_feedback_stops_the_button_that_does_not_send_it(page):
    page.open("approved_with_feedback")
    page.press("Yes", Feedback="Too long")
    assert page.decision is None and "“Yes” does not send “Feedback”" in page.words
    page.press("No")
    assert page.sent == repr({"approved": False, "feedback": "Too long"})


def test_refusal_does_not_drop_typed_words(page):
    page.open("true_or_feedback")
    page.app.main.text_area[0].set_value("Make it shorter")
    page.press("No")
    assert page.decision is None and "“No” does not send" in page.words


def test_changed_proposal_stops_approve_until_it_is_discarded(page):
    page.open("three_actions")
    assert page.box("Text").value == DRAFT and DRAFT not in page.listed
    page.press("Approve", Text="Hello")
    assert page.decision is None and "does not send your changes" in page.words
    page.press("Discard my changes")
    assert page.box("Text").value == DRAFT
    page.press("Approve")
    assert page.sent == repr({"action": "approve"})


def test_refusal_drops_changes_to_the_proposal_and_keeps_the_reason(page):
    page.open("three_actions")
    page.press("Reject", Text="Hello", Reason="Rude")
    assert page.sent == repr({"action": "reject", "reason": "Rude"})


def test_needed_field_must_not_be_blank(page):
    page.open("two_required_keys")
    page.press("Send answer", Name="Ana", Destination="  ")
    assert page.decision is None and "Fill this in." in page.words
    page.press("Send answer", Destination="Porto")
    assert page.sent == repr({"name": "Ana", "destination": "Porto"})


def test_changed_text_keeps_its_white_space_and_its_line_ends(page):
    page.open("text", draft="  Dear Ana,\r\n\r\n\tFriday. \r\n")
    assert "Ana" in page.listed and "Friday" not in page.listed
    page.press("Send answer", Your_answer="  Dear Ana,\n\n\tMonday. \n")
    assert page.final["draft"] == "  Dear Ana,\r\n\r\n\tMonday. \r\n"


def test_text_with_characters_that_a_box_hides_is_also_spelt_out(page):
    page.open("text", draft="Pay \u202e001 euros to Ana")
    assert "U+202E" in page.listed and page.box("Your answer").value


def test_record_is_a_form_that_keeps_its_types(page):
    page.open("invoice")
    assert page.box("Total").value == "19.90"
    page.press("Send answer", Total="20.10", Count="3")
    assert page.final["answer"] == "Acme Decimal('20.10') datetime.date(2027, 1, 31) 3"


def test_undo_brings_back_what_was_typed(page):
    page.permissions = {"undo_seconds": 60}
    page.open("approved_with_feedback")
    page.press("No", Feedback="Too long")
    assert 'Declined (Feedback: "Too long")' in page.words
    page.press("Undo")
    assert page.box("Feedback").value == "Too long"


def test_own_submitter_can_only_end(page):
    page.permissions = {"self_approval": False}
    page.open("truth_of_the_call", by="lee")
    assert page.buttons == []
    page.press("End the thread")
    assert page.desk.thread(page.item.thread_id).status == "cancelled"


def test_earlier_answer_is_told_from_its_opposite(page):
    page.open("first_of_two_questions")
    page.press("Yes")
    (second,) = page.desk.wait(page.item.thread_id).items
    page.visit("review", item=second.id)
    assert "Approved by lee" in page.words.partition("Earlier in this thread")[2]


# Where nothing is known


def test_unknown_answer_has_no_kind_until_one_is_picked(page):
    page.open("unknown")
    assert page.buttons == [] and not page.app.main.text_area
    assert page.item.unread in page.words and "To refuse, press End" in page.words
    page.pick("True or false")
    assert page.buttons == ["Send true", "Send false"]


def test_bare_confirmation_gets_no_buttons_that_its_graph_never_offered(page):
    page.ask({"type": "confirmation", "data": {"title": "Old backups"}})
    assert page.item.format == "choice" and page.buttons == []
    assert "Old backups" in page.listed


@pytest.mark.parametrize(
    ("kind", "typed", "shown", "sent"),
    [
        ("Text", "true", '"true"', "true"),
        ("JSON", "true", "true", True),
        ("JSON", "null", "null", None),
        ("Number", "0", "0", 0),
    ],
)
def test_unknown_answer_is_shown_exactly_before_it_is_sent(page, kind, typed, shown, sent):
    page.open("unknown")
    page.pick(kind)
    page.press("Send answer", Your_answer=typed)
    assert page.decision is None and f">{shown}</code>" in page.words
    page.press("Send this value")
    assert page.sent == repr(sent)
    assert f"Answered ({shown})" in page.words


def test_answer_that_changed_after_it_was_shown_is_shown_again(page):
    page.open("unknown")
    page.pick("Text")
    page.press("Send answer", Your_answer="one")
    page.press("Send this value", Your_answer="two")
    assert page.decision is None and '>"two"</code>' in page.words


def test_unknown_answer_can_start_from_the_proposal_but_not_over_typed_text(page):
    page.open("unknown")
    page.pick("Text")
    page.press("Start from “Draft”", Your_answer="Mine")
    assert page.box("Your answer").value == "Mine"
    page.pick("JSON")
    page.press("Start from “Record”")
    page.press("Send answer")
    page.pick("Text")
    assert page.box("Your answer").value == "Mine" and "Send this value" not in page.buttons
    page.pick("JSON")
    page.press("Send answer")
    page.press("Send this value")
    assert page.sent == repr(RECORD)


# A no that refuses nothing


def test_false_for_unknown_code_is_no_refusal_and_the_thread_can_be_ended(page):
    page.open("unknown")
    page.pick("True or false")
    page.press("Send false")
    assert page.decision is None and "may not treat it as a refusal" in page.words
    page.press("Refuse and end")
    thread = page.desk.thread(page.item.thread_id)
    assert thread.status == "cancelled" and not thread.values.get("done")


def test_no_that_is_only_stored_can_be_sent_anyway(page):
    page.open("only_stores_text")
    page.app.main.text_area[0].set_value("No")
    page.press("Send answer")
    assert page.decision is None and "does not treat it as a refusal" in page.words
    page.press("Send it anyway")
    assert page.sent == "'No'" and 'Answered ("No")' in page.words and "so-good" not in page.words


def test_no_in_words_beside_options_is_confirmed(page):
    page.ask({"question": "Ship it?", "options": ["approve", "edit"], "data": {"count": 2}})
    page.press("Send reply", Reply_in_words="no")
    assert page.decision is None and "this reads as a no" in page.words
    page.press("Send it anyway")
    assert page.sent == "'no'"


def test_typed_no_that_is_only_stored_is_confirmed(page):
    page.ask("Was it good?", {"type": "boolean"})
    page.press("No")
    assert page.decision is None
    page.press("Send it anyway")
    page.visit("threads", thread=page.item.thread_id)
    assert page.sent == "False" and ">false</span>" in page.words


# Typed questions


def test_typed_form_starts_from_the_proposal_but_not_from_its_verdict(page):
    names = {"approved": "boolean", "amount": "number", "payee": "string", "count": "integer"}
    names |= {"reason": "string"}
    schema = {"type": "object", "properties": {n: {"type": kind} for n, kind in names.items()}}
    transfer = {"amount": 40.5, "payee": "Acme", "count": "many", "approved": True, "limit": 40.5}
    page.ask({"question": "Pay?", "reason": "It is due", "transfer": transfer}, schema)
    assert page.box("Amount").value == "40.50" and page.box("Approved").value is None
    assert all(each in page.listed for each in ("It is due", "many", "Limit", "Approved"))
    assert "Acme" not in page.listed
    page.press("Send answer", Payee="Bolt")
    assert page.sent == repr({"amount": 40.5, "payee": "Bolt"})
