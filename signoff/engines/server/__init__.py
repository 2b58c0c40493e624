"""Threads that live on a LangGraph server, which keeps their checkpoints and runs their graphs.

Its parts are imported when first needed, since most desks have no server.
"""

from contextlib import suppress

from signoff.catalog.catalog import Catalog
from signoff.catalog.config_in_force import ConfigInForce
from signoff.engines.base import Engine, Watcher
from signoff.errors import Unavailable
from signoff.storage.database import Database


def catalog_of(url: str, key: str | None) -> Catalog:
    from signoff.engines.server.catalog import ServerCatalog
    from signoff.engines.server.client import Client

    graphs = ServerCatalog(Client(url, key))
    with suppress(Unavailable):  # A desk opens without its server, and shows what it last knew.
        graphs.renew()
    return graphs


def connect(graphs: Catalog, database: Database, config: ConfigInForce) -> tuple[Engine, Watcher]:
    from signoff.engines.server.catalog import ServerCatalog
    from signoff.engines.server.engine import ServerEngine
    from signoff.engines.server.reader import Reader
    from signoff.engines.server.watcher import ServerWatcher

    assert isinstance(graphs, ServerCatalog)
    reader = Reader(graphs, database, config)
    return ServerEngine(graphs, database, reader), ServerWatcher(graphs, reader, database)
