import threading
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest
from apprise import NotifyBase

from signoff import Desk, notifications
from signoff.config.settings import Settings
from tests.notifications.receivers import Receiver, Webhook
from tests.support import flows


@pytest.fixture(autouse=True)
def _no_throttle(monkeypatch):
    """Apprise sleeps between two messages by the real clock, which these tests run ahead of."""
    monkeypatch.setattr(NotifyBase, "throttle", lambda *_, **__: None)


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ExitStack() as stack:
        yield lambda handler=Webhook: stack.enter_context(Receiver(handler))


@pytest.fixture
def hook(receiver):
    return receiver()


@pytest.fixture
def desk(db):
    with Desk.open(db, flows.graphs()) as desk:
        yield desk


@pytest.fixture
def start(desk, world):
    def start(graph="chain", amount=40, **options):
        configurable = {"world": str(world.folder)}
        thread = desk.submit(graph, {"amount": amount}, configurable=configurable, **options)
        return desk.wait(thread.id)

    return start


@pytest.fixture
def notifier(desk, hook):
    """Makes a function that does one round, as if so many seconds had passed."""

    def notifier(urls=None, **settings):
        chosen = Settings(notify=urls or hook.url, url="https://desk.test/", **settings)
        collector, senders = notifications.assemble(desk.core, chosen)

        def after(seconds=0):
            now = datetime.now(UTC) + timedelta(seconds=seconds)
            collector.look(now, threading.Event())
            for sender in senders.current():
                sender.deliver(now)

        return after

    return notifier
