"""Held items and supplied contexts, in every format and for every role."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypedDict

import pytest
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt
from streamlit.testing.v1 import AppTest

from signoff import Desk
from signoff.config.paths import SITE
from signoff.config.settings import Settings
from signoff.domain.people import Person
from signoff.ui.screens import bulk_plan
from signoff.ui.shell import access, shell
from signoff.ui.views import item_view

SHIP = {"action": "ship", "args": {"what": "mugs"}}
PAYLOADS = {
    "plain": {"question": "Ship?", "what": "mugs"},
    "typed": {"question": "Ship?", "what": "mugs"},
    "choice": {"question": "Ship?", "data": {"what": "mugs"}, "options": ["approve", "cancel"]},
    "signoff": {"signoff": 1, "title": "Ship?", "data": {"what": "mugs"}},
    "agent-inbox": [{"action_request": SHIP, "config": {"allow_accept": True}}] * 2,
    "middleware": {"type": "tool_approval", "name": "ship", "args": {"what": "mugs"}},
    "breakpoint": "mugs",
}


class Asking(TypedDict):
    format: str
    payload: Any


@dataclass
class Shop:
    tenant: str
    limit: Decimal = Decimal("19.90")
    note: str | None = "rush"


def ask(state):
    schema = {"type": "boolean"} if state["format"] == "typed" else None
    interrupt(state["payload"], response_schema=schema)


def asking(**options):
    builder = StateGraph(Asking, context_schema=Shop).add_node(ask).add_edge(START, "ask")
    return builder.compile(**options)


def nesting(**options):
    """Only its subgraph declares a context."""
    return StateGraph(Asking).add_node("in", asking()).add_edge(START, "in").compile(**options)


def stopping(**options):
    return asking(interrupt_before=["ask"], **options)


class Inbox:
    def __init__(self, desk, file):
        self.desk, self.file, self.role = desk, file, "admin"

    def user(self):
        return self.desk.as_user(Person("lee", role=self.role))

    def leave(self, format, make=asking):
        make = stopping if format == "breakpoint" else make
        config = {"configurable": {"thread_id": format}, "metadata": {"graph_id": make.__name__}}
        with SqliteSaver.from_conn_string(self.file) as saver:
            make(checkpointer=saver).invoke({"format": format, "payload": PAYLOADS[format]}, config)
        return self.desk.thread(format).items[0]

    def open(self, page, role="admin", **query):
        self.role = role
        app = AppTest.from_file(SITE / "app.py", default_timeout=60).switch_page(f"pages/{page}.py")
        app.query_params.update(query)
        assert not app.run().exception
        return app


@pytest.fixture
def inbox(tmp_path, monkeypatch):
    file = str(tmp_path / "signoff.db")
    graphs = {make.__name__: make() for make in (asking, nesting, stopping)}
    with Desk.open(file, graphs, workers=0) as desk:
        inbox = Inbox(desk, file)
        served = access.Served(desk, Settings(db=file, auth="none"), has_login=False)
        monkeypatch.setattr(access, "_served", served)
        monkeypatch.setattr(shell, "user", inbox.user)
        yield inbox


def words(app):
    return " ".join(element.proto.body for element in app.main.get("html"))


def buttons(app):
    return {button.label for button in app.main.button} - {"Save draft", "Undo"}


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def supply(app, **typed):
    for label, value in typed.items():
        labelled(app.main.text_input, label).set_value(value)
    assert not labelled(app.main.button, "Supply this context").click().run().exception


@pytest.mark.parametrize("format", PAYLOADS)
def test_held_item_is_readable_and_then_shows_its_context(inbox, format):
    item = inbox.leave(format)
    assert item.format == format
    app = inbox.open("review", "reviewer", item=item.id)
    assert "mugs" in words(app) and "an admin can supply it" in words(app)
    assert buttons(app) == {"End the thread", "Skip"}

    inbox.desk.supply_context(format, {"tenant": "<acme>"}, by="ana")
    (item,) = inbox.desk.thread(format).items
    for role in ("reviewer", "viewer"):
        said = words(inbox.open("review", role, item=item.id))
        assert "&lt;acme&gt;" in said and "19.90" in said and "Held." not in said


def test_viewer_reads_a_held_item_and_its_thread_with_no_button(inbox):
    item = inbox.leave("plain")
    for page, query in {"review": {"item": item.id}, "threads": {"thread": "plain"}}.items():
        app = inbox.open(page, "viewer", **query)
        assert "You are not an admin" in words(app) and not buttons(app)


def test_context_form_marks_its_faults_and_fills_no_gap_with_a_default(inbox):
    app = inbox.open("review", item=inbox.leave("plain").id)
    supply(app)
    assert "Fill in Tenant" in words(app)
    supply(app, Tenant="acme", Limit="lots")
    assert "so-fault" in words(app) and inbox.desk.thread("plain").items[0].held
    supply(app, Limit="0.10", Note="")
    context = inbox.desk.thread("plain").items[0].context
    assert context == {"tenant": "acme", "limit": "0.10", "note": None}


def test_context_with_no_schema_is_given_as_json(inbox):
    app = inbox.open("review", item=inbox.leave("plain", nesting).id)
    app.main.text_area[0].set_value("[]")
    supply(app)
    assert "must be a JSON object" in words(app)
    app.main.text_area[0].set_value('{"tenant": "acme"}')
    supply(app)
    assert inbox.desk.thread("plain").items[0].context["tenant"] == "acme"


def test_open_card_does_not_replace_a_context_that_was_supplied_meanwhile(inbox):
    app = inbox.open("review", item=inbox.leave("plain").id)
    inbox.desk.supply_context("plain", {"tenant": "first"}, by="ana")
    supply(app, Tenant="second")
    assert "Your context was not used" in words(app)
    assert inbox.desk.thread("plain").items[0].context["tenant"] == "first"


def test_item_that_is_released_while_its_card_is_open_gets_a_filled_form(inbox):
    app = inbox.open("review", "reviewer", item=inbox.leave("signoff").id)
    inbox.desk.supply_context("signoff", {"tenant": "acme"}, by="ana")
    assert labelled(app.run().main.text_input, "What").value == "mugs"


def test_card_with_an_earlier_context_decides_nothing(inbox):
    def configure(tenant):
        config = {"graphs": {"asking": {"context": {"tenant": tenant}}}}
        Desk.open(inbox.file, {"asking": asking()}, workers=0, config=config).close()
        inbox.desk.refresh()

    configure("staging")
    item = inbox.leave("middleware")
    app, plan = (
        inbox.open("review", item=item.id),
        bulk_plan.Plan.of(inbox.user(), "approve", [item]),
    )
    assert "staging" in words(app)
    configure("production")
    assert inbox.desk.thread("middleware").items[0].context["tenant"] == "production"
    labelled(app.main.button, "Approve").click().run()
    plan.decide(inbox.user(), None)
    assert inbox.desk.thread("middleware").status == "waiting"


def test_bulk_and_the_receipt_show_a_context_that_came_after_the_tick(inbox):
    ticked = inbox.leave("middleware")
    inbox.desk.supply_context("middleware", {"tenant": "acme"}, by="ana")
    plan = bulk_plan.Plan.of(inbox.user(), "approve", [ticked])
    assert "acme" in item_view.proposal(plan.items[0]).markup
    plan.decide(inbox.user(), None)
    assert "acme" in words(inbox.open("receipt", decision=plan.decisions[0].id))


def test_item_from_an_old_langgraph_can_only_be_skipped(inbox):
    config = {"configurable": {"thread_id": "old"}, "metadata": {"graph_id": "asking"}}
    with closing(sqlite3.connect(inbox.file, check_same_thread=False)) as connection:
        saver = SqliteSaver(connection)
        put = saver.put
        saver.put = lambda at, checkpoint, *rest: put(at, checkpoint | {"v": 3}, *rest)
        asking(checkpointer=saver).invoke({"format": "plain", "payload": "Ship?"}, config)
    app = inbox.open("review", item=inbox.desk.thread("old").items[0].id)
    assert "LangGraph 0.4 or older" in words(app) and buttons(app) == {"Skip"}
    app = inbox.open("threads", thread="old")
    assert "LangGraph 0.4 or older" in words(app) and not buttons(app)


def test_only_admins_are_told_of_a_config_that_is_not_in_force(inbox):
    graphs, config = {"asking": asking()}, {"graphs": {"asking": {"volatile": ["ref"]}}}
    assert "signoff config load" not in words(inbox.open("graphs"))
    Desk.open(inbox.file, graphs, workers=0, config={"graphs": {"asking": {}}}).close()
    with Desk.open(inbox.file, graphs, workers=0, config=config, replace_config=False) as other:
        inbox.desk = other
        assert "signoff config load" in words(inbox.open("graphs"))
        assert "signoff config load" not in words(inbox.open("graphs", "reviewer"))
