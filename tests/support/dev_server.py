"""A real `langgraph dev` with the test graphs, and a proxy in front of it that can misbehave."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx

from signoff.config.paths import SITE
from tests.support.ports import free_port

QUIET = {
    "LANGGRAPH_CLI_NO_ANALYTICS": "1",
    "LANGGRAPH_NO_VERSION_CHECK": "true",
    "LANGSMITH_TRACING": "false",
    "LANGGRAPH_DISABLE_FILE_PERSISTENCE": "true",
}
# It looks for a new run twice a second, which would be most of a test's time.
HURRY = """
import asyncio
from langgraph_runtime_inmem.ops import Runs

async def next_run(wait, limit=1, look=Runs.next):
    await asyncio.sleep(0.1 if wait else 0)
    async for found in look(False, limit):
        yield found

Runs.next = next_run
"""


@contextmanager
def dev_server(folder: Path, maker: str, names: list[str], *, hurried: bool = True):
    """Serves the graphs in the mapping that the function "module:name" returns. Yields its URL."""
    module, _, function = maker.partition(":")
    (folder / "served.py").write_text(
        f"{HURRY if hurried else ''}\nfrom {module} import {function}\n"
        f"for name, graph in {function}().items():\n"
        "    globals()[name] = graph.compile() if hasattr(graph, 'compile') else graph\n"
    )
    graphs = {name: f"./served.py:{name}" for name in names}
    http = {"configurable_headers": {"includes": ["x-customer"]}}
    manifest = {"dependencies": ["."], "graphs": graphs, "http": http}
    (folder / "langgraph.json").write_text(json.dumps(manifest))
    port = free_port()
    flags = ["--no-browser", "--no-reload", "--allow-blocking", "--host", "127.0.0.1"]
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(
            [Path(sys.executable).with_name("langgraph"), "dev", *flags, "--port", str(port)],
            cwd=folder,
            env=os.environ | QUIET | {"PYTHONPATH": str(SITE)},
            stdout=log,
            stderr=log,
        )
    try:
        url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + 180
        while not _answers(url):
            assert process.poll() is None, (folder / "log").read_text()
            assert time.monotonic() < deadline
            time.sleep(0.2)
        yield url
    finally:
        process.kill()
        process.wait()


def _answers(url: str) -> bool:
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/ok", trust_env=False).is_success
    return False


def answers_sent(sdk, thread):
    runs = sdk.runs.list(thread.id, limit=100)
    return [run for run in runs if "resume" in (run["kwargs"]["command"] or ())]


class Proxy(ThreadingHTTPServer):
    """`fault` is None, an HTTP status, "down" or "slow".

    `after_run` is called once in place of the response to a run that answers, and `after_check`
    to one that only has the nodes ask again.
    """

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), _Forward)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.client = httpx.Client(base_url=target, trust_env=False, timeout=60)
        self.fault, self.after_run, self.after_check, self.keys = None, None, None, []
        self.authorizations, self.forbidden = [], None
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.client.close()
        super().__exit__(*exception)


class _Forward(BaseHTTPRequestHandler):
    def forward(self):
        proxy, fault = self.server, self.server.fault
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        proxy.keys.append(self.headers.get("x-api-key"))
        proxy.authorizations.append(self.headers.get("Authorization"))
        if (self.command, self.path) == proxy.forbidden:
            fault = 403
        if fault in ("down", "slow"):
            return time.sleep(2 if fault == "slow" else 0)
        answer = httpx.Response(fault or 200, json={"detail": f"No, {proxy.keys[-1]}"})
        if not fault:
            headers = {"Content-Type": "application/json"}
            answer = proxy.client.request(self.command, self.path, content=body, headers=headers)
        hook = "after_check" if b'"signoff_check"' in body else "after_run"
        if self.path.endswith("/runs/wait") and (act := getattr(proxy, hook)):
            setattr(proxy, hook, None)
            return act()
        self.send_response(answer.status_code)
        self.send_header("Content-Type", answer.headers.get("Content-Type", "application/json"))
        self.end_headers()
        return self.wfile.write(answer.content)

    do_GET = do_POST = do_PUT = do_DELETE = forward

    def log_message(self, *_):
        pass
