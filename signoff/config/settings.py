"""The operator's settings. A flag beats a Streamlit secret, which beats a `SIGNOFF_*` variable."""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from ipaddress import ip_address
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from signoff.domain.words import hint, nearest
from signoff.errors import InvalidInput

PREFIX = "SIGNOFF_"
_READ_ELSEWHERE = ("MODEL", "MODEL_TIMEOUT", "REDRAW", "TEST_CHROMIUM")  # by the kit, and by tests
# Kubernetes gives every pod such variables for a service that is called signoff.
_OF_A_SERVICE = re.compile(r"(\w+_)?(SERVICE_(HOST|PORT\w*)|PORT(_\d+_\w+)?)")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    db: str | None = None
    graphs: str | None = None
    config: str | None = None
    auth: Literal["none"] | None = None
    assume_graph: str | None = None
    allow_types: str = ""
    server_key: SecretStr | None = None
    undo_seconds: float = Field(5, ge=0, le=600)
    url: str = "http://127.0.0.1:8501"
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    groups_claim: str = "groups"
    name_claim: str | None = None
    trusted_issuer: str | None = None
    login_hours: float = Field(24, gt=0)
    reserve_seconds: float = Field(120, ge=0, le=3600)
    self_approval: bool = True

    api_requests_per_minute: int = Field(3000, ge=1)
    api_waiting_requests: int = Field(500, ge=0)

    notify: SecretStr | None = None
    notify_content: bool = False
    notify_overdue_minutes: float = Field(24 * 60, ge=0)

    demo_sandboxes: int = Field(20, ge=1)
    demo_idle_minutes: float = Field(30, gt=0)
    demo_away_seconds: float = Field(60, ge=0)
    demo_threads: int = Field(200, ge=20)
    demo_megabytes: int = Field(20, ge=10)
    demo_model: bool = False
    demo_visitor_requests: int = Field(20, ge=0)
    demo_daily_requests: int = Field(200, ge=0)

    @field_validator("name_claim")
    @classmethod
    def _is_no_email(cls, claim: str | None) -> str | None:
        if claim == "email":
            raise ValueError("an e-mail address names a person only once it is verified")
        return claim

    @property
    def allowed_types(self) -> list[str]:
        return self.allow_types.replace(",", " ").split()

    def refusal(self, address: str | None) -> str | None:
        """Why nothing may be served on `address` (None: every interface), if so."""
        if self.db is None or self.auth == "none" or is_loopback(address):
            return None
        return (
            "Signoff serves nothing, because other machines can reach it and nobody logs in: "
            "set up a login, listen on 127.0.0.1, or set SIGNOFF_AUTH=none to let everyone in."
        )


def load(secrets: Mapping[str, Any] | None = None) -> Settings:
    _check_names(os.environ)
    _check_secrets(secrets or {})
    upper = {name.upper(): value for name, value in (secrets or {}).items()}
    named = {name: upper.get(PREFIX + name.upper()) for name in Settings.model_fields}
    try:
        given = {name: value for name, value in named.items() if value not in (None, "")}
        return Settings(**given)
    except ValidationError as error:
        fault = error.errors()[0]
        name = PREFIX + str(fault["loc"][0]).upper()
        why = fault["msg"].removeprefix("Value error, ")
        raise InvalidInput(f"The setting {name} is not valid: {why}.") from None


def read_secrets() -> dict[str, Any]:
    """The user's secrets and then the project's, as Streamlit reads them, without loading it."""
    secrets: dict[str, Any] = {}
    for folder in (Path(os.path.expanduser("~")), Path()):  # noqa: PTH111 - there may be no home
        file = folder / ".streamlit/secrets.toml"
        try:
            secrets |= tomllib.loads(file.read_text(encoding="utf-8-sig")) if file.exists() else {}
        except (OSError, ValueError) as error:
            raise InvalidInput(f"Cannot read {file} ({error}).") from None
    return secrets


def export_secrets() -> None:
    """Makes variables of the root-level secrets, as Streamlit does, for a process without it."""
    secrets = read_secrets()
    _check_secrets(secrets)
    os.environ.update({k: str(v) for k, v in secrets.items() if isinstance(v, str | int | float)})


def _check_secrets(secrets: Mapping[str, Any]) -> None:
    _check_names(secrets)
    for name, value in secrets.items():
        if name.upper().startswith(PREFIX) and not isinstance(value, str | int | float):
            raise InvalidInput(f"The setting {name} must be one text, number, true or false.")
        if isinstance(value, Mapping):
            _check_table(name, value)


def _check_table(name: str, table: Mapping[str, Any]) -> None:
    if name.lower() == "signoff":
        raise InvalidInput(f"Signoff does not read [{name}]: write each setting as {PREFIX}NAME.")
    for key, value in table.items():
        if key.upper().startswith(PREFIX):
            raise InvalidInput(f"The setting {key} stands in [{name}]: move it above every table.")
        if isinstance(value, Mapping):
            _check_table(f"{name}.{key}", value)


def _check_names(names: Iterable[str]) -> None:
    """A misspelt setting is refused, since ignoring it could let anyone in."""
    known = [*map(str.upper, Settings.model_fields), *_READ_ELSEWHERE]
    for name in names:
        first, _, rest = name.upper().partition("_")
        if f"{first}_" == PREFIX and rest:
            in_a_pod = "KUBERNETES_SERVICE_HOST" in os.environ
            is_wrong = rest not in known and not (in_a_pod and _OF_A_SERVICE.fullmatch(rest))
        else:
            is_wrong = rest in known and bool(nearest(first, ["SIGNOFF"], cutoff=0.85))
        if is_wrong:
            meant = nearest(rest, known, cutoff=0.5)
            raise InvalidInput(f"There is no setting {name}{hint(meant and PREFIX + meant)}")


def is_loopback(address: str | None) -> bool:
    try:
        return address == "localhost" or ip_address(address or "").is_loopback
    except ValueError:
        return False
