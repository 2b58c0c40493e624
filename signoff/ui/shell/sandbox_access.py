"""The demo's sandboxes, which this process opens for its first visitor, and each tab's seat."""

import atexit
import gc
import threading

import streamlit as st

from signoff.config.settings import Settings
from signoff.demo.pool import SandboxPool, Seat
from signoff.ui.base import links, streamlit_private
from signoff.ui.base.streamlit_private import close_if_disconnected, is_connected, session_id

_pool: SandboxPool | None = None
_opening = threading.Lock()


def enter(settings: Settings) -> Seat:
    token = None if own_seat() else st.query_params.get(links.SANDBOX)
    if _pool and _pool.find(token, session_id()):
        return _pool.enter(token, session_id(), _visitor())
    with st.spinner("Preparing your sandbox…"):
        return _open_pool(settings).enter(token, session_id(), _visitor())


def own_seat() -> Seat | None:
    """This tab's seat, if it has one. Looking does not keep it from expiring."""
    return _pool.find(None, session_id()) if _pool else None


def reset(seat: Seat) -> None:
    if _pool:
        _pool.reset(seat)


def _open_pool(settings: Settings) -> SandboxPool:
    global _pool
    with _opening:
        if _pool is None:
            _pool = SandboxPool(settings, is_connected, forget=close_if_disconnected)
            atexit.register(_pool.close)
            # Both while no sandbox exists: a frozen one could never be collected.
            gc.freeze()  # Or making the samples would scan all that is imported, several times.
            _pool.template()
            gc.freeze()
            # A full collection after each run of each visitor would take most of the processor.
            streamlit_private.stop_collecting_after_runs()
        return _pool


def _visitor() -> str:
    """The network address. It can be forged, which is why the model also has a cap for the day."""
    forwarded = st.context.headers.get("X-Forwarded-For", "").partition(",")[0].strip()
    return forwarded or st.context.ip_address or "localhost"
