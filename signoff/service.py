"""A process that stays: its desk comes with a log and with notifications."""

import gc
import logging
from contextlib import ExitStack

from signoff import logs, notifying
from signoff.desk import Desk
from signoff.settings import Settings

_USUAL_THRESHOLD = 700

log = logging.getLogger("signoff")


def start(settings: Settings, *, workers: int = 4) -> Desk:
    logs.configure(settings.log_level)
    with ExitStack() as stack:
        desk = stack.enter_context(settings.open_desk(workers=workers))
        notifying.start(desk, settings)
        stack.pop_all()
    gc.freeze()
    gc.set_threshold(_USUAL_THRESHOLD)  # The command raised it for the start.
    log.info("Started", extra={"facts": {"workers": workers}})
    return desk
