"""The manual says what the code does."""

import os
import re
import shlex
import tomllib
from typing import TypedDict

import pytest
from langgraph.graph import StateGraph
from openpyxl import Workbook
from pydantic import BaseModel
from typer.main import get_command
from typer.testing import CliRunner

from signoff import Desk
from signoff.catalog.catalog import Catalog
from signoff.cli import app
from signoff.config import settings
from signoff.config.login import Login
from signoff.config.paths import SITE

PAGES = [SITE / "README.md", *sorted(SITE.glob("docs/*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)
COMMANDS = get_command(app).commands


def flags_of(command):
    own = {flag for each in command.params for flag in each.opts if flag.startswith("-")}
    return own.union(*map(flags_of, getattr(command, "commands", {}).values()))


FLAGS = {name: flags_of(command) for name, command in COMMANDS.items()}


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def examples(text):
    """The arguments of each `signoff ...` in a shell block."""
    lines = re.findall(r"^(?:\w+=\S+ )*signoff (.*)", "".join(blocks(text, "sh")), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def mermaid(entry):
    def node(name):
        return {"__start__": "START([start])", "__end__": "END([end])"}.get(name, name)

    lines = [
        f"  {node(source)} {'-.->' if routed else '-->'} {node(target)}"
        for source, target, routed in entry.diagram.edges
    ]
    return "\n".join(["flowchart LR", f"  %% {entry.name}", *lines]) + "\n"


def test_the_workflows_diagrams_are_those_of_the_graphs():
    """With SIGNOFF_REDRAW=1, this redraws them."""
    page, catalog = SITE / "docs/workflows.md", Catalog(None)
    drawn, found = re.subn(
        r"flowchart LR\n  %% (\w+)\n[^`]*",
        lambda block: mermaid(catalog[block[1]]),
        page.read_text(),
    )
    if os.environ.get("SIGNOFF_REDRAW"):
        page.write_text(drawn)
    assert found >= 4
    assert page.read_text() == drawn


@pytest.mark.parametrize("page", [*PAGES, SITE / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_pages_that_the_code_mentions_exist():
    folders = ("signoff", "graphs", "benchmarks", "deploy", ".streamlit")
    files = [file for folder in folders for file in (SITE / folder).rglob("*")]
    texts = [file.read_text() for file in files if file.suffix in (".py", ".toml", ".yaml", ".js")]
    mentioned = set(re.findall(r"docs/[\w-]+\.md", "\n".join(texts)))
    assert mentioned
    assert [page for page in mentioned if not (SITE / page).exists()] == []


def test_the_files_that_the_architecture_names_exist():
    text = (SITE / "docs/architecture.md").read_text(encoding="utf-8")
    named = re.findall(r"`(\w+/[\w/]+(?:\.py|\.js)?)`", text.replace("`signoff/_site`", ""))
    assert len(named) > 20
    assert [n for n in named if not ((SITE / n).exists() or (SITE / "signoff" / n).exists())] == []


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", PAGES[0].read_text(), re.MULTILINE)
    assert sorted(listed) == [page.name for page in PAGES[1:]]


def test_the_commands_that_are_shown_exist_with_their_flags():
    table = re.findall(r"^\| `([a-z]+)\b(.*)", (SITE / "docs/command.md").read_text(), re.MULTILINE)
    assert sorted(name for name, _ in table) == sorted(COMMANDS)
    in_blocks = [(name, " ".join(rest)) for name, *rest in examples(MANUAL)]
    in_sentences = re.findall(r"`signoff\s+(\w+)([^`]*)`", MANUAL)
    for name, rest in [*table, *in_blocks, *in_sentences]:
        assert set(re.findall(r"(?<![\w#-])--?[a-z][a-z-]*", rest)) <= FLAGS[name], (name, rest)


def test_every_flag_is_documented_and_none_is_made_up():
    real = {flag for flags in FLAGS.values() for flag in flags if flag.startswith("--")}
    assert real - set(re.findall(r"--[a-z-]+", MANUAL)) == set()
    assert set(re.findall(r"`(--[a-z-]+)", MANUAL)) - real == {"--help"}


def test_every_setting_is_documented_and_none_is_made_up():
    files = [SITE / ".streamlit/secrets.toml.example", SITE / "deploy/compose.yaml"]
    pattern = r"SIGNOFF_[A-Z_]*[A-Z]"
    named = set(re.findall(pattern, MANUAL))
    assert {f"SIGNOFF_{name.upper()}" for name in settings.Settings.model_fields} - named == set()
    named |= {name for file in files for name in re.findall(pattern, file.read_text())}
    settings.load(dict.fromkeys(named, ""))  # It refuses a name that it does not know.


def test_the_make_targets_that_are_shown_are_those_there_are():
    targets = re.findall(r"^([a-z]+):", (SITE / "Makefile").read_text(), re.MULTILINE)
    shown = re.findall(r"^make ([a-z]+)", "".join(blocks(MANUAL, "sh")), re.MULTILINE)
    assert {*shown, *re.findall(r"`make ([a-z]+)", MANUAL)} == set(targets)


def test_the_secrets_that_are_shown_set_up_a_login():
    (shown,) = blocks((SITE / "docs/operating.md").read_text(), "toml")
    secrets = tomllib.loads(shown.replace("…", "x" * 16))
    assert Login.read(secrets, settings.load(secrets)).origin == "https://signoff.example.com"


def test_the_shell_examples_run(tmp_path, monkeypatch):
    """Those that need neither a server nor a reader's own graphs, on one database."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plans.csv").write_text("wish,who\nLearning Go on Udemy,lee\n")
    book = Workbook()
    for row in (["who", "wish"], ["lee", "Learning SQL on Coursera"]):
        book.active.append(row)
    book.save("more.xlsx")
    printed = {}
    with Desk.open("signoff.db") as desk:  # Its workers are those that `health` finds.
        for name in ("command", "own-graphs", "rules", "operating", "http"):
            for call in examples((SITE / f"docs/{name}.md").read_text()):
                if call[0] in ("serve", "init") or {"--graphs", "--queue", "revoke"} & {*call}:
                    continue
                call = [desk.waiting()[0].id if word == "ITEM" else word for word in call]
                call += ["--yes"] if call[0] == "check" else []  # No terminal is there to ask.
                done = CliRunner().invoke(app, call, input="y\n", catch_exceptions=False)
                assert done.exit_code == 0, (call, done.output)
                printed[call[0]] = done.output
        assert {item.owner for item in desk.waiting()} == {"lee"}
    assert set(COMMANDS) - set(printed) == {
        "serve",
        "send",
        "show",
        "mcp",
        "worker",
        "stop",
        "config",
        "init",
        "copy",
    }
    assert "Coursera" in printed["decide"] and "Erased 1 thread" in printed["forget"]


def test_the_kits_one_pause_pays_only_what_was_approved(tmp_path):
    class Refund(BaseModel):
        amount: int

    class State(TypedDict, total=False):
        refund: dict
        answer: str

    paid = []
    names = {"Refund": Refund, "pay": lambda amount: paid.append(amount)}
    exec(
        blocks((SITE / "docs/kit.md").read_text().partition("## One pause")[2], "python")[0], names
    )
    graph = StateGraph(State).add_node(names["refund"]).set_entry_point("refund")
    with Desk.open(tmp_path / "signoff.db", {"refunds": graph}) as desk:
        for action, amount in (("cancel", 70), ("approve", 40)):
            thread = desk.wait(desk.submit("refunds", {"refund": {"amount": amount}}).id)
            desk.decide(thread.items[0].id, action, by="lee")
            assert desk.wait(thread.id).status == "done"
    assert paid == [40]
