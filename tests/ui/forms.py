"""An item without a desk, and the real pages over a desk of a test's own graphs."""

import json
import re
from base64 import b64decode
from contextlib import contextmanager
from datetime import UTC, datetime

from streamlit.testing.v1 import AppTest

from signoff import Desk
from signoff.config.paths import SITE
from signoff.config.settings import Settings
from signoff.domain.items import Item
from signoff.domain.people import Person
from signoff.ui.shell import access, shell


def item_of(data, format="signoff", **question):
    ids = dict.fromkeys(["id", "thread_id", "graph", "node", "interrupt_id", "checkpoint_id"], "x")
    known = {"format": format, "title": "", "actions": [], "owner": None}
    return Item(data=data, since=datetime.now(UTC), **ids, **known, **question)


def lee(desk):
    return desk.as_user(Person("lee", role="admin"), undo_seconds=0)


@contextmanager
def served(folder, monkeypatch, graphs):
    file = str(folder / "signoff.db")
    with Desk.open(file, graphs) as desk:
        settings = Settings(db=file, auth="none")
        monkeypatch.setattr(access, "_served", access.Served(desk, settings, has_login=False))
        monkeypatch.setattr(shell, "user", lambda: lee(desk))
        yield desk


def open_page(page, **query):
    app = AppTest.from_file(SITE / "app.py", default_timeout=60).switch_page(f"pages/{page}.py")
    app.query_params.update(query)
    assert not app.run().exception
    return app


def box(app, label):
    kinds = ("text_input", "text_area", "selectbox", "date_input", "checkbox", "multiselect")
    widgets = (each for kind in kinds for each in app.main.get(kind) if each.label == label)
    return next(widgets, None) or next(filter(None, (t.cell(label) for t in tables(app.main))))


def tables(block):
    if table := Table.of(block):
        return [table]
    return [table for part in getattr(block, "children", {}).values() for table in tables(part)]


class Table:
    """What tables.js is given, and the box that it writes into. Rows go by their ids."""

    def __init__(self, described, box):
        self.described, self.box, self.own = described, box, described["table"]

    @classmethod
    def of(cls, block):
        parts = list(getattr(block, "children", {}).values())
        if len(parts) == 2 and parts[0].type == "html" and '"so-table"' in parts[0].proto.body:
            source = re.search('data-from="(.*?)"', parts[0].proto.body)[1]
            return cls(json.loads(b64decode(source)), parts[1])
        return None

    def names(self):
        """By pointer, with the rows that can be added next."""
        named = {"": self.own["label"]}
        for id in range(len(self.own["rows"]) + 3):
            row = named[f"/{id}"] = f"{self.own['entry']} {id + 1}"
            named |= {f"/{id}{c['at']}": f"{row} › {c['label']}" for c in self.own["columns"]}
        return named

    def cell(self, label):
        named = {name: at for at, name in self.names().items()}
        at = named.get(label.removeprefix("Remove "))
        return at and Cell(self, at)


class Cell:
    def __init__(self, table, at):
        self.table, self.at, self.held = table, at, json.loads(table.box.value or "{}")
        self.id, self.rows = int(at.split("/")[1]), table.own["rows"]

    @property
    def value(self):
        if self.at in self.held:
            return self.held[self.at]
        return self.rows[self.id]["cells"][self.at.removeprefix(f"/{self.id}")][1]

    def set_value(self, value):
        if self.id not in (order := self.held.get("", range(len(self.rows)))):
            self.held[""] = [*order, self.id]
        self.table.box.set_value(json.dumps(self.held | {self.at: value}, default=str))


def press(app, label, typed=None):
    """A choice is given as its position."""
    for name, value in (typed or {}).items():
        box(app, name).set_value(value)
    next(each for each in app.main.button if each.label == label).click()
    assert not app.run().exception


def words(app):
    return " ".join(element.proto.body for element in app.main.get("html"))


def marked(block):
    """By a box's label, the fault that stands under it."""
    if table := Table.of(block):
        return {table.names()[at]: fault for at, fault in table.described["faults"].items()}
    parts = list(getattr(block, "children", {}).values())
    if len(parts) == 2 and parts[1].type == "html" and "so-fault" in parts[1].proto.body:
        return {parts[0].label: parts[1].proto.body.split(">")[2].removesuffix("</div")}
    return {label: fault for part in parts for label, fault in marked(part).items()}
