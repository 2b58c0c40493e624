"""The tutorial, run as it is written."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.driving import ROOT, START_SECONDS, button, go, heading, ready
from tests.support.ports import free_port, listens
from tests.support.waiting import until


def test_a_new_graph_gets_a_review_and_a_first_rule(tab, tmp_path):
    port = free_port()
    tutorial = (ROOT / "docs/tutorial.md").read_text().replace("8501", str(port))
    blocks = re.findall(r"```\w+\n(.*?)```", tutorial, re.DOTALL)
    graph, start, started, serve, answer, config, again, approved, listed = blocks
    assert len(graph.splitlines()) <= 20
    (tmp_path / "refunds.py").write_text(graph)
    output, path = tmp_path / "output", f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    with output.open("w") as file:
        shell = subprocess.Popen(
            ["bash"],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            stdin=subprocess.PIPE,
            stdout=file,
            stderr=file,
            text=True,
            start_new_session=True,
        )
    try:
        # Like a terminal's shell, this one outlives a Ctrl+C and keeps its variables.
        print("trap : INT", start, serve, sep="\n", file=shell.stdin, flush=True)
        until(lambda: listens(port), START_SECONDS)
        assert started in output.read_text()

        tab.goto(f"http://127.0.0.1:{port}")
        tab.get_by_role("link", name="Refund this order?").click()
        ready(tab)
        expect(button(tab, "No")).to_be_visible()
        button(tab, "Yes").click()
        until(lambda: '"outcome": "finished"' in output.read_text())
        go(tab, "Threads")
        expect(heading(tab)).to_have_text("Threads")
        tab.locator(".st-key-row-first").get_by_role("link").click()
        tab.get_by_role("tab", name="State").click()
        expect(tab.get_by_role("tabpanel", name="State")).to_contain_text(answer.strip())

        os.killpg(shell.pid, signal.SIGINT)
        until(lambda: not listens(port))
        (tmp_path / "signoff.toml").write_text(config)
        shell.communicate(f"set -e\n{again}", timeout=START_SECONDS)
        assert shell.returncode == 0, output.read_text()
        submitted, _, waiting = output.read_text().rpartition("SUBJECT\n")
        assert submitted.count(approved) == 1
        assert waiting.endswith(listed) and len(waiting.splitlines()) == 1
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
        shell.wait()
