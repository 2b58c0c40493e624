"""Code and diffs keep every character, mark what changed, and name what cannot be seen."""

import html
import re
from random import Random

import pytest

from signoff.domain.show_as import LANGUAGES
from signoff.ui.base import readable, text, unseen
from signoff.ui.views import before_after, highlight, line_diff
from tests.ui.test_exact_text import words

PIECES = ["a", "WHERE", "30", " ", "  ", "\t", "\n", "\n", "\n\n", "'", '"', "<b>", "&amp;", "--"]
PIECES += ["/*", "#", "\\", "$(", ")", "é", "数据", "\r\n", "\r", "\u202e", "\xa0", "\0", "+", "@@"]
ROW = re.compile(r'<div class="so-line so-(\w+)"><span class="so-sign">(.?)</span>(.*?)</div>')
UNSEEN = "\xad\u061c\u200b\u200c\u200d\u200e\u200f\u2028\u202e\u2060\u2066\u3164\ufe0f\ufeff"
UNSEEN += "\U000e0041\U000e0100"
ENGLAND = "🏴\U000e0067\U000e0062\U000e0065\U000e006e\U000e0067\U000e007f"


def made_up(random, size=40):
    return "".join(random.choices(PIECES, k=random.randrange(size)))


def read(markup):
    """With each named character put back."""
    plain = html.unescape(re.sub("<[^>]*>", "", markup))
    return re.sub(r"U\+([0-9A-F]{4})", lambda code: chr(int(code[1], 16)), plain)


def side(diff, without):
    return [read(row) for kind, _, row in ROW.findall(diff.drawn.markup) if kind != without]


def marked(drawn, element):
    return [read(each) for each in re.findall(f"<{element}\\b.*?</{element}>", drawn.markup)]


@pytest.mark.parametrize("language", LANGUAGES)
def test_colour_alters_no_character(language):
    random = Random(language)
    for _ in range(20):
        code = made_up(random)
        drawn = highlight.draw(code, language).markup
        assert re.sub("\r+\n", "\n", read(drawn)) == re.sub("\r+\n", "\n", code)
        assert set(re.findall(r"<(\w+)", drawn)) <= {"div", "span"}


def test_keywords_and_strings_have_their_colours():
    drawn = highlight.draw("DELETE FROM t WHERE a = 'b'", "sql").markup
    assert '"so-tk">WHERE<' in drawn and '"so-ts">&#x27;b&#x27;<' in drawn


@pytest.mark.parametrize("code", ["if a:\n" * 5000, "if " * 400, "if" + " \n" * 200])
def test_what_could_keep_a_lexer_busy_is_whole_and_has_no_colour(code):
    drawn = highlight.draw(code, "python")
    assert words(drawn) == code and "<span" not in drawn.markup


@pytest.mark.parametrize("seed", range(4))
def test_both_texts_can_be_read_back_from_their_diff(seed):
    random = Random(seed)
    for _ in range(60):
        parts = [made_up(random, 12) for _ in range(12)]
        old = "".join(parts)
        new = "".join(made_up(random, 6) if random.random() < 0.2 else each for each in parts)
        old, new = f"\n{old}.", f"\n{new}."  # So that no line end is common to all lines.
        diff = line_diff.of_texts(old, new, random.choice([None, "sql", "python"]))
        assert ("\n".join(side(diff, "came")), "\n".join(side(diff, "went"))) == (old, new)
        assert bool(diff.went or diff.came) == (old != new)


def test_every_line_of_any_patch_is_shown_in_its_order_with_its_sign():
    random = Random(0)
    starts = ["+", "-", " ", "", "--- ", "+++ ", "@@ -1,2 +1,2 @@", "\\ ", "*** Add File: a.py"]
    for _ in range(150):
        rows = [random.choice(starts) + made_up(random, 5).replace("\r", "") for _ in range(9)]
        patch = "\n".join([*rows, "end"])
        found = ROW.findall(line_diff.of_patch(patch, "sql").drawn.markup)
        shown = [sign.replace("−", "-") + read(row) for _, sign, row in found]
        assert shown == [row.removeprefix(" ") for row in patch.split("\n")]


def test_a_dropped_where_is_marked_by_word_and_its_lines_by_sign():
    diff = line_diff.of_texts("DELETE FROM t\nWHERE age > 30;", "DELETE FROM t;", "sql")
    assert (marked(diff.drawn, "del"), marked(diff.drawn, "ins")) == (["WHERE age > 30"], [])
    assert [sign for _, sign, _ in ROW.findall(diff.drawn.markup)] == ["−", "−", "+"]


def test_a_removed_sql_comment_is_not_taken_for_a_patchs_heading():
    patch = "--- a/x.sql\n+++ b/x.sql\n@@ -1 +1 @@\n--- old\n+++ new\n@@ -9 +9 @@\n-a\n+b\n"
    diff = line_diff.of_patch(patch, None)
    assert (diff.went, diff.came) == (2, 2)


@pytest.mark.parametrize(
    ("old", "new", "sign"),
    [
        ("    go()", "\tgo()", '<ins><span class="so-tabs">\t<'),
        ("go()", "go()  ", '<ins><span class="so-spaces">  <'),
        ("go()", "go()\n", '<ins class="so-break">'),
        ("a\r\nb", "a\nb", "U+000D"),
        ("rm a b", "rm a\xa0b", "U+00A0"),
    ],
)
def test_a_change_of_white_space_alone_can_be_seen(old, new, sign):
    drawn = before_after.row("Code", old, new).markup
    assert sign in drawn and "Only white space changes" in drawn


def test_a_space_that_parts_a_word_is_marked_and_not_called_white_space_alone():
    diff = line_diff.of_texts("rm -r /tmp", "rm -r / tmp", "shell")
    assert marked(diff.drawn, "ins") == [" "] and not diff.only_spaces


def test_a_huge_patch_is_whole_in_few_elements():
    diff = line_diff.of_patch("".join(f"@@\n-q{n}z\n+r{n}z\n" for n in range(3000)), "sql")
    assert len(set(re.findall(r"[qr]\d+z", diff.drawn.markup))) == diff.went + diff.came == 6000
    assert diff.drawn.markup.count("</") < 2 * readable.MAX_ELEMENTS


def test_long_lines_of_changed_words_take_few_elements():
    old, new = ("\n.\n".join([f"same {word} " * 100] * 50) for word in "ab")
    assert line_diff.of_texts(old, new, None).drawn.markup.count("</") < 1000


def test_unchanged_stretches_are_folded_and_changes_are_not():
    lines = [f"line {n}" for n in range(40)]
    new = "\n".join(lines).replace("line 20", "line twenty")
    drawn = line_diff.of_texts("\n".join(lines), new, None).drawn.markup
    assert re.findall("<summary>(.*?)<", drawn) == ["17 unchanged lines", "16 unchanged lines"]
    in_view = re.findall(r"line (\d+|twenty)", read(re.sub("<details.*?</details>", "", drawn)))
    assert in_view == ["17", "18", "19", "20", "twenty", "21", "22", "23"]


@pytest.mark.parametrize(("size", "every"), [(20_000, 1), (4000, 2), (4000, 15)])
def test_a_huge_diff_is_whole_in_few_elements(size, every):
    old = [f"q{n}z" for n in range(size)]
    new = [each if n % every else f"r{n}z" for n, each in enumerate(old)]
    drawn = line_diff.of_texts("\n".join(old), "\n".join(new), "python").drawn.markup
    assert set(re.findall(r"[qr]\d+z", drawn)) == {*old, *new}
    assert drawn.count("</") < 2 * readable.MAX_ELEMENTS
    assert f"+ r{(size - 1) // every * every}z" in drawn


@pytest.mark.parametrize("code", [*map(ord, UNSEEN)], ids=hex)
def test_an_invisible_character_is_named_in_markup_labels_and_json(code):
    said = f"pay{chr(code)}pal"
    drawn = [text.tag("td", said).markup, text.label(said), str(unseen.spelt_in({said: [said]}))]
    drawn += [highlight.draw(said, "shell").markup, text.tag("td", said * 500).markup]
    drawn += [before_after.row("To", "word " * 20, "word " * 20 + said).markup]
    assert all(f"U+{code:04X}" in each and chr(code) not in each for each in drawn)


@pytest.mark.parametrize(
    "said",
    [
        "👨\u200d👩\u200d👧",
        "❤\ufe0f\u200d🔥",
        "👩🏽\u200d💻",
        "1\ufe0f\u20e3",
        ENGLAND,
        "a\r\nb",
        "می\u200cخواهم",
        "क्\u200dष",
        "അവന്\u200d വന്നു",
        "葛\U000e0100",
    ],
)
def test_ordinary_writing_is_left_as_it_is(said):
    assert words(text.exact(said)) == unseen.spelt(said) == said


@pytest.mark.parametrize(
    "said", ["🏴\U000e0072\U000e006d\U000e007f", "😀\ufe0f\ufe0f", "م\u200c\u200cم"]
)
def test_a_text_cannot_be_hidden_behind_an_emoji_or_a_letter(said):
    assert text.has_unseen(said)
