"""What is marked in a source, what is doubted, and how a long text's changes are shown."""

import re
from datetime import UTC, datetime

import pytest

from signoff.domain.items import Item
from signoff.ui.fields.building import fields_of
from signoff.ui.views import evidence, word_diff


def look(data, **question):
    """The marked words, and the labels of the doubted fields."""
    ids = dict.fromkeys(["id", "thread_id", "graph", "node", "interrupt_id", "checkpoint_id"], "x")
    known = {"format": "signoff", "title": "", "actions": [], "owner": None}
    item = Item(data=data, since=datetime.now(UTC), **ids, **known, **question)
    found = evidence.gather(item, fields_of(data, None))
    markup = "".join(found.marked(index).markup for index in range(len(found.texts)))
    doubted = [found.fields[position].label for position in sorted(found.doubted)]
    return re.findall("<mark[^>]*>(.*?)</mark>", markup), doubted


@pytest.mark.parametrize(
    ("value", "source", "marked"),
    [
        ("go", "Google, then GO.", ["GO"]),
        (40, "140 or 40.5", []),
        (20.0, '"price": 20.0}', ["20.0"]),
        (40, "It is $40.", ["40"]),
        (1200.5, "Soit 1 200,50 €", ["1 200,50"]),
        ("牛奶", "明天买牛奶吧", ["牛奶"]),
        ("Oslo", "İİİ to Oslo", ["Oslo"]),
        (["C++", "<b>"], "<b> and c++", ["&lt;b&gt;", "c++"]),
    ],
)
def test_without_spans_a_value_is_searched_for_whole(value, source, marked):
    assert look({"it": value}, source=source) == (marked, [] if marked else ["It"])


def test_spans_are_trusted_merged_and_kept_within_the_text():
    spans = {"due": [[4, 12], [90, 99]], "title": [[0, 6]]}
    data = {"due": "2026-03-12", "title": "Pay", "status": "new", "city": "Oslo"}
    marked = look(data, source="Pay tomorrow!", spans=spans, unsupported=["city"])
    assert marked == (["Pay tomorrow"], ["City"])


def test_what_the_assistant_said_is_no_evidence():
    turns = [{"role": "user", "text": "Pay Ida"}, {"role": "assistant", "text": "Ida gets 4000"}]
    assert look({"to": "Ida", "amount": 4000}, conversation=turns) == (["Ida"], ["Amount"])


def test_nothing_is_doubted_without_a_source_or_if_it_was_so_before():
    assert look({"city": "Oslo"}) == ([], [])
    assert look({"city": "Oslo"}, source="Hello", before={"city": "Oslo"}) == ([], [])


def test_word_diff_marks_only_the_words_that_differ():
    markup = word_diff.words("Pay the old bill by Friday.", "Pay the new bill by Monday.").markup
    changes = re.findall(r"<(del|ins)>(.*?)</", markup)
    assert changes == [("del", "old "), ("ins", "new "), ("del", "Friday"), ("ins", "Monday")]


@pytest.mark.parametrize("length", [200, 30_000])
def test_word_diff_holds_both_texts_in_full(length):
    old = " ".join(f"w{number}" for number in range(length))
    new = "First " + old.replace("w150 ", "") + "\n\nlast"
    markup = word_diff.words(old, new).markup
    for other, whole in (("ins", old), ("del", new)):
        assert re.sub(rf"<({other}|summary)>.*?</\1>|<[^>]*>", "", markup, flags=re.S) == whole


def test_a_cell_is_marked_where_its_span_says_and_not_where_its_value_first_stands():
    data, source = {"lines": [{"count": 2}]}, "Page 2: two"
    assert look(data, source=source, spans={"lines.0.count": [[8, 11]]}) == (["two"], [])
