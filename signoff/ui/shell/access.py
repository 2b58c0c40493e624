"""Who gets in, and to which desk: the one that this process serves, or a sandbox of their own."""

import atexit
import gc
import threading
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

import streamlit as st

from signoff import Desk, service
from signoff.config.settings import Settings, load
from signoff.demo.pool import Seat
from signoff.demo.samples import add_samples
from signoff.errors import SignoffError
from signoff.storage.logouts import Logouts
from signoff.ui.shell import identity, sandbox_access
from signoff.ui.shell.identity import Identity


@dataclass(frozen=True)
class Served:
    desk: Desk
    settings: Settings
    has_login: bool
    visitor: Identity | None = None


_served: Served | None = None
_opening = threading.Lock()


def open_desk(
    settings: Settings, *, has_login: bool, samples: bool = False, workers: int = 4
) -> Served:
    """Open the desk that every visitor of this process shares, unless it is open already."""
    global _served
    with _opening:
        if _served is None:
            desk = service.start(settings, workers=workers, replace_config=True)
            atexit.register(desk.close)
            if samples:
                add_samples(desk)
            # Streamlit collects garbage after every run. Spare it what the imports left behind.
            gc.freeze()
            _served = Served(desk, settings, has_login)
        return _served


def admit() -> Served | Seat:
    """The desk for this visitor. Raises `SignoffError`, with the reason, if they are refused."""
    global _served
    settings = _served.settings if _served else load(identity.secrets())
    login = identity.login_for(settings)
    if settings.db is None:
        return sandbox_access.enter(settings)
    if login is None:
        _check_open_access(settings)
    elif _served and not _served.has_login:  # Added since the start, and needed from now on.
        _served = replace(_served, has_login=True)
    if (served := _served) is None:
        if login:  # Someone who is not admitted must not open the desk.
            identity.identify(login, None)
        with st.spinner("Opening the inbox…"):
            served = open_desk(settings, has_login=login is not None)
    return replace(served, visitor=identity.identify(login, _logouts()) if login else None)


def log_out() -> None:
    identity.log_out(_logouts())


def _logouts() -> Logouts | None:
    return Logouts(_served.desk.core.database) if _served else None


def _check_open_access(settings: Settings) -> None:
    if _served and _served.has_login:
        raise SignoffError("The login is gone from the secrets: put it back, or restart Signoff.")
    refusal = settings.refusal(st.get_option("server.address"))
    if refusal:
        raise SignoffError(refusal)
    # A proxy, or a web page that points its own name at 127.0.0.1, gets round a loopback address.
    host = st.context.headers.get("Host")
    if host and settings.refusal(urlsplit(f"//{host}").hostname):
        raise SignoffError(
            "Signoff has no login here, so it answers only at localhost; "
            "set up a login, or set SIGNOFF_AUTH=none to serve anyone who can reach it."
        )
