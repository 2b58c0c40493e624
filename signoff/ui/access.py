"""Who gets in, and the desk that this process serves."""

import atexit
import gc
import shutil
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import streamlit as st

from signoff import Desk
from signoff.errors import SignoffError
from signoff.samples import add_samples
from signoff.settings import Settings, load


@dataclass(frozen=True)
class Served:
    desk: Desk
    settings: Settings

    @property
    def throwaway(self) -> bool:
        return self.settings.db is None


_served: Served | None = None
_opening = threading.Lock()


def open_desk(settings: Settings, *, samples: bool = False) -> Served:
    """Open the desk that every visitor of this process shares, unless it is open already."""
    global _served
    with _opening:
        if _served is None:
            desk = Desk.open(settings.db or _throwaway_database(), settings.graphs)
            atexit.register(desk.close)
            if samples:
                add_samples(desk)
            # Streamlit collects garbage after every run. Spare it what the imports left behind.
            gc.freeze()
            _served = Served(desk, settings)
        return _served


def admit() -> Served:
    """The desk for this visitor. Raises `SignoffError`, with the reason, if they may not in."""
    settings = _served.settings if _served else load(_secrets())
    refusal = settings.refusal(st.get_option("server.address"))
    if refusal:
        raise SignoffError(refusal)
    # A proxy, or a web page that points its own name at 127.0.0.1, gets round a loopback address.
    host = st.context.headers.get("Host")
    if host and settings.refusal(urlsplit(f"//{host}").hostname):
        raise SignoffError(
            "Signoff has no login here, so it answers only at localhost; "
            "set SIGNOFF_AUTH=none to serve anyone who can reach it."
        )
    if _served:
        return _served
    with st.spinner("Opening the inbox…"):
        return open_desk(settings, samples=settings.db is None)


def _secrets() -> dict[str, object]:
    return st.secrets.to_dict() if st.secrets.load_if_toml_exists() else {}


def _throwaway_database() -> str:
    folder = tempfile.mkdtemp(prefix="signoff-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return str(Path(folder) / "signoff.db")
