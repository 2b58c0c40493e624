"""A server's store, as a LangGraph store."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any

from langgraph.store.base import BaseStore, GetOp, Op, PutOp, Result, SearchItem, SearchOp

from signoff.engines.server.client import Client
from signoff.errors import NotFound


class ServerStore(BaseStore):
    def __init__(self, client: Client) -> None:
        self._client = client

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return [self._do(op) for op in ops]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return self.batch(ops)

    def _do(self, op: Op) -> Result:
        with suppress(NotFound), self._client.ask() as sdk:
            store = sdk.store
            if isinstance(op, GetOp):
                found = store.get_item(op.namespace, op.key)
                return _record(found) if found else None
            if isinstance(op, PutOp):
                if op.value is None:
                    store.delete_item(op.namespace, op.key)
                else:
                    store.put_item(op.namespace, op.key, op.value)
                return None
            page = {"limit": op.limit, "offset": op.offset}
            if isinstance(op, SearchOp):
                found = store.search_items(
                    op.namespace_prefix, filter=op.filter, query=op.query, **page
                )
                return [_record(each) for each in found["items"]]
            ends = {each.match_type: list(each.path) for each in op.match_conditions or ()}
            found = store.list_namespaces(max_depth=op.max_depth, **ends, **page)
            return [tuple(each) for each in found["namespaces"]]
        return None


def _record(found: dict[str, Any]) -> SearchItem:
    created, updated = (datetime.fromisoformat(found[key]) for key in ("created_at", "updated_at"))
    namespace = tuple(found["namespace"])
    return SearchItem(namespace, found["key"], found["value"], created, updated, found.get("score"))
