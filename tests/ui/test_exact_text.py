"""Text that is being approved reaches the page and the terminal as it is."""

import html
import re
from datetime import UTC, datetime

import pytest

from signoff import formats
from signoff.cli import output
from signoff.domain.items import Item
from signoff.formats.prompts import below_title, split_prompt
from signoff.ui.base import markdown, readable
from signoff.ui.views import item_view

MAIL = "Hi Bo,\n\n    2*3*4 is _not_ **24**  &amp; <b>so</b> on \\* [a](b)\n\n# 1\n3. x"
LONG = "Do you agree that " + "the supplier may ship the rest later, and " * 4 + "that we pay?"


def item(payload, schema=None):
    places = dict.fromkeys(
        ["id", "thread_id", "graph", "node", "interrupt_id", "checkpoint_id"], ""
    )
    asked = vars(formats.read(payload, schema))
    return Item(**asked, **places, owner=None, since=datetime.now(UTC))


def words(drawn):
    return html.unescape(re.sub("<[^>]*>", "", drawn.markup))


def middleware(description):
    request = {"name": "mail", "args": {}, "description": description}
    allowed = {"action_name": "mail", "allowed_decisions": ["approve"]}
    return {"action_requests": [request], "review_configs": [allowed]}


@pytest.mark.parametrize(
    "asked",
    [
        item(MAIL),
        item({"message": MAIL}),
        item({"question": "Send?", "message": MAIL}),
        item({"question": "Send?", "description": MAIL}, {"type": "boolean"}),
        item({"question": MAIL, "options": ["approve", "cancel"]}),
        item({"signoff": 1, "description": MAIL}),
        item({"a": {"b": {"c": {"d": {"e": {"f": [MAIL]}}}}}}),
        item(middleware(MAIL)),
        item(middleware(f"Check\n\nTool: mail\nArgs: {{}}\n{MAIL}")),
    ],
)
def test_a_text_is_drawn_once_and_as_it_is(asked):
    assert words(item_view.proposal(asked)).count(MAIL) == 1


def test_a_long_text_is_drawn_to_its_end():
    assert words(readable.draw({"sql": "x" * 400_000 + "DROP"})).endswith("DROP")


def test_entries_with_commas_are_not_run_together():
    assert readable.draw(["a, b", "c"]).markup.count("<li>") == 2


def test_characters_that_a_browser_would_hide_or_obey_are_named():
    assert words(readable.draw("pay \u202e0001\0\r\n")) == "pay U+202E0001U+0000\r\n"


@pytest.mark.parametrize(
    ("payload", "title", "below", "rest"),
    [
        ({"question": "Pay?", "description": "It is due."}, "Pay?", "It is due.", {}),
        ({"question": "Send this?\n\n  Hi"}, "Send this?", "  Hi", {}),
        ({"question": LONG}, "", LONG, {}),
        ({"question": "Dear Bo,\nno."}, "", "Dear Bo,\nno.", {}),
        ({"message": "Is 40 right?", "amount": 40}, "Is 40 right?", "", {"amount": 40}),
        ({"message": "Approve it?", "to": "bo"}, "Approve it?", "", {"to": "bo"}),
        ({"message": "Lunch?", "to": "bo"}, "", "", {"message": "Lunch?", "to": "bo"}),
        ({"message": "Hi", "instruction": "Check it"}, "Check it", "", {"message": "Hi"}),
    ],
)
def test_a_title_is_a_whole_line_of_the_question_and_is_not_repeated(payload, title, below, rest):
    found, said, others = split_prompt(payload)
    assert (found, below_title(found, said), others) == (title, below, rest)


@pytest.mark.parametrize(
    "typed",
    [
        "2*3*4 and 2**3**4",
        "__init__.py, rm *a* and ~~this~~",
        "C:\\*.txt &amp; &#42;",
        "![chart](http://example.com/a.png)",
        "a  b\nc",
        "if x:\n    y",
        "    indented",
        "|a|b|\n|-|-|\n|1|2|dropped|",
        '[a](http://example.com "words in a title")',
        "[hidden]: http://example.com",
    ],
)
def test_markdown_loses_nothing(typed):
    assert words(markdown.render(typed)).rstrip("\n") == typed


def test_markdown_keeps_addresses_numbers_and_signs():
    drawn = markdown.render("**See** [this](http://example.com/x)\n\n5. a\n9. b\n\n+ c\n- d")
    assert "See this (http://example.com/x)" in words(drawn)
    for part in ["<strong>See", '<li value="9">b', '"so-plus">c', '"so-minus">d']:
        assert part in drawn.markup


def test_the_command_keeps_lines_and_spaces(capsys, monkeypatch):
    monkeypatch.setattr(output, "stdout", None)
    output.item(item({"question": "Send?", "message": MAIL}), as_json=False)
    printed = capsys.readouterr().out
    assert printed.count("Send?") == 1
    assert MAIL in re.sub(r"\n +\| ", "\n", printed)
