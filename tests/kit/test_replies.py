import subprocess
import sys
import tomllib

import pytest

from signoff.kit import Language, Reply, language, read_reply


@pytest.mark.parametrize(
    "text",
    ["yes", "approve", " OK! ", "Looks good to me, thanks.", "yep, that’s right", "👍", "LGTM",
     "yes please", "go ahead and save it", "no changes needed"],
)  # fmt: skip
def test_a_whole_approval_approves(text):
    assert read_reply(text) == Reply("approve")


@pytest.mark.parametrize(
    "text",
    ["cancel", "Never mind.", "no, cancel it", "don't save it", "ok, forget it", "discard please"],
)
def test_a_whole_cancellation_cancels(text):
    assert read_reply(text) == Reply("cancel")


@pytest.mark.parametrize(
    "text",
    ["", "no", "maybe", "thanks", "ok?", "ok 👎", "yes but", "yes, no", "don't cancel", "cancel?",
     "not good", "yeah right", "approve cancel", "is it ok?", "ok, wait", "...",
     "please correct"],
)  # fmt: skip
def test_anything_between_is_unclear(text):
    assert read_reply(text) == Reply("unclear")


@pytest.mark.parametrize(
    "text",
    ["call Christophe", "cancel the rating", "stop after 8 weeks", "yesterday", "ok 8", "yes 不要",
     "ok mais 8 semaines", "yes if it is free", "do not approve yet, fix the cost", "is it ok"],
)  # fmt: skip
def test_one_unknown_word_rules_out_approval_and_cancellation(text):
    assert read_reply(text).intent == "edit"


def test_an_edit_loses_its_lead_in_and_names_its_field():
    assert read_reply("Yes, but make it 8 weeks") == Reply("edit", None, "make it 8 weeks")
    assert read_reply("no, Coursera") == Reply("edit", None, "Coursera")
    assert read_reply("no Price", {"price": "cost"}) == Reply("edit", "cost", "no Price")


def test_a_language_without_spaces_needs_only_a_file(tmp_path, monkeypatch):
    (tmp_path / "zh.toml").write_text(
        '[patterns]\nassent = ["好的?"]\napprove = ["保存吧?"]\ncancel = ["取消"]\nturn = ["但是"]',
        encoding="utf-8",
    )
    added = [Language(f.stem, tomllib.loads(f.read_text())) for f in tmp_path.iterdir()]
    both = (*language.languages(), *added)
    monkeypatch.setattr(language, "languages", lambda: both)

    assert read_reply("好的保存吧ok").intent == "approve"
    assert read_reply("取消。").intent == "cancel"
    assert read_reply("好的但是改成八周") == Reply("edit", None, "改成八周")
    assert read_reply("不要取消").intent == "edit"


def test_importing_the_kit_loads_neither_the_desk_nor_heavy_libraries():
    script = "import sys, signoff.kit; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"signoff.desk", "sqlalchemy", "babel", "rapidfuzz", "jsonschema"} & set(loaded)
