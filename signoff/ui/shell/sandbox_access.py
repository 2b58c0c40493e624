"""The demo's sandboxes, which this process opens at its first visitor, and each tab's seat."""

import asyncio
import atexit
import gc
import threading

import streamlit as st
from streamlit import config, runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from signoff.config.settings import Settings
from signoff.demo.pool import SandboxPool, Seat
from signoff.ui.base import links

_sandboxes: SandboxPool | None = None
_opening = threading.Lock()


def own_seat() -> Seat | None:
    """This tab's seat in the demo, if it has one. Looking does not keep it from expiring."""
    return _sandboxes.find(None, _tab()) if _sandboxes else None


def reset(seat: Seat) -> None:
    if _sandboxes:
        _sandboxes.reset(seat)


def drop_uploads() -> None:
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_session_files(context.session_id)


def enter(settings: Settings) -> Seat:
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
