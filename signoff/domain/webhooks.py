"""`[[webhooks]]` in signoff.toml, and the events that they and `/events` carry."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, AnyHttpUrl, Field
from pydantic_core import PydanticCustomError

from signoff.domain.declared_views import Declared

EventType = Literal["item.waiting", "item.decided", "thread.finished", "thread.failed"]
SECRET_PREFIX = "whsec_"
MAX_WEBHOOKS = 20


def _url(url: str) -> str:
    try:
        parsed = AnyHttpUrl(url)
    except ValueError:
        parsed = None
    if parsed is None or not re.fullmatch(r"https?://[^/\s]\S*", url) or not url.isprintable():
        raise PydanticCustomError("url", "it should be a whole http:// or https:// address")
    if parsed.username or parsed.password:
        raise PydanticCustomError("url", "it is stored, so it must hold no name or password")
    return url


def _setting(name: str) -> str:
    is_reserved = name.upper().startswith(("SIGNOFF_", SECRET_PREFIX.upper()))
    if is_reserved or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,99}", name):
        raise PydanticCustomError(
            "setting",
            'it should name the setting that holds the secret, such as "SHOP_WEBHOOK_SECRET", '
            "and begin with neither whsec_ nor SIGNOFF_",
        )
    return name


class Webhook(Declared):
    url: Annotated[str, AfterValidator(_url)]
    secret_from: Annotated[str, AfterValidator(_setting)]
    events: Annotated[list[EventType], Field(min_length=1)] | None = None
    graphs: Annotated[list[str], Field(min_length=1)] | None = None
    content: bool = False
    """Whether it also gets the proposal and the result."""

    def takes(self, type: str, graph: str) -> bool:
        has_type = self.events is None or type in self.events
        return has_type and (self.graphs is None or graph in self.graphs)

    @property
    def host(self) -> str:
        """For the log. Some services put a key in the rest of the address."""
        return urlsplit(self.url).netloc


@lru_cache(8)
def webhooks_in(config: str | None) -> Sequence[Webhook]:
    """From a signoff.toml as the database stores it."""
    return [*map(Webhook.model_validate, json.loads(config or "{}").get("webhooks", []))]


@dataclass(frozen=True, kw_only=True)
class OutboxEvent:
    id: str
    """The same at every attempt, and for every receiver."""
    type: str
    at: datetime
    data: dict[str, Any]
    """Ids and verdicts, and nothing of what it is about."""
    content: dict[str, Any] | None = None
    """More for `data`. It is kept only if a webhook has asked for it."""

    def body(self, *, with_content: bool = False) -> dict[str, Any]:
        data = self.data | ((with_content and self.content) or {})
        return {"id": self.id, "type": self.type, "timestamp": self.at.isoformat(), "data": data}
