"""Every use of Streamlit's private names. tests/ui/test_private_names.py says when one changes.

Most of it has a session handle its browser's messages one at a time, in order, and each to its end.
Left to itself, Streamlit merges messages that arrive during a run, and stops a run when the next
one comes or the connection drops. On a slow connection that loses clicks, and lets the timer of
the page before draw into the next one. It has no setting for this.
"""

import asyncio
import logging
from collections import deque
from collections.abc import Iterable
from functools import cache
from typing import Any

import streamlit as st
from streamlit import config, runtime
from streamlit.delta_generator_singletons import context_dg_stack, get_default_dg_stack_value
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.state.common import user_key_from_element_id

POLL_SECONDS = 0.005
_NEEDED = ("_scriptrunner", "_browser_queue", "_client_state", "_event_loop")

log = logging.getLogger(__name__)


class _Messages:
    """One session's queue. It is changed only on the server's event loop."""

    def __init__(self, session: Any) -> None:
        self._session, self._run = session, session.request_rerun
        self._sent: deque[ClientState | None] = deque()
        self._timers: dict[str, ClientState] = {}
        self._is_polling = False
        self.widgets: list[str] | None = None
        """The ids of those that the browser had when it sent the message that is being handled."""

    def add(self, message: ClientState | None) -> None:
        if message and message.is_auto_rerun and message.fragment_id:
            self._timers[message.fragment_id] = message
        else:
            self._sent.append(message)
        if not self._is_polling:
            self._advance()

    def has_left(self) -> bool:
        """Whether the visitor has asked for another page, or closed the tab."""
        asks_for_page = (not (each and each.fragment_id) for each in self._sent.copy())
        return any(asks_for_page) or not is_connected(self._session.id)

    def _advance(self) -> None:
        while (self._sent or self._timers) and self._is_idle():
            self._run(self._take())
        self._is_polling = bool(self._sent or self._timers)
        if self._is_polling:
            self._session._event_loop.call_later(POLL_SECONDS, self._advance)

    def _take(self) -> ClientState | None:
        now = self._session._client_state
        if self._sent:
            message = self._sent.popleft()
            self.widgets = message and [widget.id for widget in message.widget_states.widgets]
        else:
            # A timer brings no news, only values from before the last run.
            message = self._timers.pop(next(iter(self._timers)))
            message.query_string = now.query_string
            message.ClearField("widget_states")
        if message and message.fragment_id:  # Streamlit drops it if this page has no such fragment.
            message.page_script_hash = now.page_script_hash
        return message

    def _is_idle(self) -> bool:
        # A new run throws away what the last one drew and has not yet sent.
        is_sent = self._session._browser_queue.is_empty() or not is_connected(self._session.id)
        return self._session._scriptrunner is None and is_sent


def start_page() -> None:
    # A page that a fragment asks for would start inside that fragment's container, and go blank.
    context_dg_stack.set(get_default_dg_stack_value())
    # Streamlit keeps the last page's fragments if this one stops early. A late timer of one of
    # them would draw where there is nothing, and the browser would show a blank page.
    if context := get_script_run_ctx():
        context.fragment_storage.clear()
    session = _session()
    if session is None or hasattr(session, "signoff_messages"):
        return
    if not all(hasattr(session, name) for name in _NEEDED):
        _warn()
        return
    session.signoff_messages = _Messages(session)
    session.request_rerun = session.signoff_messages.add
    session.request_script_stop = lambda: None


def stop_if_left() -> None:
    """A run that waits for long must call this, since nothing else ends it."""
    messages = getattr(_session(), "signoff_messages", None)
    if messages and messages.has_left():
        st.stop()


def keys_not_drawn(keys: Iterable[str]) -> set[str]:
    """Those whose widgets the browser has not drawn yet, since it is still loading their code."""
    messages = getattr(_session(), "signoff_messages", None)
    if messages is None or messages.widgets is None:
        return set()
    return set(keys) - {user_key_from_element_id(each) for each in messages.widgets}


def is_fragment_run() -> bool:
    context = get_script_run_ctx()
    return bool(context and context.fragment_ids_this_run)


def went_back() -> bool:
    """Whether the browser's Back or Forward started this run."""
    return bool(getattr(get_script_run_ctx(), "is_history_navigation", False))


def session_id() -> str:
    context = get_script_run_ctx()
    return context.session_id if context else ""


def is_connected(session: str) -> bool:
    return runtime.exists() and runtime.get_instance().is_active_session(session)


def close_if_disconnected(session: str) -> None:
    """Streamlit would keep a closed tab's session for minutes, in case it comes back."""

    def close() -> None:
        if not is_connected(session):
            runtime.get_instance().close_session(session)

    if runtime.exists():  # Only the server's own loop may close a session.
        asyncio.ensure_future(runtime.get_instance().stopped).get_loop().call_soon_threadsafe(close)


def drop_uploads() -> None:
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_session_files(context.session_id)


def stop_collecting_after_runs() -> None:
    config.set_option("runner.postScriptGC", False)


def _session() -> Any:
    """None where a script runs with no server, as under `AppTest`."""
    context = get_script_run_ctx()
    if context is None or not st.context.url:
        return None
    sessions = getattr(runtime.get_instance(), "_session_mgr", None)
    if sessions is None:
        _warn()
        return None
    found = sessions.get_session_info(context.session_id)
    return found and found.session


@cache
def _warn() -> None:
    log.warning("Streamlit %s is not known, so a slow connection may lose a click.", st.__version__)
