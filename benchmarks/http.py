"""What HTTP adds to a decision, and what callers that wait cost a reviewer."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from http.client import HTTPConnection
from pathlib import Path
from select import select
from statistics import median
from typing import Any

from benchmarks import clicks
from benchmarks.databases import fill
from benchmarks.measure import Ratio, chain, manifest, medians, ms
from signoff import Desk
from signoff.domain.tokens import Token
from signoff.storage.tokens import Tokens
from tests.browser.driving import signoff_serve

ROUNDS = 300
CALLERS = 200
CLICKS_IN_A_ROW = 5


class _Caller:
    """On the standard library's client, whose own cost is small."""

    def __init__(self, url: str, token: str) -> None:
        self.connection = HTTPConnection(url.removeprefix("http://").split("/")[0])
        self._headers = {"Authorization": f"Bearer {token}"}

    def send(self, path: str, body: Any = None) -> None:
        verb, content = ("POST", json.dumps(body).encode()) if body else ("GET", None)
        self.connection.request(verb, f"/api/v1{path}", content, self._headers)

    def ask(self, path: str, body: Any = None) -> Any:
        self.send(path, body)
        return json.loads(self.connection.getresponse().read())

    def close(self) -> None:
        self.connection.close()


def _token(desk: Desk) -> str:
    made: dict[str, Any] = {"created_at": datetime.now(UTC), "created_by": "bench"}
    token = Token(name="bench", role="reviewer", graphs=[], queues=[], **made)
    return Tokens(desk.core.database).create(token)


def decide(folder: Path) -> Iterator[Ratio]:
    graphs = manifest(folder, {"chain": "benchmarks.measure:chain"})
    for name in ("signoff.db", "python.db"):
        fill(folder / name, ROUNDS)
    with Desk.open(folder / "signoff.db", graphs, workers=0) as clerk:
        clerk.refresh()
        served, token = iter(clerk.waiting(limit=ROUNDS)), _token(clerk)
    with (
        signoff_serve(folder, "--graphs", str(graphs)) as server,
        closing(_Caller(server.url, token)) as caller,
        Desk.open(folder / "python.db", {"chain": chain()}) as desk,
    ):
        desk.refresh()
        own = iter(desk.waiting(limit=ROUNDS))

        def over_http() -> None:
            decision = caller.ask(f"/items/{next(served).id}/decision", {"action": "approve"})
            assert caller.ask(f"/threads/{decision['thread_id']}?wait=30")["status"] == "done"

        def in_python() -> None:
            decision = desk.decide(next(own).id, "approve", by="bench")
            assert desk.wait(decision.thread_id).status == "done"

        http, python = medians(ROUNDS, over_http, in_python)
    work = "decide and wait over HTTP / in Python"
    yield Ratio(work, http / python, "at most", 1.75, ms(http, python))


def waiters(folder: Path) -> Iterator[Ratio]:
    """Each caller waits for a thread of its own, whose decision is delayed."""
    graphs = clicks.fill_inbox(folder)
    with Desk.open(folder / "signoff.db", graphs, workers=0) as desk:
        token, items = _token(desk), desk.waiting(graph="chain", limit=CALLERS)
        held = [desk.decide(each.id, "approve", by="bench", delay=3600) for each in items]
    times: dict[bool, list[float]] = {True: [], False: []}
    with clicks.two_pages(folder, graphs) as (review, _):
        for _ in range(clicks.WARM_UP):
            clicks.click(review, clicks.APPROVE, clicks.NEXT_ITEM)
        for turn in range(clicks.ROUNDS // CLICKS_IN_A_ROW):
            with ExitStack() as stack:
                sockets = []
                for decision in held if turn % 2 else ():
                    caller = stack.enter_context(closing(_Caller(review.url, token)))
                    caller.send(f"/threads/{decision.thread_id}?wait=60")
                    sockets.append(caller.connection.sock)
                review.wait_for_timeout(2000)  # Until all have come, or have gone.
                for _ in range(CLICKS_IN_A_ROW):
                    times[bool(sockets)].append(
                        clicks.click(review, clicks.APPROVE, clicks.NEXT_ITEM)
                    )
                assert not select(sockets, [], [], 0)[0], "A caller was answered."
    busy, calm = median(times[True]), median(times[False])
    work = f"Approve with {CALLERS} callers waiting / with none"
    yield Ratio(work, busy / calm, "at most", 1.25, ms(busy, calm))
