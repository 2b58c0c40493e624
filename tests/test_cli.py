import json
import os
import subprocess
import sys

import pytest

from signoff.site import SITE

TEXT = "Learning Rust on Udemy for 6 weeks"


@pytest.fixture
def signoff(tmp_path):
    def run(*arguments, status=0, **variables):
        done = subprocess.run(
            [sys.executable, "-m", "signoff", *arguments],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(SITE)} | variables,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return run


def test_the_main_job(signoff):
    thread = json.loads(signoff("submit", "upsert_trail", TEXT, "--owner", "kim", "--json"))
    item = thread["items"][0]["id"]
    assert signoff("list").splitlines()[1].startswith(item)
    assert "Rust on Udemy" in signoff("show", item)

    signoff("decide", item, "edit", '{"platform": "Coursera"}', "--by", "lee")
    (edited,) = json.loads(signoff("list", "--json"))
    assert edited["data"]["platform"] == "Coursera"
    assert "is done" in signoff("decide", edited["id"], "reply", "yes", "--by", "lee")

    assert signoff("decide", item, "approve", status=1) == "This item was already edited by lee.\n"
    history = json.loads(signoff("show", thread["id"], "--json"))["history"]
    assert [event["action"] for event in history if event["action"]] == ["edit", "reply"]


@pytest.mark.parametrize(
    ("arguments", "variables", "said"),
    [
        (["submit", "trial", TEXT], {}, "no graph named 'trial'"),
        (["submit", "upsert_trail", ""], {}, "text is empty"),
        (["submit", "upsert_trail", "--input", "{"], {}, "--input must be JSON"),
        (["list"], {"SIGNOFF_DB": "typo.db"}, "no database at typo.db"),
        (["list"], {"SIGNOFF_AUTH": "off"}, "SIGNOFF_AUTH is not valid"),
        (["serve", "--db", "missing/signoff.db"], {}, "cannot be opened"),
    ],
)
def test_bad_input_gets_one_sentence(signoff, arguments, variables, said):
    (sentence,) = signoff(*arguments, status=1, **variables).splitlines()
    assert said in sentence


def test_users_text_cannot_drive_the_terminal(signoff):
    shown = signoff("submit", "upsert_trail", f"\x9b2J\x1b]0;x\x07{TEXT}", "--owner", "\x1b[31mkim")
    assert "kim" in shown
    assert not {"\x1b", "\x9b", "\x07"} & set(shown + signoff("list", "--json"))
