"""What a thread's checkpoints say of the runs that wrote them. No state is read."""

import json
from typing import Any

from sqlalchemy import text

from signoff.storage.database import Repository
from signoff.storage.rows import Stamp

GRAPH_ID = {
    "sqlite": "json_extract(CAST(checkpoints.metadata AS TEXT), '$.graph_id')",
    "postgresql": "checkpoints.metadata ->> 'graph_id'",
}
_SELECT = """
    SELECT checkpoint_id, checkpoint_ns, parent_checkpoint_id, metadata
    FROM checkpoints WHERE thread_id = :thread
"""
_BY_ID = text(f"{_SELECT} AND checkpoint_id = :id")
_FIRST = text(f"{_SELECT} AND checkpoint_ns = :namespace ORDER BY checkpoint_id LIMIT 1")
_NEWEST = text(f"{_SELECT} AND checkpoint_ns = '' ORDER BY checkpoint_id DESC LIMIT 1")
_NAMED = {
    dialect: text(f"""
        {_SELECT} AND checkpoint_ns = '' AND checkpoint_id <= :id AND {graph} IS NOT NULL
        ORDER BY checkpoint_id DESC LIMIT 1
    """)
    for dialect, graph in GRAPH_ID.items()
}


class Lineage(Repository):
    def get(self, thread_id: str, checkpoint_id: str) -> Stamp | None:
        return self._one(_BY_ID, thread=thread_id, id=checkpoint_id)

    def first(self, thread_id: str, namespace: str = "") -> Stamp | None:
        return self._one(_FIRST, thread=thread_id, namespace=namespace)

    def newest_root(self, thread_id: str) -> Stamp | None:
        return self._one(_NEWEST, thread=thread_id)

    def last_with_graph(self, thread_id: str, up_to: str) -> Stamp | None:
        return self._one(_NAMED, thread=thread_id, id=up_to)

    def _one(self, query: Any, **parameters: str) -> Stamp | None:
        with self._read() as connection:
            query = query[connection.dialect.name] if isinstance(query, dict) else query
            row = connection.execute(query, parameters).first()
        if row is None:
            return None
        id, namespace, parent, metadata = row
        is_parsed = isinstance(metadata, dict)
        return Stamp(id, namespace, parent, metadata if is_parsed else json.loads(metadata or "{}"))
