"""One request's way to the desk: its token, limits, Idempotency-Key and wait."""

import asyncio
import hashlib
import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import anyio
from starlette.exceptions import HTTPException
from starlette.requests import Request

from signoff.config.settings import Settings
from signoff.desk.core import Core
from signoff.desk.token_desk import TokenDesk
from signoff.domain import as_json
from signoff.domain.tokens import Token
from signoff.errors import InvalidInput, SignoffError, StorageError
from signoff.http_api import errors, models
from signoff.http_api.bodies import Body
from signoff.http_api.errors import Json
from signoff.http_api.limits import RateLimit
from signoff.http_api.waiters import Waiters
from signoff.policy.permissions import Permissions
from signoff.storage import requests
from signoff.storage.requests import Done, Requests
from signoff.storage.tokens import Tokens

THREADS = 16
TRUST_SECONDS = 0.05

T = TypeVar("T")


class Service:
    """What the requests of one process share."""

    def __init__(self, core: Core, settings: Settings) -> None:
        self.core = core
        self.site = settings.url if "url" in settings.model_fields_set else None
        self.permissions = Permissions(self_approval=settings.self_approval)
        self.tokens, self.requests = Tokens(core.database), Requests(core.database)
        self.rate = RateLimit(settings.api_requests_per_minute)
        self.waiters = Waiters(core, settings.api_waiting_requests)
        # Not anyio's shared threads: the pages' files are served with those.
        self._threads = anyio.CapacityLimiter(THREADS)

    async def in_thread(self, work: Callable[..., T], *args: Any) -> T:
        return await anyio.to_thread.run_sync(work, *args, limiter=self._threads)

    def token(self, authorization: str) -> Token:
        scheme, _, text = authorization.partition(" ")
        if scheme.lower() != "bearer":
            said = "Send a token, as in `Authorization: Bearer TOKEN`."
        elif (token := self.tokens.find(text.strip())) is None:
            said = "This token is not known: make one with `signoff token create`."
        elif token.state == "active":
            return token
        else:
            said = f"This token is {token.state}."
        raise HTTPException(401, said, {"WWW-Authenticate": "Bearer"})


@dataclass
class Call:
    service: Service
    request: Request
    token: Token
    checked_at: float
    body: Body
    has_waited: bool = False

    @property
    def site(self) -> str:
        """Where links lead: to SIGNOFF_URL, or else to the address that the caller has used."""
        return self.service.site or f"{self.request.url.scheme}://{self.request.url.netloc}"

    async def run(self, work: Callable[[TokenDesk], T]) -> T:
        return await self.service.in_thread(lambda: work(self._desk()))

    def _desk(self) -> TokenDesk:
        """The token is checked anew after a slow body or a wait, which may take a minute."""
        service, token = self.service, self.token
        if self.has_waited or time.monotonic() > self.checked_at + TRUST_SECONDS:
            token = service.token(self.request.headers["authorization"])
        return TokenDesk(service.core, token, service.permissions)

    async def read(self, work: Callable[[TokenDesk], Any]) -> Json:
        return await self.run(lambda desk: Json(models.as_text(work(desk))))

    async def act(
        self, key: str | None, work: Callable[[TokenDesk], Any], status: int = 200
    ) -> Json:
        """`work` acts and gives the reply. Under one `key`, it acts once."""

        def respond(desk: TokenDesk) -> Json:
            return Json(models.as_text(work(desk)), status)

        if key is None:
            return await self.run(respond)
        return await self.run(lambda desk: self._once(desk, key, respond, status))

    async def thread_at_rest(self, thread_id: str, seconds: float) -> Json:
        """Or as it is when the time is up."""
        site, waiters = self.site, self.service.waiters
        deadline = time.monotonic() + seconds

        def if_at_rest(desk: TokenDesk) -> Json | None:
            view = desk.thread_at_rest(thread_id)
            return view and Json(models.as_text(models.thread(view, site)))

        if seconds:
            with waiters.watching(thread_id) as changed:
                leaving = asyncio.ensure_future(self.request.receive())
                leaving.add_done_callback(lambda _: changed.set())
                try:
                    while not (leaving.done() or waiters.are_released):
                        if response := await self.run(if_at_rest):
                            return response
                        self.has_waited = True
                        await waiters.wait(changed, deadline - time.monotonic())
                        if not changed.is_set() or time.monotonic() > deadline:
                            break
                        changed.clear()
                finally:
                    leaving.cancel()
        return await self.read(lambda desk: models.thread(desk.thread(thread_id), site))

    def _once(
        self, desk: TokenDesk, key: str, respond: Callable[[TokenDesk], Json], status: int
    ) -> Json:
        stored = self.service.requests
        request = requests.Request(desk.token.acts_as, _hash(key.encode()), self._digest())
        if done := stored.find(request):
            return self._again(desk, request, done, status)
        stored.drop_old()
        try:
            with requests.acting(request):
                response = respond(desk)
        except SignoffError as error:
            response = errors.response_to(error)
        if request.thread_id is None:  # The same request may have been sent twice at once.
            done = stored.find(request)
            return self._again(desk, request, done, status) if done else response
        if response.status_code < 500:
            with suppress(StorageError):  # A repetition is then told how things stand.
                stored.keep_response(request, response.status_code, bytes(response.body).decode())
        return response

    def _again(self, desk: TokenDesk, request: requests.Request, done: Done, status: int) -> Json:
        if done.digest != request.digest:
            raise InvalidInput(
                "This Idempotency-Key was used for another request, so nothing was done.",
                {"Idempotency-Key": "This was used for another request."},
            )
        # It is read in any case, since the token may no longer see it.
        now: Any
        if done.decision_id:
            now = as_json.decision(desk.decision(done.decision_id))
        else:
            now = models.thread(desk.thread(done.thread_id), self.site)
        text = done.response or models.as_text(now)
        return Json(text, done.status or status, {"Idempotent-Replayed": "true"})

    def _digest(self) -> str:
        """Of what was meant: a form has another boundary each time that it is sent."""
        name, content = self.body.document or ("", b"")
        asked = [self.request.scope["path"], self.body.value or None, name, _hash(content)]
        return _hash(json.dumps(asked, sort_keys=True).encode())


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
