"""What graphs saved in the store, and whose it is where the bundled workflows saved it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any
from urllib.parse import unquote

from langgraph.store.base import BaseStore
from langgraph.store.base import Item as Record

Namespace = tuple[str, ...]

CAREER: Namespace = ("career",)
TODOS = "todos"
OWNER = "{owner}"
_PAGE = 500


@dataclass(frozen=True)
class Holdings:
    """One owner's records."""

    story: dict[str, Any] | None
    todos: list[dict[str, Any]]


def namespaces(store: BaseStore) -> Iterator[Namespace]:
    """A namespace that starts with an underscore is a graph's own bookkeeping."""
    return (namespace for namespace in _every_namespace(store) if not namespace[0].startswith("_"))


def within(store: BaseStore, namespace: Namespace) -> Iterator[Record]:
    for offset in count(0, _PAGE):
        page = store.search(namespace, limit=_PAGE, offset=offset)
        # A search also returns what is below the namespace.
        yield from (record for record in page if record.namespace == namespace)
        if len(page) < _PAGE:
            return


def owner_of(record: Record) -> str | None:
    return record.key if record.namespace == CAREER else _todo_owner(record.namespace)


def has_owners(namespace: Namespace) -> bool:
    return namespace == CAREER or _todo_owner(namespace) is not None


def owners(store: BaseStore) -> list[str]:
    with_todos = filter(None, map(_todo_owner, namespaces(store)))
    return sorted(
        {*with_todos, *(record.key for record in within(store, CAREER))}, key=str.casefold
    )


def holdings(store: BaseStore, owner: str) -> Holdings:
    story = store.get(CAREER, owner)
    theirs = (namespace for namespace in namespaces(store) if _todo_owner(namespace) == owner)
    todos = [record.value for namespace in theirs for record in within(store, namespace)]
    return Holdings(story.value if story else None, todos)


def naming(store: BaseStore, owner: str) -> Iterator[Record]:
    """The records that may be the owner's. A key of 42 may as well be an invoice's number."""
    for namespace in [*_every_namespace(store)]:
        for record in within(store, namespace):
            names = [owner_of(record)] if has_owners(namespace) else [*namespace, record.key]
            if owner in names:
                yield record


def is_theirs(record: Record, owner: str, paths: Sequence[str]) -> bool:
    """A path is how a record's labels and key begin, as `memories/{owner}`. `*` is any one."""
    names = [*record.namespace, record.key]

    def fits(parts: list[str]) -> bool:
        return len(parts) <= len(names) and all(
            name == owner if part == OWNER else part in ("*", name)
            for part, name in zip(parts, names, strict=False)
        )

    return owner_of(record) == owner or any(fits(path.split("/")) for path in paths)


def path_to(record: Record, owner: str) -> str:
    """The path that would declare this record the owner's."""
    names = [*record.namespace, record.key]
    before = ("*" if "/" in name else name for name in names[: names.index(owner)])
    return "/".join([*before, OWNER])


def _every_namespace(store: BaseStore) -> Iterator[Namespace]:
    for offset in count(0, _PAGE):
        yield from (page := store.list_namespaces(limit=_PAGE, offset=offset))
        if len(page) < _PAGE:
            return


def _todo_owner(namespace: Namespace) -> str | None:
    return unquote(namespace[1]) if len(namespace) == 2 and namespace[0] == TODOS else None
