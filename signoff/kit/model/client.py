"""langchain-openai, made to fail in one sentence and to keep secrets out of all it returns."""

import json
from base64 import b64encode
from functools import lru_cache
from typing import Any
from urllib.parse import quote, urlsplit
from uuid import uuid4

import openai
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_openai import ChatOpenAI
from langchain_openai.chat_models.base import OpenAIRefusalError
from pydantic import PrivateAttr, SecretStr

from signoff.domain.limits import check_json
from signoff.kit.model.endpoint import MALFORMED, OPENAI, Endpoint, ModelFailure

REFUSED = "The model refused to answer."
CUT_OFF = "The model's answer was cut off at its length limit, so nothing was taken from it."
HIDDEN = "[hidden]"
# How OpenAI, and the proxies and servers that imitate it, say that the input does not fit.
_TOO_LONG = (
    "context_length_exceeded",
    "ContextWindowExceeded",
    "prompt is too long",
    "exceeds the context window",
    "Input tokens exceed",
)
# A shorter key is a stand-in such as "ollama", which an answer may well mention.
_SHORTEST_SECRET = 8


@lru_cache(maxsize=4)
def client_for(endpoint: Endpoint) -> ChatOpenAI:
    client = _Client(
        model=endpoint.model,
        base_url=endpoint.url,
        api_key=SecretStr(endpoint.key or "none"),  # It refuses to start without one.
        timeout=endpoint.timeout,
        max_retries=0,  # Or a timeout would take three times as long. A person retries.
        disable_streaming=True,  # A stream would go round `_generate`.
        use_responses_api=None if endpoint.url == OPENAI else False,
        http_client=openai.DefaultHttpxClient(auth=endpoint.login) if endpoint.login else None,
    )
    client._endpoint = endpoint
    return client


class _Client(ChatOpenAI):
    """Cleans up inside `_generate`, since a tracer records whatever that returns or raises."""

    _endpoint: Endpoint = PrivateAttr()  # Not a field, which a tracer would record.

    def _generate(self, *args: Any, **kwargs: Any) -> ChatResult:
        try:
            message = _usable(super()._generate(*args, **kwargs), _secrets(self._endpoint))
            return ChatResult(generations=[ChatGeneration(message=message)])
        except Exception as error:  # A server that is nearly compatible can cause any kind.
            cause = _cause(error, self._endpoint)
        # Outside the handler, so that the original, which may quote the key, is not chained to it.
        raise ModelFailure(cause)


def _usable(result: ChatResult, secrets: list[str]) -> AIMessage:
    """The answer's text and calls, without whatever else the server sent along."""
    [answer] = result.generations
    message = answer.message
    facts = message.response_metadata | (answer.generation_info or {})
    # In the API's own words, which are the same under every version of langchain-openai.
    ending = (facts.get("incomplete_details") or {}).get("reason") or facts.get("finish_reason")
    if ending == "content_filter" or _is_refusal(message):
        raise ModelFailure(REFUSED)
    if ending in ("length", "max_output_tokens"):
        raise ModelFailure(CUT_OFF)
    if not isinstance(message, AIMessage) or message.invalid_tool_calls:
        raise ModelFailure(MALFORMED)
    if not (message.text.strip() or message.tool_calls):
        raise ModelFailure("The model's answer was empty.")
    text, calls = _without(secrets, check_json([str(message.text), message.tool_calls], "It"))
    ids = [call["id"] for call in calls]
    if not all(ids) or len(set(ids)) < len(ids):  # A result is matched to its call by id.
        calls = [call | {"id": f"call_{uuid4().hex}"} for call in calls]
    return AIMessage(text, tool_calls=calls, usage_metadata=message.usage_metadata)


def _is_refusal(message: BaseMessage) -> bool:
    blocks = [block for block in message.content if isinstance(block, dict)]
    return any(part.get("refusal") for part in (message.additional_kwargs, *blocks))


def _cause(error: Exception, endpoint: Endpoint) -> str:
    match error:
        case ModelFailure():
            return str(error)
        case openai.APITimeoutError():
            return f"The model timed out: no answer came within {endpoint.timeout:g} s."
        case openai.APIConnectionError():
            return f"The model's server at {urlsplit(endpoint.url).netloc} could not be reached."
        case openai.AuthenticationError() | openai.PermissionDeniedError():
            setting = "the login in OPENAI_BASE_URL" if endpoint.login else "OPENAI_API_KEY"
            return f"The model's server refused access ({error.status_code}): check {setting}."
        case openai.RateLimitError(code="insufficient_quota"):
            return "The model's account has used up its quota."
        case openai.RateLimitError():
            return "The model's rate limit was reached: wait a little, then retry."
        case openai.NotFoundError():
            return "The model was not found: check SIGNOFF_MODEL and OPENAI_BASE_URL."
        case openai.APIError() if any(words in str(error) for words in _TOO_LONG):
            return "The text is too long for the model."
        case OpenAIRefusalError() | openai.ContentFilterFinishReasonError():
            return REFUSED
        case openai.LengthFinishReasonError():
            return CUT_OFF
        case openai.APIStatusError():
            what = "failed" if error.status_code >= 500 else "rejected the request"
            said = _quotation(error.body, _secrets(endpoint))
            return f"The model's server {what} ({error.status_code}){said}."
        case _:
            return MALFORMED


def _secrets(endpoint: Endpoint) -> list[str]:
    """The key and the password, in each spelling in which a server may echo them."""
    plain = [endpoint.key]
    if endpoint.login:
        user, password = endpoint.login
        plain += [password or user, b64encode(f"{user}:{password}".encode()).decode()]
    spellings = {
        spelling
        for secret in filter(None, plain)
        for spelling in (secret, quote(secret, safe=""), json.dumps(secret)[1:-1])
    }
    return sorted(spellings, key=len, reverse=True)


def _without(secrets: list[str], value: Any) -> Any:
    if isinstance(value, dict):
        return {_without(secrets, key): _without(secrets, entry) for key, entry in value.items()}
    if isinstance(value, list):
        return [_without(secrets, entry) for entry in value]
    for secret in secrets if isinstance(value, str) else ():
        if len(secret) >= _SHORTEST_SECRET:
            value = value.replace(secret, HIDDEN)
    return value


def _quotation(body: object, secrets: list[str]) -> str:
    """The server's own reason, less each word that has even a piece of a secret in it."""
    said = body.get("message") if isinstance(body, dict) else None
    if not isinstance(said, str) or not said.strip():
        return ""
    pieces = {
        word[start : start + _SHORTEST_SECRET]
        for word in " ".join(secrets).split()
        for start in range(max(1, len(word) - _SHORTEST_SECRET + 1))
    }
    words = (HIDDEN if any(p in word for p in pieces) else word for word in said.split()[:40])
    return f": “{' '.join(words)[:300].rstrip('.')}”".encode(errors="replace").decode()
