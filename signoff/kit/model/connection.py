"""The model's settings, and `Connection.send`, through which every request goes."""

import math
import os
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Protocol, Self
from urllib.parse import unquote, urlsplit

from langchain_core.messages import AIMessage, BaseMessage

from signoff.kit.hooks import Data
from signoff.kit.model.endpoint import OPENAI, Endpoint, ModelFailure

DEFAULT_MODEL = "gpt-5.4-mini"
DEFAULT_TIMEOUT = "60"
LONGEST_TIMEOUT = 3600


class Ration(Protocol):
    """A limit on requests. While none are left, there is no model."""

    def left(self) -> int: ...

    def spend(self) -> None:
        """Counts one request, or raises `ModelFailure`."""


ration: ContextVar[Ration | None] = ContextVar("ration", default=None)


@dataclass(frozen=True, kw_only=True)
class Connection:
    """The settings as the operator typed them."""

    key: str = field(repr=False)
    base_url: str = field(repr=False)
    model: str
    timeout: str

    @classmethod
    def from_environment(cls) -> Self | None:
        key, base_url = _setting("OPENAI_API_KEY"), _setting("OPENAI_BASE_URL")
        limit = ration.get()
        if not (key or base_url) or (limit and not limit.left()):
            return None
        return cls(
            key=key,
            # LangChain's own name for it. Ignored, it would send a private server's key to OpenAI.
            base_url=base_url or _setting("OPENAI_API_BASE") or OPENAI,
            model=_setting("SIGNOFF_MODEL") or DEFAULT_MODEL,
            timeout=_setting("SIGNOFF_MODEL_TIMEOUT") or DEFAULT_TIMEOUT,
        )

    def send(
        self,
        task: str,
        messages: Sequence[BaseMessage],
        *,
        shape: Data | None = None,
        tools: Sequence[Any] = (),
    ) -> AIMessage:
        """Makes exactly one request. `shape` is the JSON Schema that the answer is to have."""
        endpoint = self._endpoint()
        if limit := ration.get():
            limit.spend()
        from signoff.kit.model.client import client_for  # Importing it takes over a second.

        client = client_for(endpoint)
        if tools:
            # No `parallel_tool_calls`: OpenAI's o-series refuses it, whatever its value.
            return client.bind_tools(tools).invoke(messages)
        if shape is None:
            return client.invoke(messages)
        wanted = {"name": task, "strict": True, "schema": shape}
        return client.invoke(
            messages,
            {"run_name": task, "tags": ["nostream"]},  # It is no part of the conversation.
            response_format={"type": "json_schema", "json_schema": wanted},
        )

    def _endpoint(self) -> Endpoint:
        if not _is_one_word(self.key) or not self.key.isascii():
            raise _bad("OPENAI_API_KEY", "have only ASCII characters, and no spaces")
        if not self.model.isprintable():
            raise _bad("SIGNOFF_MODEL", "be a model's name on one line")
        if not 0 < (timeout := _number(self.timeout)) <= LONGEST_TIMEOUT:
            raise _bad(
                "SIGNOFF_MODEL_TIMEOUT", f"be a number of seconds above 0, up to {LONGEST_TIMEOUT}"
            )
        if not _is_base_url(self.base_url):
            raise _bad("OPENAI_BASE_URL", "be a web address such as http://localhost:11434/v1")
        parts = urlsplit(self.base_url)
        login = (unquote(parts.username or ""), unquote(parts.password or ""))
        return Endpoint(
            # Logs and traces show the address, so the login travels apart from it.
            url=parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl().rstrip("/"),
            login=login if any(login) else None,
            key=self.key,
            model=self.model,
            timeout=timeout,
        )


def _setting(name: str) -> str:
    return os.environ.get(name, "").strip()


def _bad(name: str, rule: str) -> ModelFailure:
    # Never with the value, which may be a secret in the wrong place.
    return ModelFailure(f"The setting {name} must {rule}.")


def _is_one_word(text: str) -> bool:
    return text.isprintable() and " " not in text


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _is_base_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        has_server = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    # An "@" in the path is the end of a password that has a "/" in it.
    has_extras = parts.query or parts.fragment or "@" in parts.path
    is_web = parts.scheme in ("http", "https")
    return is_web and has_server and _is_one_word(text) and not has_extras
