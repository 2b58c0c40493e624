"""Who gets in, and to which desk: the one that this process serves, or a sandbox of their own."""

import asyncio
import atexit
import gc
import threading
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

import streamlit as st
from streamlit import config, runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from signoff import Desk, service
from signoff.config.settings import Settings, load
from signoff.demo.pool import SandboxPool, Seat
from signoff.demo.samples import add_samples
from signoff.errors import SignoffError
from signoff.storage.logouts import Logouts
from signoff.ui.base import links
from signoff.ui.shell import identity
from signoff.ui.shell.identity import Identity


@dataclass(frozen=True)
class Served:
    desk: Desk
    settings: Settings
    has_login: bool
    visitor: Identity | None = None


_served: Served | None = None
_sandboxes: SandboxPool | None = None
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
    """The desk for this visitor. Raises `SignoffError`, with the reason, if they may not in."""
    global _served
    settings = _served.settings if _served else load(identity.secrets())
    login = identity.login_for(settings)
    if settings.db is None:
        return _enter_sandbox(settings)
    if login is None:
        _check_open_access(settings)
    elif _served and not _served.has_login:  # It was added meanwhile, and is as hard to lose.
        _served = replace(_served, has_login=True)
    if (served := _served) is None:
        if login:  # A stranger's visit opens nothing.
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


def own_seat() -> Seat | None:
    """This tab's seat in the demo, if it has one. Looking does not keep it from expiring."""
    return _sandboxes.find(None, _tab()) if _sandboxes else None


def reset(seat: Seat) -> None:
    if _sandboxes:
        _sandboxes.reset(seat)


def drop_uploads() -> None:
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_session_files(context.session_id)


def _enter_sandbox(settings: Settings) -> Seat:
    token = None if own_seat() else st.query_params.get(links.SANDBOX)
    if _sandboxes and _sandboxes.find(token, _tab()):
        return _sandboxes.enter(token, _tab(), _visitor())
    with st.spinner("Preparing your sandbox…"):
        return _open_sandboxes(settings).enter(token, _tab(), _visitor())


def _open_sandboxes(settings: Settings) -> SandboxPool:
    global _sandboxes
    with _opening:
        if _sandboxes is None:
            _sandboxes = SandboxPool(settings, _is_connected, forget=_forget)
            atexit.register(_sandboxes.close)
            _sandboxes.template()
            gc.freeze()  # Before any sandbox exists: a frozen one could never be collected.
            # A full collection after each run of each visitor would take most of the processor.
            config.set_option("runner.postScriptGC", False)
        return _sandboxes


def _tab() -> str:
    context = get_script_run_ctx()
    return context.session_id if context else ""


def _is_connected(tab: str) -> bool:
    return runtime.exists() and runtime.get_instance().is_active_session(tab)


def _forget(tab: str) -> None:
    """Streamlit would keep a closed tab's session for minutes, in case it comes back."""

    def close() -> None:
        if not _is_connected(tab):
            runtime.get_instance().close_session(tab)

    if runtime.exists():  # Only the server's own loop may close a session.
        asyncio.ensure_future(runtime.get_instance().stopped).get_loop().call_soon_threadsafe(close)


def _visitor() -> str:
    """The network address. It can be forged, which is why the model also has a cap for the day."""
    forwarded = st.context.headers.get("X-Forwarded-For", "").partition(",")[0].strip()
    return forwarded or st.context.ip_address or "localhost"
