import random
import sys
from re import _constants as codes
from re import _parser

import pytest

from signoff.kit import languages, read_reply
from signoff.kit.edits.editor import Editor
from signoff.kit.edits.labels import read_labels
from signoff.kit.form import Form
from signoff.kit.parsing.language import WORD_EDGE

APPROVALS = [
    "yes", "ok", "sure", "that's right", "looks good", "go ahead", "I agree", "that works for me",
    "please do", "save it", "perfect", "👍", "oui", "d'accord", "c'est bon", "je valide", "vas-y",
    "ça marche", "да", "всё верно", "хорошо", "согласен", "сохраняй", "好", "好的", "可以", "對",
    "没问题", "同意",
]  # fmt: skip
CANCELLATIONS = ["cancel", "stop", "never mind", "annule", "oublie", "отмена", "забудь", "取消"]
CHANGES = [
    "make it 8 weeks", "tomorrow", "for two", "Coursera", "without the link", "add Go", "4",
    "change the date", "demain", "sans le prix", "mets 5", "завтра", "убери цену", "на два",
    "改成八周", "明天", "去掉链接", "aber morgen", "pero mañana",
]  # fmt: skip
NEGATIONS = [
    "not", "no", "never", "don't", "not really", "but", "if", "maybe", "?", "👎", "non", "pas",
    "jamais", "sauf", "не", "нет", "но", "если", "不", "不是", "别", "没", "吗", "nicht", "não",
]  # fmt: skip
GAPS = [" ", ", ", ". ", "! ", "，", " - ", "\n"]
FORM = Form({"properties": {"title": {"type": "string"}, "tags": {"type": "array"}}})


def mixtures(phrases, spoilers, count=1500):
    chance = random.Random(3)
    for _ in range(count):
        parts = chance.choices(phrases, k=chance.randint(1, 3))
        parts.insert(chance.randint(0, len(parts)), chance.choice(spoilers))
        yield "".join(part + chance.choice(GAPS) for part in parts[:-1]) + parts[-1]


def test_approvals_in_any_order_and_mix_of_languages_approve():
    missed = [t for t in mixtures(APPROVALS, ["thanks"], 300) if read_reply(t).intent != "approve"]
    assert not missed


@pytest.mark.parametrize("spoilers", [CHANGES, NEGATIONS], ids=["change", "negation"])
def test_an_approval_with_something_attached_never_approves(spoilers):
    assert not [t for t in mixtures(APPROVALS, spoilers) if read_reply(t).intent == "approve"]


def test_a_change_never_cancels():
    texts = mixtures(CANCELLATIONS + APPROVALS[:3], CHANGES)
    assert not [text for text in texts if read_reply(text).intent == "cancel"]


def open_repeats(tree):
    """What each repeat that has no bound, and can give characters back, repeats."""
    # By identity: a group's number may equal a code.
    if isinstance(tree, tuple) and (tree[0] is codes.MAX_REPEAT or tree[0] is codes.MIN_REPEAT):
        _, most, body = tree[1]
        if most is codes.MAXREPEAT:
            yield list(body)
        yield from open_repeats(body)
    elif isinstance(tree, tuple | list | _parser.SubPattern) and len(tree):
        for branch in tree:
            yield from open_repeats(branch) if branch != () else ()


@pytest.mark.parametrize("language", languages(), ids=lambda language: language.code)
def test_a_pattern_repeats_without_bound_only_to_take_the_rest_of_the_text(language):
    for name in language._file["patterns"]:
        for pattern in language.patterns(name):
            if repeats := list(open_repeats(_parser.parse(pattern.pattern, pattern.flags))):
                assert repeats == [[(codes.ANY, None)]], pattern.pattern
                # Only the check for a word's edge follows, and it holds at the end of any text.
                assert pattern.pattern.split("(?P<value>.+)")[1].lstrip(")") == WORD_EDGE


def calls_to_read(text):
    calls = 0

    def count(*_):
        nonlocal calls
        calls += 1

    sys.setprofile(count)
    try:
        read_reply(text, FORM.names)
        Editor(FORM, {"title": "a", "tags": ["b"]}).read(text)
        read_labels(text, FORM)
    finally:
        sys.setprofile(None)
    return calls


@pytest.mark.parametrize("unit", ["yes ", "好", "add Go, ", "title: a\n", "не a, ", "b、", '"a" '])
def test_the_work_of_reading_grows_no_faster_than_the_text(unit):
    calls_to_read(unit * 300)  # Patterns are compiled on first use.
    assert calls_to_read(unit * 2400) <= 9 * calls_to_read(unit * 300)
