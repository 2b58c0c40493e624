"""What all tables have in common: how rows are read, and the form in which they are compared."""

import json
import re
import sqlite3
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from signoff.errors import InvalidInput

Row = tuple[Any, ...]

_ESCAPED_NUL = re.compile(r"(?<!\\)(?:\\\\)*\\u0000")
HAS_NUL = "holds a NUL character, which Postgres cannot store there"


class Uncopyable(InvalidInput):
    def __init__(self, what: str, why: str) -> None:
        super().__init__(f"Nothing was copied, because {what} {why}.")


class Destination(NamedTuple):
    table: str
    columns: tuple[str, ...]


class Part:
    """One table of the source, and what it becomes in Postgres."""

    name: str
    """What its rows are called in the report."""
    table: str
    destination: Destination

    def __init__(self, source: sqlite3.Connection) -> None:
        self.source = source

    def count(self) -> int:
        return int(self.source.execute(f"SELECT count(*) FROM {self.table}").fetchone()[0])

    def rows(self) -> Iterator[Row]:
        """Those of the source, with the destination's columns and types."""
        raise NotImplementedError

    def inserts(self) -> Iterator[list[tuple[Destination, Row]]]:
        """A list for each row of the source."""
        return ([(self.destination, row)] for row in self.rows())

    def expected(self) -> Iterator[Row]:
        return map(self.comparable, self.rows())

    def read_back(self) -> str:
        return f"SELECT {quoted(self.destination.columns)} FROM {self.destination.table}"

    def comparable(self, row: Row) -> Row:
        """A row of `read_back`, without the differences that mean nothing."""
        return row

    def notes(self) -> list[str]:
        """What `inserts` had to change."""
        return []


def quoted(columns: Sequence[str]) -> str:
    return ", ".join(f'"{column}"' for column in columns)


def check_names(what: str, *names: str | None) -> None:
    if any(name and "\0" in name for name in names):
        raise Uncopyable(what, HAS_NUL)


def check_json(what: str, text: str) -> None:
    def refuse(constant: str) -> None:
        raise Uncopyable(what, f"holds the number {constant}, which Postgres cannot store there")

    if "\\u0000" in text and _ESCAPED_NUL.search(text):
        raise Uncopyable(what, HAS_NUL)
    try:
        json.loads(text, parse_constant=refuse)
    except json.JSONDecodeError:
        raise Uncopyable(what, "is damaged") from None


def canonical(text: str) -> str:
    """JSONB has its own order of keys, and its own way to write a number."""
    return json.dumps(json.loads(text, parse_float=_ratio, parse_int=_ratio), sort_keys=True)


def _ratio(number: str) -> tuple[int, int]:
    return Decimal(number).as_integer_ratio()
