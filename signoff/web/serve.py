"""`signoff serve`: the pages and the API, with workers that run before the first visitor comes."""

import asyncio
import signal
import sys
import tomllib
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import streamlit as st

from signoff import service
from signoff.config.login import Login
from signoff.config.paths import SITE
from signoff.config.settings import Settings, read_secrets
from signoff.http_api import app as http
from signoff.http_api.calls import Service
from signoff.ui.shell import access
from signoff.web import health


def serve(settings: Settings, *, host: str, port: int, samples: bool, workers: int) -> None:
    """Serve until interrupted. An unusable login or database raises before anything listens."""
    login = Login.read(read_secrets(), settings)
    # Until Uvicorn takes signals over, and afterwards, when it raises the one that it got again.
    service.on_first_signal(lambda _: sys.exit())
    has_login = login is not None
    desk = access.open_desk(settings, has_login=has_login, samples=samples, workers=workers).desk

    api, refusal = Service(desk.core, settings), None if login else settings.refusal(host)

    @asynccontextmanager
    async def lifespan(_: st.App) -> AsyncIterator[None]:
        # Uvicorn's handler, which by itself would ignore every signal while a job holds it up.
        shut_down: Any = signal.getsignal(signal.SIGTERM)

        def wind_down(number: int) -> None:
            api.waiters.are_released = True
            shut_down(number, None)

        service.on_first_signal(wind_down)
        name = f"[{host}]" if ":" in host else host
        print(f"Signoff is at http://{name}:{st.get_option('server.port')}", flush=True)
        if login:
            print(f"People log in at {login.origin.replace('{port}', str(port))}", flush=True)
        elif refusal:
            print(refusal, file=sys.stderr, flush=True)
        try:
            yield
        finally:
            await asyncio.to_thread(desk.close)

    script = SITE / "app.py"
    bundled = tomllib.loads((SITE / ".streamlit" / "config.toml").read_text(encoding="utf-8"))
    # Streamlit puts the launcher's folder on sys.path. Under `python -m signoff` that is the
    # package itself, whose modules would then hide a graph's own `settings` or `errors`.
    sys.argv = [str(script)]
    routes = http.refusing(refusal) if refusal else [health.route(desk), *http.routes(api)]
    app = st.App(script, lifespan=lifespan, routes=routes)
    with desk:
        app.run(
            config={
                **dict(_dotted(bundled)),
                "server.address": host,
                "server.port": port,
                "server.headless": True,
                "logger.hideWelcomeMessage": True,  # it would ask a third party for our address
            }
        )


def _dotted(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
