"""What holds only in the environment of `make test-lowest`."""

import json
import os
import socket
import sys
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.version import Version

from signoff import Unavailable
from signoff.config.paths import SITE
from signoff.engines.server.client import Client
from signoff.engines.server.remote_thread import RemoteThread
from tests.release.test_packaging import declared, uv

pytestmark = pytest.mark.skipif(Path(sys.prefix).name != ".venv-lowest", reason="not the oldest")


def test_each_bound_is_the_version_that_is_tested():
    untested = {"apprise", "mcp"}  # Of the extras that this environment lacks.
    untested |= {"typing-extensions"}  # What the others need of it is more than Signoff does.
    untested |= {n for n, each in declared().items() if each.marker and not each.marker.evaluate()}
    wanted = {name: each for name, each in declared().items() if name not in untested}
    bounds = {name: Version(next(iter(each.specifier)).version) for name, each in wanted.items()}
    assert {name: Version(version(name)) for name in wanted} == bounds


def test_a_prebuilt_that_does_not_import_is_named_with_its_remedy(signoff, tmp_path):
    later = ["--no-deps", "--target", "later", "langgraph-prebuilt==1.0.13"]
    uv("pip", "install", "--python", sys.executable, *later, cwd=tmp_path)
    (tmp_path / "agent.py").write_text("from langgraph.prebuilt import ToolNode")
    (tmp_path / "langgraph.json").write_text(json.dumps({"graphs": {"agent": "agent.py:graph"}}))
    path = os.pathsep.join([str(tmp_path / "later"), str(SITE)])

    said = signoff("submit", "agent", "Hello", "--graphs=langgraph.json", status=1, PYTHONPATH=path)

    assert "install langgraph-prebuilt==1.0.8, or upgrade langgraph" in said


def test_the_oldest_sdk_takes_the_request_that_answers():
    request = {"assistant_id": "a", "command": {"resume": {"id": True}}, "strict_resume": True}
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        link = Client(f"http://127.0.0.1:{unanswered.getsockname()[1]}", None)
        with closing(link), pytest.raises(Unavailable, match="cannot be reached"):
            RemoteThread(link, "t").run(request)
