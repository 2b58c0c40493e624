"""Idempotency keys. A key is stored in the transaction of its request's act, so neither is alone.

Every act adds an event to the history, which is where `note_act` is called.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, update
from sqlalchemy.exc import IntegrityError

from signoff.errors import Conflict
from signoff.storage.database import Repository
from signoff.storage.tables import requests

KEPT_FOR = timedelta(days=7)

_IS_IT = (requests.c.by == bindparam("token")) & (requests.c.key == bindparam("hashed"))
_ADD = insert(requests)
_SET_RESPONSE = update(requests).where(_IS_IT, requests.c.response.is_(None))


@dataclass
class Request:
    by: str
    key: str
    digest: str
    """Of what it asks for."""
    thread_id: str | None = None
    """Set once this very request has acted."""


class Done(NamedTuple):
    """What is known of a request that has acted."""

    digest: str
    thread_id: str
    decision_id: str | None
    status: int | None
    response: str | None
    """None or empty while it is under way, after a crash, and once it is erased."""


_FIND = select(*requests.c[Done._fields]).where(_IS_IT)
_current: ContextVar[Request | None] = ContextVar("the request that is acting", default=None)


@contextmanager
def acting(request: Request) -> Iterator[None]:
    before = _current.set(request)
    try:
        yield
    finally:
        _current.reset(before)


def note_act(connection: Connection, thread_id: str, by: str, decision_id: str | None) -> None:
    request = _current.get()
    if request is None or request.by != by:  # A rule may act while a request looks at a thread.
        return
    about = {"thread_id": thread_id, "decision_id": decision_id, "at": datetime.now(UTC)}
    try:
        connection.execute(_ADD, vars(request) | about)
    except IntegrityError:
        raise Conflict("Another request with this Idempotency-Key has come first.") from None
    request.thread_id = thread_id


def erase_responses(connection: Connection, thread_id: str) -> None:
    connection.execute(update(requests).filter_by(thread_id=thread_id).values(response=""))


class Requests(Repository):
    def find(self, request: Request) -> Done | None:
        found = self._rows(_FIND, token=request.by, hashed=request.key)
        return Done(*found[0]) if found else None

    def keep_response(self, request: Request, status: int, response: str) -> None:
        which = {"token": request.by, "hashed": request.key}
        with self._write(request.thread_id) as connection:
            connection.execute(_SET_RESPONSE, which | {"status": status, "response": response})

    def drop_old(self) -> None:
        is_old = requests.c.at < datetime.now(UTC) - KEPT_FOR
        if self._value(select(requests.c.key).where(is_old).limit(1)):
            with self._write() as connection:
                connection.execute(delete(requests).where(is_old))
