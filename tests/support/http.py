"""The HTTP API of a test's own desk, and a receiver of webhooks. Both listen on loopback."""

import base64
import json
import socket
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import uvicorn
from standardwebhooks import Webhook
from starlette.applications import Starlette

from signoff.config.settings import Settings
from signoff.domain.tokens import Token
from signoff.http_api import app
from signoff.http_api.calls import Service
from signoff.storage.tokens import Tokens
from tests.support.ports import free_port
from tests.support.waiting import PATIENCE_SECONDS

SECRET = "whsec_" + base64.b64encode(b"what only the two of us know 123").decode()


def new_token(desk, role, name=None, graphs=(), queues=(), **more):
    made = {"created_at": datetime.now(UTC), "created_by": "the test"}
    token = Token(name=name or role, role=role, graphs=[*graphs], queues=[*queues], **made, **more)
    return Tokens(desk.core.database).create(token)


class Caller(httpx.Client):
    def __init__(self, site, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        options = {"timeout": PATIENCE_SECONDS * 2, "trust_env": False, "verify": False}
        super().__init__(base_url=site + app.PREFIX, headers=headers, **options)
        self.token = token

    def ok(self, path, **params):
        return _json(self.get(path, params=params))

    def do(self, path, **body):
        return _json(self.post(path, json=body))

    def settled(self, thread):
        return self.ok(f"/threads/{thread['id']}", wait=PATIENCE_SECONDS)

    def start(self, graph, input, **more):
        return self.settled(self.do("/threads", graph=graph, input=input, **more))

    def decide(self, thread, action, **more):
        return self.do(f"/items/{thread['items'][0]['id']}/decision", action=action, **more)


def _json(response):
    assert response.is_success, response.text
    return response.json()


def refused(response, status):
    assert (response.status_code, [*response.json()]) == (status, ["error", "fields"]), (
        response.text
    )
    return response.json()


class Api:
    def __init__(self, desk, site, service):
        self.desk, self.site, self.service = desk, site, service
        self.callers = []

    def caller(self, role=None, name=None, **options):
        self.callers.append(Caller(self.site, role and new_token(self.desk, role, name, **options)))
        return self.callers[-1]


@contextmanager
def serving(desk, **settings):
    service = Service(desk.core, Settings(**settings))
    config = uvicorn.Config(Starlette(routes=app.routes(service)), log_config=None, lifespan="off")
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listening:
        thread = threading.Thread(target=server.run, args=[[listening]], daemon=True)
        api = Api(desk, f"http://127.0.0.1:{listening.getsockname()[1]}", service)
        thread.start()
        try:
            yield api
        finally:
            service.waiters.are_released = server.should_exit = True
            for caller in api.callers:
                caller.close()
            thread.join()


class Receiver:
    """`events` are those that it has taken, each verified. `answer` gives the status for one."""

    def __init__(self):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/hook"
        self.events, self.tries = [], []
        self.answer = lambda event: 200
        self._server = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._server = _Server(("127.0.0.1", self.port), _Handler)
        self._server.receiver = self
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        if server := self._server:
            self._server = None
            server.shutdown()
            server.server_close()

    def webhook(self, **options):
        return {"url": self.url, "secret_from": "SHOP_SECRET", **options}

    def types(self, thread_id):
        return [each["type"] for each in self.events if each["data"]["thread_id"] == thread_id]


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver, size = self.server.receiver, int(self.headers["Content-Length"])
        if len(body := self.rfile.read(size)) < size:  # Its sender was killed.
            return
        receiver.tries.append((self.path, dict(self.headers), body))
        event = Webhook(SECRET).verify(body, dict(self.headers))
        assert event == json.loads(body) and event["id"] == self.headers["webhook-id"]
        if (status := receiver.answer(event)) == 200:
            receiver.events.append(event)
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.send_header("Content-Length", "0")
            self.end_headers()

    def log_message(self, *_):
        pass
