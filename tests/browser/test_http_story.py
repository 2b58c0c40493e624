"""The manual's story of a shop, run as it is written."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.driving import ROOT, START_SECONDS, button, field, ready
from tests.support.ports import free_port, listens
from tests.support.waiting import until


def test_a_shop_submits_with_curl_and_verifies_the_outcome(tab, tmp_path):
    port, shop_port = free_port(), free_port()
    story = (ROOT / "docs/http.md").read_text().split("\n## ")[1]
    story = story.replace("8501", str(port)).replace("8000", str(shop_port))
    config, shop, start, ask, printed = re.findall(r"```\w+\n(.*?)```", story, re.DOTALL)
    (tmp_path / "signoff.toml").write_text(config)
    (tmp_path / "shop.py").write_text(shop)
    output, path = tmp_path / "output", f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    with output.open("w") as file:
        shell = subprocess.Popen(
            ["bash", "-e"],
            cwd=tmp_path,
            env=os.environ | {"PATH": path, "no_proxy": "127.0.0.1"},
            stdin=subprocess.PIPE,
            stdout=file,
            stderr=file,
            text=True,
            start_new_session=True,
        )
    try:
        print(start, 'echo "$TOKEN $SHOP_WEBHOOK_SECRET" > secrets', file=shell.stdin, flush=True)
        until(lambda: "Signoff is at" in output.read_text() or shell.poll(), START_SECONDS)
        until(lambda: listens(port) and listens(shop_port))
        print(ask, ask, file=shell.stdin, flush=True)  # The second time, it starts nothing.
        until(lambda: output.read_text().count('"thread_url"') == 2)
        until(lambda: '"outcome": "asked"' in output.read_text())

        tab.goto(f"http://127.0.0.1:{port}/review")
        ready(tab)
        field(tab, "Amount").fill("35")
        button(tab, "Approve").click()

        until(lambda: printed in output.read_text())
        tab.goto(f"http://127.0.0.1:{port}/threads")
        expect(tab.get_by_text("Approved with changes by")).to_have_count(1)
        seen = tab.content() + output.read_text()
        assert [each for each in (tmp_path / "secrets").read_text().split() if each in seen] == []
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
        shell.communicate()
