"""The operator's settings. A flag beats a Streamlit secret, which beats a `SIGNOFF_*` variable."""

import os
import tomllib
from collections.abc import Mapping
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from signoff.errors import InvalidInput

if TYPE_CHECKING:
    from signoff.desk import Desk

PREFIX = "SIGNOFF_"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    db: str | None = None
    graphs: str | None = None
    auth: Literal["none"] | None = None
    assume_graph: str | None = None
    allow_types: str = ""
    server_key: SecretStr | None = None
    undo_seconds: float = Field(5, ge=0, le=600)
    url: str = "http://127.0.0.1:8501"
    log_level: Literal["debug", "info", "warning", "error"] = "info"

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

    def open_desk(self, *, workers: int = 4) -> "Desk":
        from signoff.desk import Desk

        return Desk.open(
            self.db or "",
            self.graphs,
            workers=workers,
            assume_graph=self.assume_graph,
            allow_types=self.allow_types.replace(",", " ").split(),
            server_key=self.server_key.get_secret_value() if self.server_key else None,
        )

    def refusal(self, address: str | None) -> str | None:
        """Why nothing may be served on `address` (None: every interface), if so."""
        if self.db is None or self.auth == "none" or is_loopback(address):
            return None
        return (
            "Signoff serves nothing, because other machines can reach it and nobody logs in: "
            "listen on 127.0.0.1, or set SIGNOFF_AUTH=none to let everyone in."
        )


def load(secrets: Mapping[str, Any] | None = None) -> Settings:
    named = {name: (secrets or {}).get(PREFIX + name.upper()) for name in Settings.model_fields}
    try:
        given = {name: value for name, value in named.items() if value not in (None, "")}
        return Settings(**given)
    except ValidationError as error:
        fault = error.errors()[0]
        name = PREFIX + str(fault["loc"][0]).upper()
        raise InvalidInput(f"The setting {name} is not valid: {fault['msg']}.") from None


def export_secrets() -> None:
    """Makes variables of the root-level secrets, as Streamlit does, for a process without it."""
    file = Path(".streamlit/secrets.toml")
    try:
        secrets = tomllib.loads(file.read_text(encoding="utf-8-sig")) if file.exists() else {}
    except (OSError, ValueError) as error:
        raise InvalidInput(f"Cannot read {file} ({error}).") from None
    os.environ.update({k: str(v) for k, v in secrets.items() if isinstance(v, str | int | float)})


def is_loopback(address: str | None) -> bool:
    try:
        return address == "localhost" or ip_address(address or "").is_loopback
    except ValueError:
        return False
