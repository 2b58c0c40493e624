"""Starts the workers that suit the database."""

from typing import TYPE_CHECKING, cast

from signoff.catalog.catalog import Catalog
from signoff.engines.base import Engine
from signoff.runs.base_workers import BaseWorkers
from signoff.runs.workers import Workers
from signoff.storage.database import Database
from signoff.storage.sqlite.database import Sqlite

if TYPE_CHECKING:
    from signoff.storage.postgres.database import Postgres


def start_workers(count: int, catalog: Catalog, engine: Engine, database: Database) -> BaseWorkers:
    if count == 0:
        return BaseWorkers(engine, database)
    if isinstance(database, Sqlite):
        return Workers(count, catalog, engine, database)
    from signoff.runs.postgres_workers import PostgresWorkers

    return PostgresWorkers(count, catalog, engine, cast("Postgres", database))
