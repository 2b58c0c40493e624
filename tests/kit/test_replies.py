import subprocess
import sys

import pytest

from signoff.kit import Language, read_reply
from signoff.kit.parsing import language
from signoff.kit.parsing.replies import Reply


@pytest.mark.parametrize(
    "text",
    ["yes", "approve", " OK! ", "Looks good to me, thanks.", "yep, that’s right", "👍", "LGTM",
     "yes please", "go ahead and save it", "no changes needed", "Yes, that will work for us",
     "you have it exactly right", "aprove", "yesss", "oui c est bon", "Ça me va très bien, merci",
     "je valide", "daccord", "Всё верно, спасибо", "да, сохраняй)", "меня все устраивает",
     "好的，謝謝", "沒問題", "我觉得可以保存吧", "ＯＫ！", "oui, ok, 好"],
)  # fmt: skip
def test_a_whole_approval_approves(text):
    assert read_reply(text) == Reply("approve")


@pytest.mark.parametrize(
    "text",
    ["cancel", "Never mind.", "no, cancel it", "don't save it", "ok, forget it", "discard please",
     "could you cancel it?", "cancle", "annule", "laisse tomber", "stop", "abandonne",
     "finalement non", "arrete ca stp", "отмени всё", "я передумала", "算了吧", "別保存"],
)  # fmt: skip
def test_a_whole_cancellation_cancels(text):
    assert read_reply(text) == Reply("cancel")


@pytest.mark.parametrize(
    "text",
    ["", "no", "maybe", "thanks", "ok?", "ok 👎", "yes but", "yes, no", "don't cancel", "cancel?",
     "not good", "yeah right", "approve cancel", "is it ok?", "ok, wait", "...",
     "please correct", "yes and", "merci", "bien sûr que non", "n'annule pas", "да нет",
     "да ладно", "ага, конечно", "не отменяй", "可以吗", "对吧", "好是好", "对不起", "不要取消"],
)  # fmt: skip
def test_anything_between_is_unclear(text):
    assert read_reply(text) == Reply("unclear")


@pytest.mark.parametrize(
    "text",
    ["call Christophe", "cancel the rating", "stop after 8 weeks", "yesterday", "ok 8", "yes 八",
     "ok mais 8 semaines", "yes if it is free", "do not approve yet, fix the cost", "is it ok",
     "annuler l'abonnement", "отмени оценку", "取消订单", "si", "Nice", "Go", "行政", "結構です"],
)  # fmt: skip
def test_one_unknown_word_rules_out_approval_and_cancellation(text):
    assert read_reply(text).intent == "edit"


def test_an_edit_loses_its_lead_in_and_names_its_field():
    assert read_reply("Yes, but make it 8 weeks") == Reply("edit", None, "make it 8 weeks")
    assert read_reply("no, Coursera") == Reply("edit", None, "Coursera")
    assert read_reply("no Price", {"price": "cost"}) == Reply("edit", "cost", "no Price")


@pytest.mark.parametrize("text", ["Y Combinator", "no-code", "好未来", "Great Expectations", "now"])
def test_a_value_that_opens_like_a_reply_stays_whole(text):
    assert read_reply(text).edit_instructions == text
    assert read_reply(f"no, {text} 2").edit_instructions == f"{text} 2"


def test_a_minus_sign_is_no_part_of_the_lead_in():
    assert read_reply("no, -5").edit_instructions == "-5"


def test_cancelling_a_field_does_not_cancel_the_review():
    assert read_reply("cancel the reminder").intent == "cancel"
    assert read_reply("cancel the reminder", {"reminder": "reminder"}).intent == "edit"


def test_the_rules_say_when_they_do_not_know_the_words():
    for text in ("yes", "no", "maybe", "annule", "set it to 4", "price 4"):
        assert read_reply(text, {"price": "cost"}).sure
    for text in ("ja, bitte", "by all accounts a triumph", "why this one?", "🤷"):
        assert not read_reply(text, {"price": "cost"}).sure


def test_another_language_needs_only_its_words(monkeypatch):
    words = {"assent": ["はい"], "approve": ["保存して"], "cancel": ["やめて"], "turn": ["でも"]}
    pooled = (*language.languages(), Language("ja", {"patterns": words}))
    monkeypatch.setattr(language, "languages", lambda: pooled)

    assert read_reply("はい保存してok").intent == "approve"
    assert read_reply("やめて。").intent == "cancel"
    assert read_reply("はいでも八週間") == Reply("edit", None, "八週間")


def test_importing_the_kit_loads_neither_the_desk_nor_heavy_libraries():
    script = "import sys, signoff.kit; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"signoff.desk", "sqlalchemy", "babel", "rapidfuzz", "jsonschema"} & set(loaded)
