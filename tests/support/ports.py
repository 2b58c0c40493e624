"""Ports for servers that take a while to start, or that are stopped and started again."""

import os
import random
import socket
from contextlib import suppress

MOST_WORKERS = 16
# Below those that the system hands out by itself, and each of xdist's workers has its own.
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_PORTS = range(12_000 + _WORKER % MOST_WORKERS, 32_000, MOST_WORKERS)
_unused = iter(random.SystemRandom().sample(_PORTS, len(_PORTS)))


def free_port() -> int:
    for port in _unused:
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
            return port
    raise RuntimeError("No port is free.")


def listens(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
