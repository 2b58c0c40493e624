"""Signoff as people install it: into a new environment, away from this checkout."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from functools import cache, partial
from importlib.metadata import distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from signoff import Desk
from signoff.config.paths import SITE
from tests.support import team

SOURCES = ["app.py", "pages", "graphs", "signoff", ".streamlit", "langgraph.json"]
SOURCES += ["pyproject.toml", "requirements.txt", "README.md", "LICENSE", ".gitignore"]
INBOX = """
import json, sys
from streamlit.testing.v1 import AppTest
def show(page):
    page.run()
    assert not page.exception, page.exception
    print(repr(str([element.proto for element in page.main if hasattr(element, "value")])))
for claims in sys.argv[2:] or ["{}"]:
    page = AppTest.from_file(sys.argv[1], default_timeout=120)
    page.user = json.loads(claims)
    show(page)
"""
# This desk runs nothing, so the thread gets to its question only if the app's workers do.
UNTIL_STARTED = """
import apprise, streamlit
from signoff import Desk
with Desk.open(streamlit.secrets["SIGNOFF_DB"], workers=0) as desk:
    desk.wait(desk.as_user("test").threads()[0].id, 120)
show(page)
"""


def run(*command, cwd):
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    done = subprocess.run(command, cwd=cwd, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def uv(*arguments, cwd):
    return run(sys.executable, "-m", "uv", *arguments, cwd=cwd)


def environment(folder, *wanted):
    uv("venv", "--python", sys.executable, "env", cwd=folder)
    uv("pip", "install", "--python", "env", *wanted, cwd=folder)
    return folder / "env/bin"


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    clone = tmp_path_factory.mktemp("clone")
    copy_sources = partial(shutil.copytree, ignore=shutil.ignore_patterns("__pycache__"))
    for name in SOURCES:
        copy = copy_sources if (SITE / name).is_dir() else shutil.copy
        copy(SITE / name, clone / name)
    run("git", "init", cwd=clone)
    run("git", "add", ".", cwd=clone)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    run("git", *identity, "commit", "--no-gpg-sign", "--message=All", cwd=clone)
    (clone / ".streamlit/secrets.toml").write_text('password = "not for the wheel"')
    return clone


@pytest.fixture(scope="module")
def wheel(clone):
    uv("build", "--wheel", "--python", sys.executable, cwd=clone)
    return next(clone.glob("dist/*.whl"))


def requirements(lines):
    found = (Requirement(line.partition("#")[0]) for line in lines if not line.startswith("#"))
    return {canonicalize_name(each.name): each for each in found}


def declared():
    project = tomllib.loads((SITE / "pyproject.toml").read_text())["project"]
    optional = [line for lines in project["optional-dependencies"].values() for line in lines]
    return requirements([*optional, *project["dependencies"]])


@cache
def providers():
    """By a module's name, its distribution. LangGraph's parts share one package."""
    return {
        ".".join([*file.parts[:-1], file.name.partition(".")[0]]).removesuffix(".__init__"): name
        for each in distributions()
        for name in [canonicalize_name(each.name)]
        for file in each.files or ()
        if file.suffix in (".py", ".so", ".pyd")
    }


def imported_modules():
    folders = (SITE / name for name in ("signoff", "graphs", "pages"))
    for file in [SITE / "app.py", *(file for folder in folders for file in folder.rglob("*.py"))]:
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def provider_of(name):
    parts = name.split(".")
    prefixes = (".".join(parts[:end]) for end in range(len(parts), 0, -1))
    return next((providers()[each] for each in prefixes if each in providers()), name)


def test_what_is_declared_is_what_is_imported():
    own = {*sys.stdlib_module_names, "signoff", "graphs"}
    imported = {provider_of(name) for name in imported_modules() if name.split(".")[0] not in own}
    for_others = {"orjson"}  # langgraph.store.sqlite imports it without declaring it
    for_others |= {"uvloop"}  # Uvicorn takes it if it is there
    assert declared().keys() == imported | for_others


def test_every_dependency_has_a_lower_bound_alone_and_the_pins_meet_it():
    lines = (SITE / "requirements.txt").read_text() + (SITE / "requirements-dev.txt").read_text()
    pins = requirements(lines.splitlines())
    for name, wanted in declared().items():
        assert [each.operator for each in wanted.specifier] == [">="], name
        for pin in pins[name].specifier if name in pins else ():
            assert pin.version in wanted.specifier, name


def test_the_wheel_adds_one_name_and_no_secret(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {"signoff"}
    assert [n for n in names if ".streamlit/" in n] == ["signoff/_site/.streamlit/config.toml"]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_signoff_runs_the_readmes_example(wheel, clone, tmp_path, source):
    tools = environment(tmp_path, wheel if source == "wheel" else f"git+{clone.as_uri()}")
    for theirs in ("graphs", "app"):  # A user's project often has packages of these names.
        (tmp_path / f"{theirs}.py").write_text("raise ImportError('theirs')")
    example = re.search(r"```python\n(.*?)```", (SITE / "README.md").read_text(), re.DOTALL)[1]

    assert "Coursera" in run(tools / "python", "-c", example, cwd=tmp_path)
    assert run(tools / "signoff", "list", cwd=tmp_path) == "Nothing waits.\n"
    if source == "wheel":
        (app,) = tools.parent.glob("lib/*/site-packages/signoff/_site/app.py")
        assert "Add a learning plan" in run(tools / "python", "-c", INBOX, app, cwd=tmp_path)


def test_requirements_alone_run_the_app_and_with_the_manuals_lines_on_postgres(
    clone, tmp_path, url
):
    fork = shutil.copytree(clone, tmp_path / "fork")
    requirements = fork / "requirements.txt"
    python = environment(tmp_path, "--requirement", requirements) / "python"
    assert "Add a learning plan" in run(python, "-c", INBOX, fork / "app.py", cwd=fork)

    manual = (SITE / "docs/postgres.md").read_text()
    lines = re.search(r"```text\n(.*?)```", manual, re.DOTALL)[1].split()
    assert set(lines) <= set((SITE / "requirements-dev.txt").read_text().split())
    requirements.write_text(requirements.read_text() + "\n".join(lines))
    uv("pip", "install", "--python", "env", "--requirement", requirements, cwd=tmp_path)
    secrets = (fork / ".streamlit/secrets.toml.example").read_text()
    secrets = re.sub(r'"postgresql://.*"', f'"{url}"', secrets).replace('""', f'"{"x" * 16}"')
    (fork / ".streamlit/secrets.toml").write_text(secrets)
    with Desk.open(url, workers=0) as desk:
        thread = desk.submit("upsert_trail", "Learning Haskell on Udemy")
        visitors = ["{}", json.dumps(team.claims("admin@example.com"))]
        script = INBOX + UNTIL_STARTED
        seen = run(python, "-c", script, fork / "app.py", *visitors, cwd=fork)
        assert desk.thread(thread.id).status == "waiting"
    anonymous, _, admin = seen.splitlines()
    assert "Log in to continue" in anonymous and "Haskell" not in anonymous
    assert "Haskell" in admin
