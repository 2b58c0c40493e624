"""The connection to a server, and a sentence for each way that it fails."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

import httpx
from langgraph_sdk.client import SyncLangGraphClient

from signoff.domain.words import one_line
from signoff.errors import InvalidInput, NotFound, SignoffError, Unavailable

ANSWER_SECONDS = 10.0
RUN_SECONDS = 300.0  # Of silence. The server sends a heartbeat while a run lasts.
PAGE = 1000


class RequestFailed(SignoffError):
    """The server works, but not for this request, so waiting would not mend it."""


class Denied(Unavailable):
    """The server takes the key, but does not allow it this request."""


class Client:
    def __init__(self, url: str, key: str | None) -> None:
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            address = httpx.URL()
        if not address.host or address.userinfo:
            raise InvalidInput("A server's address reads http://HOST:PORT, and holds no password.")
        if key is not None and not (key.isascii() and key.isprintable()):
            raise InvalidInput("The server's key holds a character that cannot be sent.")
        self._name = f"The LangGraph server at {address.netloc.decode()}"
        self._key, headers = _credentials(key or "")
        self.trouble: str | None = None
        # Not `get_sync_client`, which would send any LangSmith key that it finds in the
        # environment. These follow no redirect, so the key goes to this host alone.
        self._clients = {
            seconds: SyncLangGraphClient(
                httpx.Client(
                    base_url=address,
                    headers=headers,
                    timeout=httpx.Timeout(seconds, connect=ANSWER_SECONDS),
                    transport=httpx.HTTPTransport(),
                    event_hooks={"response": [_hang_up_on_errors]},
                )
            )
            for seconds in (ANSWER_SECONDS, RUN_SECONDS)
        }

    def close(self) -> None:
        for client in self._clients.values():
            client.close()

    @contextmanager
    def ask(self, *, patiently: bool = False) -> Iterator[Any]:
        """The SDK's client. What waiting may mend is raised as `Unavailable`."""
        try:
            yield self._clients[RUN_SECONDS if patiently else ANSWER_SECONDS]
        except httpx.HTTPStatusError as error:
            raise self._refusal(error) from None
        except httpx.TimeoutException:
            raise self._unavailable("is too slow to answer") from None
        except httpx.HTTPError:
            raise self._unavailable("cannot be reached") from None
        except ValueError:  # Its answer was not JSON.
            raise self._unavailable("does not answer as a LangGraph server would") from None
        self.trouble = None

    def pages(self, fetch: Callable[..., list[Any]], **query: Any) -> Iterator[Any]:
        for offset in count(0, PAGE):
            page = fetch(limit=PAGE, offset=offset, **query)
            yield from page
            if len(page) < PAGE:
                return

    def without_key(self, text: str) -> str:
        return one_line(text.replace(self._key, "[key]") if self._key else text, 2000)

    def _refusal(self, error: httpx.HTTPStatusError) -> SignoffError:
        status = error.response.status_code
        if status == 403 and self._works():
            what = f"{error.request.method} {error.request.url.path}"
            return Denied(f"{self._name} takes the key, but does not let it do this: {what}.")
        if status in (401, 403):
            remedy = 'set SIGNOFF_SERVER_KEY to an API key that it takes, or to "Bearer TOKEN"'
            return self._unavailable(f"refuses the key: {remedy}")
        if status == 429:
            return self._unavailable("asks for fewer requests")
        if status == 409:
            return Unavailable("This thread is busy with another run.")
        if status == 404:
            return NotFound(f"{self._name} does not have that.")
        if status in (400, 422):
            said = getattr(error, "__notes__", None) or [str(error)]
            return InvalidInput(f"{self._name} refused it ({self.without_key(said[-1])}).")
        if status == 500 and self._works():
            return RequestFailed(f"{self._name} could not do that for this thread (HTTP 500).")
        return self._unavailable(f"is out of order (HTTP {status})")

    def _works(self) -> bool:
        try:
            self._clients[ANSWER_SECONDS].assistants.search(limit=1)
        except (httpx.HTTPError, ValueError):
            return False
        return True

    def _unavailable(self, how: str) -> Unavailable:
        self.trouble = f"{self._name} {how}."
        return Unavailable(self.trouble)


def _credentials(key: str) -> tuple[str, dict[str, str]]:
    """The secret part, and its header. A server with its own `auth` mostly reads Authorization."""
    match key.split():
        case []:
            return "", {}
        case [scheme, token] if scheme.lower() == "bearer":
            return token, {"Authorization": f"Bearer {token}"}
    return key.strip(), {"x-api-key": key.strip()}


def _hang_up_on_errors(response: httpx.Response) -> None:
    """A server closes the connection after a crash, unannounced, so the next request would fail.

    An answer that is left unread keeps its connection from being used again.
    """
    if response.is_server_error:
        response.raise_for_status()
