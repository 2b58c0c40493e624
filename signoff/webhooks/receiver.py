"""One webhook's address and secret: signs events, and posts them there."""

import asyncio
import base64
import json
import os
import ssl
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache

import httpx
import standardwebhooks

from signoff.domain.webhooks import SECRET_PREFIX, OutboxEvent, Webhook
from signoff.errors import InvalidInput

TIMEOUT_SECONDS = 10.0
MIN_SECRET_BYTES = 16


class Receiver:
    def __init__(self, webhook: Webhook) -> None:
        """Raises `InvalidInput` if this process has no usable secret for it."""
        self._webhook = webhook
        # Several, while one replaces another.
        secrets = os.environ.get(webhook.secret_from, "").split()
        if not secrets or not all(map(_is_usable, secrets)):
            raise InvalidInput(
                f"The setting {webhook.secret_from} {'is not usable' if secrets else 'is missing'}"
                f": set it to {SECRET_PREFIX} and {MIN_SECRET_BYTES} or more random bytes in "
                "base64, as from `openssl rand -base64 32`."
            )
        self._signers = [*map(standardwebhooks.Webhook, secrets)]

    def post(self, events: Sequence[OutboxEvent]) -> list[str | None]:
        """All at once. For each, why it did not arrive, in words that quote nothing of a reply."""

        async def post_all() -> list[str | None]:
            async with httpx.AsyncClient(verify=_tls(), timeout=None) as client:
                return await asyncio.gather(*(self._post(client, event) for event in events))

        return asyncio.run(post_all())

    async def _post(self, client: httpx.AsyncClient, event: OutboxEvent) -> str | None:
        body, now = json.dumps(event.body(with_content=self._webhook.content)), datetime.now(UTC)
        headers = {
            "content-type": "application/json",
            "user-agent": "Signoff",
            "webhook-id": event.id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": " ".join(each.sign(event.id, now, body) for each in self._signers),
        }
        request = client.stream("POST", self._webhook.url, content=body, headers=headers)
        try:
            # One limit for the whole exchange, and the reply's body is never read.
            async with asyncio.timeout(TIMEOUT_SECONDS), request as reply:
                status = reply.status_code
        except TimeoutError:
            return f"It did not answer within {TIMEOUT_SECONDS:g} s."
        except httpx.ConnectError as error:
            is_untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
            return "Its certificate is not trusted." if is_untrusted else "It cannot be reached."
        except (httpx.HTTPError, OSError) as error:
            return f"The exchange broke off ({type(error).__name__})."
        if 300 <= status < 400:
            return f"It answered {status}, and no redirect is followed."
        return None if 200 <= status < 300 else f"It answered {status}."


def _is_usable(secret: str) -> bool:
    key = secret.removeprefix(SECRET_PREFIX).rstrip("=")
    with suppress(ValueError):
        decoded = base64.b64decode(key + "=" * (-len(key) % 4), validate=True)
        return secret.startswith(SECRET_PREFIX) and len(decoded) >= MIN_SECRET_BYTES
    return False


@cache
def _tls() -> ssl.SSLContext:
    """Loading the certificates takes longer than a request."""
    return httpx.create_ssl_context()
