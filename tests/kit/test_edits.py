import pytest

from signoff.kit import Reading, read_reply
from signoff.kit.edits.editor import Editor
from signoff.kit.edits.labels import read_labels
from signoff.kit.form import Form

TEXTS = {"type": "array", "items": {"type": "string"}}
FIELDS = {
    "title": {"type": "string"},
    "vendor": {"type": "string"},
    "amount": {"type": "number"},
    "tags": TEXTS,
}
FORM = Form({"properties": FIELDS}, {"fournisseur": "vendor", "продавец": "vendor"})
DATA = {"title": "Lunch", "vendor": "Acme", "amount": 40, "tags": ["PHP", "SQL"]}


def edit(words, form=FORM, data=DATA, own_rules=None):
    reply = read_reply(words, form.names)
    assert reply.intent == "edit"
    return Editor(form, data, own_rules=own_rules).read(reply.edit_instructions)


@pytest.mark.parametrize(
    "words",
    ["set the amount to 45", "yes, but chnage amount to 45 please", "45, not 40", "not 40, 45",
     "amount 45", "mets le montant à 45 stp", "oui mais le montant c est 45", "montant : 45",
     "pas 40 mais 45", "измени сумму на 45", "да, но сумма — 45", "не 40, а 45", "поставь сумму 45",
     "сумму поменяй на 45, пожалуйста", "把金额改成45", "好的，但是請把金額改為４５吧", "金额：45",
     "不是40，是45", "金额45", "the amount is not 40 but 45", "金额不是40，是45",
     "сумма не 40, а 45"],
)  # fmt: skip
def test_a_field_is_set(words):
    assert edit(words) == Reading({"amount": 45})


@pytest.mark.parametrize(
    "words",
    ["not Acme, Société Générale", "Société Générale, not Acme", "Société Générale not Acme",
     "it's not acme, it's Société Générale", "remplace Acme par Société Générale",
     "Société Générale au lieu d'Acme", "le fournisseur est « Société Générale »",
     "замени Acme на Société Générale", "вместо Acme Société Générale",
     "不是Acme而是Société Générale", "把Acme换成「Société Générale」"],
)  # fmt: skip
def test_a_value_replaces_another_and_keeps_its_spelling(words):
    assert edit(words) == Reading({"vendor": "Société Générale"})


@pytest.mark.parametrize(
    "words",
    ["add Rust and Go, drop PHP", "add Rust, Go to tags; remove php from the tags",
     "remove PHP and add the tags Rust and Go", "ajoute Rust et Go, enleve PHP",
     "ajoutez Rust et Go aux étiquettes et retirez PHP", "добавь Rust и Go, убери PHP",
     "добавь в теги Rust и Go, удали PHP из тегов", "加上Rust和Go，去掉PHP",
     "標籤添加Rust、Go，把PHP刪掉"],
)  # fmt: skip
def test_a_list_gains_and_loses_entries(words):
    assert edit(words) == Reading({"tags": ["SQL", "Rust", "Go"]})


@pytest.mark.parametrize("words", ["replace PHP with Go", "not PHP, Go", "不是PHP，是Go"])
def test_one_entry_of_a_list_is_replaced(words):
    assert edit(words) == Reading({"tags": ["Go", "SQL"]})


@pytest.mark.parametrize(
    "words",
    ["clear the amount", "no amount", "efface le montant", "pas de montant", "убери сумму",
     "без суммы", "清空金额", "把金額刪除"],
)  # fmt: skip
def test_a_field_is_cleared(words):
    assert edit(words) == Reading({"amount": None})


@pytest.mark.parametrize(
    "words",
    ["don't set the amount to 45", "ne supprime pas le montant", "не удаляй сумму", "不要删除金额",
     "不要把金额改成45", "不要删除PHP", "drop Cobol", "the title is wrong", "le titre est faux",
     "标题太长了", "not Acme", "add a title", "add more", "add whatever else you can think of"],
)  # fmt: skip
def test_words_that_ask_for_no_clear_change_are_quoted_back(words):
    assert edit(words) == Reading(unread=[words])


def test_one_verb_clears_several_fields():
    assert edit("clear the title and the amount") == Reading({"title": None, "amount": None})


def test_the_part_of_an_edit_that_was_not_applied_is_quoted_back():
    assert edit("add Go, moved to Berlin").unread == ["moved to Berlin"]
    assert edit("amount 45, not Acme") == Reading({"amount": 45}, unread=["not Acme"])
    assert edit("drop PHP and Cobol") == Reading({"tags": ["SQL"]}, unread=["Cobol"])


def test_of_two_lists_an_entry_joins_only_the_one_that_the_edit_is_about():
    form, data = Form({"properties": FIELDS | {"guests": TEXTS}}), DATA | {"guests": ["Kim"]}
    assert edit("add Lee", form, data) == Reading(unread=["add Lee"])
    assert edit("add Lee, drop Kim", form, data) == Reading({"guests": ["Lee"]})


def test_a_workflows_own_changes_to_one_list_add_up():
    lists = {"add Go": ["PHP", "SQL", "Go"], "drop PHP": ["SQL"]}
    changes = edit("add Go, drop PHP", own_rules=lambda words, _: Reading({"tags": lists[words]}))
    assert changes == Reading({"tags": ["SQL", "Go"]})


@pytest.mark.parametrize("words", ["pas cher, gratuit", "gratuit, pas cher"])
def test_a_denied_value_is_not_applied_by_a_workflows_own_rules(words):
    def prices(words, _):
        return Reading({"amount": 5 if "cher" in words else 0})

    assert edit(words, own_rules=prices) == Reading({"amount": 0})


@pytest.mark.parametrize(
    "text",
    ["Title: Café\namount: 1,200.5", "Titre\u00a0: Café\nMontant\u00a0: 1\u202f200,5",
     "название: Café; сумма: 1 200,5", "標題：Café，備註：無，金額：1200.5。",
     "- **Title:** Café\n- **Amount**: 1200.5"],
)  # fmt: skip
def test_labelled_text_is_read_with_its_place(text):
    reading = read_labels(text, FORM)
    assert reading.values == {"title": "Café", "amount": 1200.5}
    assert text[slice(*reading.spans["title"][0])] == "Café"
