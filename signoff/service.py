"""Starts a long-running process: a desk, with the log, notifications and webhooks."""

import gc
import logging
import signal
from collections.abc import Callable
from contextlib import ExitStack

from signoff import notifications, webhooks
from signoff.config import logs
from signoff.config.settings import Settings
from signoff.desk.desk import Desk, open_from
from signoff.errors import StorageError

SIGNALS = (signal.SIGTERM, signal.SIGINT)
_USUAL_THRESHOLD = 700

log = logging.getLogger("signoff")


def start(settings: Settings, *, workers: int = 4, replace_config: bool = False) -> Desk:
    logs.configure(settings.log_level)
    with ExitStack() as stack:
        desk = stack.enter_context(
            open_from(settings, workers=workers, replace_config=replace_config)
        )
        if refusal := desk.core.database.refusal:
            raise StorageError(refusal)
        notifications.start(desk.core, settings)
        webhooks.start(desk.core, needs_secrets=replace_config and desk.core.config.is_own)
        stack.pop_all()
    gc.freeze()
    gc.set_threshold(_USUAL_THRESHOLD)  # The command raised it for the start.
    log.info("Started", extra={"facts": {"workers": workers}})
    return desk


def on_first_signal(wind_down: Callable[[int], object]) -> None:
    """A second signal, of either kind, ends the process at once."""

    def handle(number: int, _: object) -> None:
        for each in SIGNALS:
            signal.signal(each, signal.SIG_DFL)
        wind_down(number)

    for number in SIGNALS:
        signal.signal(number, handle)
