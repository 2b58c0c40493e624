"""A scripted OpenAI-compatible server on loopback.

Import the fixture `model_server`, which points the environment at a fresh one, and script it:

    model_server.says({"skill": "Rust"}, "Done.", calls(("calculator", {"expression": "1+1"})))

A mapping is a structured answer, a string is plain text, and a `Response` is sent as it is.
"""

import json
import threading
from collections import deque
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import pytest

KEY = "sk-test-Zq7Lw2Xv9Rb4Nk6Tj1Hy8Pd3"
_call_numbers = count(1)


@dataclass(frozen=True)
class Response:
    body: dict | str
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def task(self):
        """One of "extract", "edit", "reply" and "chat"."""
        return self.body.get("response_format", {}).get("json_schema", {}).get("name", "chat")


SILENCE = Response("")
"""No answer at all, for as long as the server runs."""


def completion(content=None, finish="stop", **message):
    message = {"role": "assistant", "content": content, **message}
    choice = {"index": 0, "message": message, "finish_reason": finish}
    return Response({"id": "one", "object": "chat.completion", "model": "x", "choices": [choice]})


def calls(*wanted, id=None):
    """One message that calls each (name, arguments). Arguments given as text are sent unchanged."""
    return completion(
        finish="tool_calls",
        tool_calls=[
            {
                "id": id or f"call_{next(_call_numbers)}",
                "type": "function",
                "function": {
                    "name": name,
                    "arguments": args if isinstance(args, str) else json.dumps(args),
                },
            }
            for name, args in wanted
        ],
    )


def changes(clear=(), unread=None, **values):
    """The answer to an edit in words."""
    return {"set": values, "clear": list(clear), "unread": unread}


def error(status, message="Something went wrong", code=None):
    return Response({"error": {"message": message, "type": "error", "code": code}}, status)


class ModelServer:
    def __init__(self):
        self.url = None
        self.requests = []
        self.script = deque()
        self.always = {}
        """For a task, the answer to every request, which then takes nothing from the script."""
        self.unscripted = []

    def says(self, *answers):
        self.script.extend(answers)

    def respond(self, path, headers, body):
        request = Request(path, headers, json.loads(body))
        self.requests.append(request)
        if request.task in self.always:
            answer = self.always[request.task]
        elif self.script:
            answer = self.script.popleft()
        else:
            self.unscripted.append(request.task)
            answer = error(500, f"The script has no answer to this {request.task} request")
        if isinstance(answer, Response):
            return answer
        return completion(answer if isinstance(answer, str) else json.dumps(answer))


@contextmanager
def serving(respond):
    """Answers each request with `respond(path, headers, body)`. Gives the server's address."""
    closing = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {name.lower(): value for name, value in self.headers.items()}
            response = respond(self.path, headers, body)
            if response is SILENCE:
                closing.wait()
                return
            is_text = isinstance(response.body, str)
            sent = (response.body if is_text else json.dumps(response.body)).encode()
            self.send_response(response.status)
            self.send_header("Content-Type", "text/html" if is_text else "application/json")
            self.send_header("Content-Length", str(len(sent)))
            for name, value in response.headers.items():
                self.send_header(name, value)
            with suppress(ConnectionError):  # The client may have given up.
                self.end_headers()
                self.wfile.write(sent)

        do_GET = do_POST = do_PATCH = answer

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            closing.set()
            server.shutdown()


@pytest.fixture
def model_server(monkeypatch):
    """Fails its test if a request had no answer in the script, or an answer no request."""
    server = ModelServer()
    with serving(server.respond) as address:
        server.url = f"{address}/v1"
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.delenv("SIGNOFF_MODEL", raising=False)
        monkeypatch.delenv("SIGNOFF_MODEL_TIMEOUT", raising=False)
        yield server
    assert (server.unscripted, list(server.script)) == ([], [])
