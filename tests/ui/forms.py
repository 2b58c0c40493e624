"""An item without a desk, and the real pages over a desk of a test's own graphs."""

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
    return next(each for kind in kinds for each in app.main.get(kind) if each.label == label)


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
    parts = list(getattr(block, "children", {}).values())
    if len(parts) == 2 and parts[1].type == "html" and "so-fault" in parts[1].proto.body:
        return {parts[0].label: parts[1].proto.body.split(">")[2].removesuffix("</div")}
    return {label: fault for part in parts for label, fault in marked(part).items()}
