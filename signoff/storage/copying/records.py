"""LangGraph's store: records, and the embeddings that they are searched by."""

import math
from array import array
from collections.abc import Iterator
from datetime import UTC, datetime

from signoff.domain.words import counted
from signoff.storage.copying.parts import (
    Destination,
    Part,
    Row,
    Uncopyable,
    canonical,
    check_json,
    check_names,
)

_TIMES = ("created_at", "updated_at")


class Records(Part):
    name, table = "records", "store"
    destination = Destination(
        table, ("prefix", "key", "value", "ttl_minutes", *_TIMES, "expires_at")
    )

    def rows(self) -> Iterator[Row]:
        for prefix, key, value, minutes, *times in self.source.execute("""
            SELECT prefix, key, CAST(value AS TEXT), ttl_minutes, created_at, updated_at, expires_at
            FROM store
        """):
            what = _record(prefix, key)
            check_names(what, prefix, key)
            check_json(what, value)
            # Postgres has whole minutes. Upwards, so that no record expires sooner.
            minutes = None if minutes is None else math.ceil(minutes)
            yield (prefix, key, value, minutes, *_times(what, times))

    def read_back(self) -> str:
        return """
            SELECT prefix, key, value::text, ttl_minutes, created_at, updated_at, expires_at
            FROM store
        """

    def comparable(self, row: Row) -> Row:
        return (*row[:2], canonical(row[2]), *row[3:])

    def notes(self) -> list[str]:
        query = "SELECT count(*) FROM store WHERE ttl_minutes <> round(ttl_minutes)"
        (rounded,) = self.source.execute(query).fetchone()
        said = f"The time to live of {counted(rounded, 'record')} was rounded up to whole minutes."
        return [said] if rounded else []


class Embeddings(Part):
    name = "embeddings"
    # Without its foreign keys, SQLite keeps those of a deleted record.
    table = "store_vectors WHERE (prefix, key) IN (SELECT prefix, key FROM store)"
    destination = Destination(
        "store_vectors", ("prefix", "key", "field_name", "embedding", *_TIMES)
    )

    def dimensions(self) -> int:
        query = f"SELECT DISTINCT length(embedding) / 4 FROM {self.table}"
        sizes = self.source.execute(query).fetchall()
        if len(sizes) > 1 or not sizes[0][0]:
            raise Uncopyable("the records' embeddings", "are not all of one length")
        return int(sizes[0][0])

    def rows(self) -> Iterator[Row]:
        query = f"SELECT {', '.join(self.destination.columns)} FROM {self.table}"
        for prefix, key, field, embedding, *times in self.source.execute(query):
            numbers = str(array("f", embedding).tolist())
            yield (prefix, key, field, numbers, *_times(_record(prefix, key), times))

    def read_back(self) -> str:
        return """
            SELECT prefix, key, field_name, embedding::text, created_at, updated_at
            FROM store_vectors
        """

    def comparable(self, row: Row) -> Row:
        numbers = array("f", map(float, row[3].strip("[]").split(",")))
        return (*row[:3], numbers.tobytes(), *row[4:])


def _record(prefix: str, key: str) -> str:
    return f"the record {'/'.join([*prefix.split('.'), key])!r}"


def _times(what: str, texts: list[str | None]) -> list[datetime | None]:
    """SQLite's own are in UTC, and do not say so."""
    try:
        times = [datetime.fromisoformat(text) if text else None for text in texts]
    except (TypeError, ValueError):
        raise Uncopyable(what, "is damaged") from None
    return [time and time.replace(tzinfo=time.tzinfo or UTC) for time in times]
