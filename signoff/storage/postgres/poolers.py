"""Finds a pooler in transaction mode, behind which a lock belongs to no one client."""

from typing import Any

import psycopg

REFUSAL = "is behind a pooler in transaction mode, where a decision could run twice"
REMEDY = "use its direct address, or a pooler in session mode"

# A prepared statement that another client made, or that this one left on another backend.
SYMPTOMS = (psycopg.errors.DuplicatePreparedStatement, psycopg.errors.InvalidSqlStatementName)

_ROUNDS = 3


def backend_of(connection: psycopg.Connection[Any]) -> int:
    return int(connection.execute("SELECT pg_backend_pid()", prepare=False).fetchall()[0][0])


def shares_backends(first: psycopg.Connection[Any], conninfo: str) -> bool:
    """Whether two clients ever get the same backend, or one of them gets two."""
    with psycopg.connect(conninfo, autocommit=True) as second:
        ours, theirs = backend_of(first), backend_of(second)
        for _ in range(_ROUNDS):
            # Twice in a row, for a pooler that takes its backends in turn.
            if ours == theirs or {backend_of(first), backend_of(first)} != {ours}:
                return True
            with second.transaction():
                if backend_of(second) != theirs or backend_of(first) != ours:
                    return True
    return False
