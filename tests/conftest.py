import gc
import os
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

from signoff.config.paths import SITE
from tests.support import flows

pytest_plugins = ["tests.support.desks", "tests.support.model_server"]

# Seeded, so that a run which passes here passes everywhere.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

gc.set_threshold(100_000)  # With so much imported, the usual rate takes a good part of the run.

# A developer's own key, tracing or settings must not reach any test, or a process that it starts.
for name in os.environ.keys() - {"SIGNOFF_TEST_CHROMIUM", "SIGNOFF_REDRAW"}:
    if name.startswith(("OPENAI_", "LANGSMITH_", "LANGCHAIN_", "SIGNOFF_")):
        del os.environ[name]


@pytest.fixture(autouse=True)
def main_module(monkeypatch):
    """`AppTest` leaves its script there, and each process that a later test starts would run it."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture(autouse=True)
def no_component_scan(monkeypatch):
    """Each `AppTest` would read every installed package's metadata. Signoff's are inline."""
    manager = "streamlit.components.v2.component_manager.BidiComponentManager"
    monkeypatch.setattr(f"{manager}.discover_and_register_components", lambda *_, **__: None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks each test by what it needs, so that `-m` can leave out what is slow to start."""
    for item in items:
        folder = item.path.relative_to(SITE / "tests").parts[0]
        side = getattr(item, "callspec", None) and item.callspec.params.get("side")
        uses = {*item.fixturenames, side}
        marks = {
            "browser": folder == "browser",
            "release": folder == "release",
            "crashes": folder == "crashes" or "processes" in uses,
            "postgres": uses & {"postgres", "cluster"},
            "server": uses & {"server", "served"} and folder != "browser",
            "command": "signoff" in uses,
        }
        for name in filter(marks.get, marks):
            item.add_marker(name)


def pytest_addoption(parser):
    parser.addoption("--rounds", type=int, default=2, help="how often test_slow.py does each flow")


@pytest.fixture(scope="session")
def cluster():
    from tests.support.postgres import Cluster

    with Cluster() as cluster:
        yield cluster


@pytest.fixture
def url(cluster):
    """That of a Postgres database with Signoff's tables, and nothing in them."""
    with cluster.database() as url:
        yield url


@pytest.fixture
def empty_url(cluster):
    with cluster.database(migrated=False) as url:
        yield url


@pytest.fixture
def side():
    """Where threads live. The marks in sides.py run a test with "postgres" or "server" too."""
    return "sqlite"


@pytest.fixture
def db(request, tmp_path, side):
    return request.getfixturevalue("url") if side == "postgres" else tmp_path / "signoff.db"


@pytest.fixture
def world(tmp_path):
    return flows.World(tmp_path)


@pytest.fixture
def signoff(tmp_path):
    """Runs the real command. Returns what it printed, or its errors if it is to fail."""

    def run(*arguments, status=0, stdin=subprocess.DEVNULL, typed=None, **variables):
        done = subprocess.run(
            [sys.executable, "-m", "signoff", *arguments],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(SITE)} | variables,
            stdin=None if typed else stdin,
            input=typed,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == status, done.stderr
        run.out, run.err = done.stdout, done.stderr
        return done.stderr if status else done.stdout

    return run
