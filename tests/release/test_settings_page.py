"""docs/settings.md lists every setting and every key of signoff.toml once, with its default."""

import inspect
import re
import tomllib
from typing import get_args

import pytest
from pydantic import BaseModel

from signoff.config import login, settings, signoff_toml
from signoff.config.declarations import Declaration
from signoff.config.paths import SITE
from signoff.domain.declared_views import Badge, Layout, Series, View
from signoff.domain.show_as import ToolConfig
from signoff.domain.webhooks import Webhook
from signoff.kit.model import connection
from signoff.policy.roles import ROLES
from signoff.policy.rules import Queue, Rule
from signoff.records.store import RecordKind
from tests.release.test_docs import PAGES, blocks

PAGE = (SITE / "docs/settings.md").read_text()
VARIABLES, _, FILE = PAGE.partition("\n## signoff.toml\n")
ENTRY = re.compile(r"^- ((?:`\w+`(?:, )?)+) \((unset|required|`[^`]+`)\):", re.MULTILINE)
TABLE = re.compile(r"^`\[+([\w.]+)\]+`.*\n\n((?:[- ] .*\n)+)", re.MULTILINE)
FOR_TESTS = {"REDRAW", "TEST_CHROMIUM"}
TABLES = {
    "graphs.NAME": signoff_toml.GraphConfig,
    "graphs.NAME.tools.TOOL": ToolConfig,
    "graphs.NAME.questions.NODE": Declaration,
    "graphs.NAME.view": View,
    "graphs.NAME.view.timeline": Series,
    "graphs.NAME.view.badges": Badge,
    "graphs.NAME.records": RecordKind,
    "rules": Rule,
    "queues.NAME": Queue,
    "webhooks": Webhook,
}


def entries(text):
    """Each name with its default, as in "- `a`, `b` (unset): ...", sorted by name."""
    found = ENTRY.findall(text)
    assert len(found) == len(re.findall(r"^- ", text, re.MULTILINE)), "An entry has no default."
    return sorted((name, shown) for names, shown in found for name in re.findall(r"\w+", names))


def default_of(field):
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if value in (None, "", [], {}):
        return "unset"
    return f"`{str(value).lower() if isinstance(value, bool) else value}`"


def models_in(annotation):
    """The models that a type holds, at any depth."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        inner = [field.annotation for field in annotation.model_fields.values()]
        return {annotation}.union(*map(models_in, inner))
    return set().union(*map(models_in, get_args(annotation)))


def test_the_variables_are_those_that_the_code_reads():
    fields = settings.Settings.model_fields
    real = {f"SIGNOFF_{name.upper()}": default_of(field) for name, field in fields.items()}
    real |= dict.fromkeys(re.findall(r'_setting\("(\w+)"', inspect.getsource(connection)), "unset")
    real["SIGNOFF_MODEL"] = f"`{connection.DEFAULT_MODEL}`"
    real["SIGNOFF_MODEL_TIMEOUT"] = f"`{connection.DEFAULT_TIMEOUT}`"
    assert {f"SIGNOFF_{name}" for name in {*settings._READ_ELSEWHERE} - FOR_TESTS} <= real.keys()
    assert entries(TABLE.sub("", VARIABLES)) == sorted(real.items())


def test_the_logins_tables_have_the_keys_that_the_code_takes():
    auth = dict.fromkeys((*login._OF_APP, *login._OF_PROVIDER), "required")
    auth |= dict.fromkeys(login._OPTIONAL, "unset")
    assert [(name, entries(keys)) for name, keys in TABLE.findall(VARIABLES)] == [
        ("auth", sorted(auth.items())),
        ("roles", sorted((role, "unset") for role in ROLES)),
    ]


def test_each_table_of_the_file_is_listed_once():
    assert sorted(name for name, _ in TABLE.findall(FILE)) == sorted(TABLES)
    assert entries(TABLE.sub("", FILE)) == []
    assert {signoff_toml.Config, *TABLES.values()} == models_in(signoff_toml.Config)
    assert {name.split(".")[0] for name in TABLES} == set(signoff_toml.Config.model_fields)


@pytest.mark.parametrize(("table", "model"), TABLES.items())
def test_a_table_has_the_keys_and_defaults_of_its_model(table, model):
    """A key that holds a table has a list of its own. A timeline names the keys that it shares."""
    inner = {name.removeprefix(f"{table}.").split(".")[0] for name in TABLES if f"{table}." in name}
    shared = set(Layout.model_fields) if model is Series else set()
    (listed,) = (found for found in TABLE.finditer(FILE) if found[1] == table)
    assert set(re.findall(r"`(\w+)`", listed[0].partition("\n")[0])) == shared
    own = model.model_fields.keys() - inner - shared
    assert entries(listed[2]) == sorted((key, default_of(model.model_fields[key])) for key in own)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_of_the_file_are_valid(page):
    for example in map(tomllib.loads, blocks(page.read_text(), "toml")):
        if "auth" not in example:
            signoff_toml.read(example)
