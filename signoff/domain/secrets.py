"""Finds values that look like secrets, and keeps them out of reports and cards."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

from langgraph.types import Send
from pydantic import BaseModel, SecretBytes, SecretStr

from signoff.domain.json_values import MAX_DEPTH

_SHAPES = re.compile(
    r"(?<![\w-])(?:"
    r"sk-(?=[\w-]{0,200}\d)[\w-]{20,}"  # OpenAI, Anthropic
    r"|[sr]k_(?:live|test)_\w{16,}"  # Stripe
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}\b"  # AWS
    r"|AIza[\w-]{35}"  # Google
    r"|(?:gh[pousr]|github_pat|hf|lsv2)_\w{30,}"  # GitHub, Hugging Face, LangSmith
    r"|xox[abprs]-[\w-]{10,}"  # Slack
    r"|eyJ[\w-]{10,2000}\.eyJ[\w-]{10,8000}\.[\w-]+"  # JSON Web Token
    r"|Bearer (?=[\w.~+/-]{0,200}\d)[\w.~+/-]{20,}"
    r")"
    r"|://[^\s:/@]{0,100}:[^\s/@]{3,200}@"  # a password in a URL
    r"|-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[^-]*",
    re.ASCII,
)
_NAMES = re.compile(
    r"(?:password|passwd|secret|(?:api|secret|private|access)key"
    r"|(?:^|access|refresh|auth|api|bearer|session|bot)token)$"
)
_SHORTEST = 6


class Secrets:
    def __init__(self) -> None:
        self._ours = {
            value
            for name, value in os.environ.items()
            if len(value) >= 16 and _is_secret(name, value, also=("_KEY", "_TOKEN"))
        }
        self._known = set(self._ours)

    def find(
        self, value: Any, path: str = "", within: tuple[int, ...] = ()
    ) -> Iterator[tuple[str, str]]:
        """The path and the text of each secret-looking part."""
        if isinstance(value, SecretStr | SecretBytes):  # A checkpoint holds it in the clear.
            yield path, str(value.get_secret_value())
        elif isinstance(value, str):
            if _is_secret(path.rpartition(".")[2], value):
                yield path, value
            yield from ((path, found[0]) for found in _SHAPES.finditer(value))
            yield from ((path, secret) for secret in self._ours if secret in value)
        elif len(within) < MAX_DEPTH and id(value) not in within:
            for key, part in _parts(value):
                yield from self.find(part, f"{path}.{key}".lstrip("."), (*within, id(value)))

    def learn(self, value: Any) -> None:
        """Remembers its secrets, since an error's text quotes them without their fields' names."""
        self._known.update(secret for _, secret in self.find(value) if secret)

    def hide(self, text: str) -> str:
        for secret in sorted(self._known, key=len, reverse=True):
            text = text.replace(secret, "[hidden]")
        return _SHAPES.sub("[hidden]", text)


def _is_secret(name: str, value: str, also: tuple[str, ...] = ()) -> bool:
    """Words with spaces, such as a field's label, and a mask such as "******" are not."""
    named = _NAMES.search(re.sub("[^a-z]", "", name[-40:].lower())) or name.endswith(also)
    shortest = 16 if name.lower() == "token" else _SHORTEST
    return bool(named) and len(value) >= shortest and " " not in value and len(set(value)) > 1


def _parts(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, Mapping | BaseModel):
        return list((value if isinstance(value, Mapping) else vars(value)).items())
    if isinstance(value, Send):
        return [(value.node, value.arg)]
    if is_dataclass(value):
        return [(each.name, getattr(value, each.name, None)) for each in fields(value)]
    return list(enumerate(value)) if isinstance(value, list | tuple | set | frozenset) else []
