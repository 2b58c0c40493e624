"""Which texts get a view of their own, in every format, and that no view hides a field."""

import html
import re
from itertools import count
from random import Random
from typing import TypedDict

import pytest
from langgraph.graph import StateGraph
from langgraph.types import interrupt

from signoff import InvalidInput
from signoff.config import signoff_toml
from signoff.config.paths import SITE
from signoff.domain.declared_views import View
from signoff.domain.show_as import KINDS, LANGUAGES, ShowAs
from signoff.ui.views import item_view, passages
from tests.ui import forms
from tests.ui.test_exact_text import item
from tests.ui.test_whole import ALLOWED, desk, drawn, marks_in, page  # noqa: F401

EDIT = {"path": "a.sql", "old_string": "DELETE FROM t WHERE a", "new_string": "DELETE FROM t"}
FORMATS = ["kit", "kit-changes", "call", "locked", "calls", "inbox", "plain", "typed", "declared"]
FORMATS += ["choice", "breakpoint"]
SHAPES = [
    ["file_path", "old_string", "new_string"],
    ["before", "after"],
    ["old", "new", "original"],
    ["to", "cc", "subject", "body", "html"],
    ["to", "subject", "text", "old_text", "new_text"],
    ["path", "content", "command"],
    ["sql", "patch", "code", "oldString", "newString"],
]


def chosen(data, schema=None, show_as=None, tool=None):
    found = passages.find(data, schema, show_as or ShowAs(), tool)
    return [(p.kind, *(m.path[-1] for m in p.members), p.language) for p in found]


def declared(**settings):
    config = signoff_toml.read({"graphs": {"g": settings}}).of("g")
    return ShowAs(config.show_as, config.tools)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (EDIT, ("change", "old_string", "new_string", "sql")),
        ({"oldText": "a", "newText": ""}, ("change", "oldText", "newText", None)),
        ({"before": "in 30 days", "after": "in 90 days"}, ("change", "before", "after", None)),
        (
            {"edits": [{"old_sql": "a b", "new_sql": "a c"}]},
            ("change", "old_sql", "new_sql", "sql"),
        ),
        ({"command": "reboot"}, ("code", "command", "shell")),
        ({"command": "create", "path": "a.py", "file_text": "x"}, ("code", "file_text", "python")),
        ({"file_path": "notes", "content": "x"}, ("code", "content", None)),
        ({"query": "-- all\nselect *\nfrom t"}, ("code", "query", "sql")),
        ({"code": "print(1)", "language": "Python"}, ("code", "code", "python")),
        ({"input": "--- a\n+++ b\n@@ -1 +1 @@\n-a\n+b"}, ("patch", "input", None)),
        ({"body": "Hi", "subject": "", "to": ["a"]}, ("mail", "to", "subject", "body", None)),
        ({"to": "a@b.io", "html": "<p>Hi"}, ("mail", "to", "html", "html")),
        ({"before": "2027-01-01 10:00", "after": "2026-01-01 10:00"}, None),
        ({"old_password": "a", "new_password": "b"}, None),
        ({"query": "select a good hotel in Rome"}, None),
        ({"code": "AL15", "country_code": "FR"}, None),
        ({"to": "fr", "text": "Good morning"}, None),
        ({"content": "Read the code", "diff": "none", "command": 4}, None),
    ],
)
def test_a_view_is_chosen_by_names_and_values(data, expected):
    assert chosen(data) == ([expected] if expected else [])


def test_the_schema_comes_before_the_name_and_the_file_before_both():
    data = {"command": "x", "a": "x", "b": "x", "cmd": "start"}
    members = {"command": {"contentMediaType": "text/x-python"}, "a": {"format": "sql"}}
    members |= {"b": {"contentMediaType": "text/x-diff"}, "cmd": {"enum": ["start"]}}
    schema = {"properties": members}
    by_schema = [("code", "command", "python"), ("code", "a", "sql"), ("patch", "b", None)]
    assert chosen(data, schema) == by_schema

    own = {"run": {"show_as": {"command": "text", "a": "old", "b": "new"}}}
    show_as = declared(show_as={"command": "ruby"}, tools=own)
    assert chosen(data, schema, show_as, "other") == [("code", "command", "ruby"), *by_schema[1:]]
    assert chosen(data, schema, show_as, "run") == [("change", "a", "b", None)]
    stopped = {"tool_calls": [{"name": "run", "args": data}]}
    assert ("change", "a", "b", None) in chosen(stopped, None, show_as)


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        (
            {"show_as": {"q": "sqll"}},
            "show_as.q: 'sqll' is no way to show a field (did you mean sql?",
        ),
        ({"show_as": {"q": "old"}}, 'takes one "old" and one "new"'),
        ({"show_as": {"a[0]": "sql"}}, "'a[0]' should be a field"),
        ({"tools": {"run": {"show_as": {"q": "zzz"}}}}, "(known: text, code, patch"),
        ({"tools": {"run": {"showas": {}}}}, "tools.run.showas: did you mean show_as?"),
    ],
)
def test_an_unknown_way_stops_the_start(settings, said):
    with pytest.raises(InvalidInput, match=re.escape(said)):
        declared(**settings)


def asking(format, data, schema=None):
    """The graph and its input."""
    request = {"name": "edit", "args": data}
    allowed = ["approve"] if format == "locked" else ["approve", "edit"]
    config = {"action_name": "edit", "allowed_decisions": allowed, "args_schema": schema}
    payload = {"question": "Go on?", "order": data}
    if format.startswith("kit"):
        before = dict([*data.items()][::2]) if format == "kit-changes" else None
        payload = {"signoff": 1, "title": "Edit", "data": data, "schema": schema, "before": before}
    elif format in ("call", "locked", "calls"):
        requests = [request, {"name": "edit", "args": {}}][: 1 + (format == "calls")]
        payload = {"action_requests": requests, "review_configs": [config]}
    elif format == "inbox":
        payload = [{"action_request": {"action": "edit", "args": data}, "config": ALLOWED}]
    elif format == "choice":
        payload = {"question": "Go on?", "data": data, "options": ["approve", "edit"]}
    answer = (
        {"type": "object", "properties": {"order": schema or {}}} if format == "typed" else None
    )
    graph = format if format in ("declared", "breakpoint") else "ask"
    return graph, {"payload": payload, "schema": answer}


def ask(page, *arguments):  # noqa: F811
    (asked,) = page.desk.wait(page.desk.submit(*asking(*arguments)).id).items
    page.visit("review", item=asked.id)
    return asked


def made_up(random, marks, depth=0):
    """A record of fields that views go by, some of them of the wrong type, and its schema."""

    def value():
        lines = [f"q{next(marks)}z a@b.io = 1" for _ in range(random.choice([1, 1, 3, 12]))]
        odd = [lines, 7_000_000 + next(marks), {"name": lines[0]}, "", None]
        return random.choice(odd) if random.random() < 0.15 else "\n".join(lines)

    names = [name for shape in random.sample(SHAPES, 2) for name in shape]
    random.shuffle(names)
    data = {name: value() for name in names if random.random() < 0.9}
    members = {name: {"readOnly": random.random() < 0.15} for name in data}
    if depth == 0:
        inner, schema = made_up(random, marks, 1)
        data |= {"edits": [inner], "inner": made_up(random, marks, 1)[0]}
        members["edits"] = {"items": schema, "readOnly": random.random() < 0.3}
    return data, {"properties": members}


@pytest.mark.parametrize("format", FORMATS)
def test_no_view_hides_a_field_on_review(page, format):  # noqa: F811
    data, schema = made_up(Random(format), count())
    ask(page, format, data, schema)
    assert marks_in(str(data)) - marks_in(drawn(page)) == set()


@pytest.mark.parametrize("format", FORMATS[:7])
def test_no_view_hides_a_field_from_a_reader_whatever_the_file_says(format):
    for seed in range(25):
        random = Random(f"{format} {seed}")
        data, schema = made_up(random, count())
        ways = {name: random.choice([*KINDS, *KINDS, "sql"]) for name in random.sample([*data], 3)}
        asked = item(asking(format, data, schema)[1]["payload"])
        markup = item_view.proposal(asked, None, ShowAs(ways if seed % 2 else {})).markup
        assert marks_in(str(data)) - marks_in(markup) == set(), seed


@pytest.mark.parametrize("format", sorted(set(FORMATS) - {"kit-changes"}))
def test_an_edit_is_a_diff_on_review_and_to_read(page, format):  # noqa: F811
    asked = ask(page, format, EDIT)
    for markup in (page.words, item_view.proposal(asked).markup):
        (went,) = re.findall("<del>(.*?)</del>", markup)
        assert re.sub("<[^>]*>", "", went) == " WHERE a"


def test_a_receipt_shows_the_reviewers_change_as_a_diff(page):  # noqa: F811
    page.item = ask(page, "call", EDIT)
    page.press("Approve with changes", New_string="DELETE FROM t WHERE b")
    page.visit("receipt", decision=page.decision.id)
    shown, changed = page.words.split("What was changed")
    assert "so-went" in shown
    assert re.sub("<[^>]*>", "", re.findall("<ins>(.*?)</ins>", changed)[0]) == " WHERE b"


def test_a_box_with_an_invisible_character_has_its_line_below_it(page):  # noqa: F811
    ask(page, "call", {"payee": "Acme\u200e", "memo": "one\ntw\u2060o", "tags": ["a\xad"]})
    notes = re.findall('so-holds-unseen.*?so-code">(.*?)</div>', page.words)
    assert [re.sub("<[^>]*>", "", n) for n in notes] == ["AcmeU+200E", "twU+2060o", "aU+00AD"]


def test_bulk_takes_a_short_edit_but_not_one_with_folded_lines():
    long = {name: "same\n" * 12 + words for name, words in EDIT.items() if name != "path"}
    fits = [item_view.fits_in_bulk(item(asking("call", d)[1]["payload"])) for d in (EDIT, long)]
    assert fits == [True, False]


def test_a_mails_html_is_shown_as_its_source():
    mail = {"to": "a@b.io", "subject": "Hi", "html": '<img src="/a.png"><p hidden>Pay</p>'}
    markup = item_view.proposal(item(asking("call", mail)[1]["payload"])).markup
    assert mail["html"] in html.unescape(re.sub("<[^>]*>", "", markup))


def test_a_declared_layout_keeps_the_fields_that_it_names():
    mail = {"to": "a@b.io", "subject": "Hi", "body": "Pay", "sql": "SELECT 1"}
    markup = item_view.proposal(item(asking("kit", mail)[1]["payload"]), View(title=["{subject}"]))
    assert "so-card-title" in markup.markup and "so-code" in markup.markup


def rewrite(state):
    answer = interrupt({"question": "Use it?", "before": state["was"], "after": state["text"]})
    if answer["action"] == "approve":
        return {"text": answer.get("text", state["text"])}
    if answer["action"] == "reject":
        return {"text": state["was"]}
    raise ValueError(answer)


def test_a_plain_questions_box_for_the_new_text_stands_below_the_diff(tmp_path, monkeypatch):
    state = TypedDict("State", {"was": str, "text": str})  # noqa: UP013
    graph = StateGraph(state).add_node(rewrite).set_entry_point("rewrite")
    with forms.served(tmp_path, monkeypatch, {"g": graph}) as own:
        thread = own.wait(own.submit("g", {"was": "Pay in 30 days", "text": "Pay in 90 days"}).id)
        app = forms.open_page("review", item=thread.items[0].id)
        assert re.findall("<(?:del|ins)>(.*?)<", forms.words(app)) == ["30", "90"]
        assert "so-change" in forms.words(app)
        forms.press(app, "Approve", {"Text": "Pay in 60 days"})
        assert own.wait(thread.id).values["text"] == "Pay in 60 days"


def test_the_manual_lists_every_way():
    manual = (SITE / "docs/settings.md").read_text()
    section = manual.partition("### Show as")[2].partition("\n#")[0]
    assert {*KINDS, *LANGUAGES} <= set(re.findall(r"`(\w+)`", section))
