"""What graphs saved in the store, and whose it is where a graph or the operator declares that."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any, Literal, Self, TypeVar
from urllib.parse import unquote

from langgraph.store.base import BaseStore
from langgraph.store.base import Item as Record
from pydantic import Field, model_validator
from pydantic_core import PydanticCustomError

from signoff.domain.declared_views import Declared, View

Namespace = tuple[str, ...]

OWNER = "{owner}"
_PAGE = 500
T = TypeVar("T")


class RecordKind(Declared):
    """One entry of `records`, in a graph's listing or in signoff.toml."""

    namespace: list[str] = Field(min_length=1)
    """All of its labels. One may be `{owner}`, and `*` is any one."""
    key: Literal["{owner}"] | None = None
    """Given if each owner has one record, under their name."""
    percent_encoded: bool = False
    """Whether the owner's name is, in its label."""
    title: str | None = None
    view: View | None = None
    requires: list[str] = Field(default_factory=list)
    """A record that lacks one of these fields is shown and exported as it is."""
    rows: str | dict[str, str] | None = None
    """In an export: the `kind` of a record's row, or by field, that of each entry of a list."""
    tool: str | None = Field(default=None, pattern=r"^[a-z][a-z0-9_]{0,49}$")
    """With "notes", an assistant can read an owner's with the tool `owner_notes`."""
    description: str | None = None
    """What that tool gives."""

    @model_validator(mode="after")
    def _says_whose(self) -> Self:
        places = [*self.namespace, self.key].count(OWNER)
        if places > 1 or any("{" in label and label != OWNER for label in self.namespace):
            raise PydanticCustomError("owner", "only {owner} may be in braces, once and alone")
        if self.has_owner and set(self.namespace) <= {"*", OWNER} and self.namespace != [OWNER]:
            raise PydanticCustomError("owner", "the namespace needs a label of its own")
        if self.tool and (not places or self.tool in ("owner", "summary")):
            said = "a tool needs {owner}, and a name other than 'owner' and 'summary'"
            raise PydanticCustomError("tool", said)
        return self

    @property
    def has_owner(self) -> bool:
        return OWNER in (*self.namespace, self.key)

    @property
    def name(self) -> str:
        labels = (label for label in self.namespace if label not in ("*", OWNER))
        return self.title or " ".join(labels) or "Records"

    def covers(self, namespace: Namespace) -> bool:
        return len(namespace) == len(self.namespace) and all(
            own in ("*", OWNER, label) for own, label in zip(self.namespace, namespace, strict=True)
        )

    def owner_in(self, namespace: Namespace) -> str | None:
        if OWNER not in self.namespace:
            return None
        label = namespace[self.namespace.index(OWNER)]
        return unquote(label) if self.percent_encoded else label

    def expects(self, value: Any) -> bool:
        return isinstance(value, dict) and all(name in value for name in self.requires)


@dataclass(frozen=True)
class Holding:
    """One owner's records of one kind."""

    kind: RecordKind
    records: list[Record]


def combined(kinds: Iterable[RecordKind]) -> list[RecordKind]:
    """Graphs may share a namespace. Of each key, the first declaration that gives it counts."""
    found: dict[Namespace, RecordKind] = {}
    for kind in kinds:
        first = found.setdefault(tuple(kind.namespace), kind)
        new = kind.model_fields_set - first.model_fields_set
        found[tuple(kind.namespace)] = first.model_copy(update={n: getattr(kind, n) for n in new})
    return list(found.values())


@dataclass(frozen=True)
class Records:
    store: BaseStore
    kinds: Sequence[RecordKind]
    shown: Callable[[list[Record]], list[Record]] | None = None
    """Picks those that a person may see, for all that lists records. None stands for all."""

    def namespaces(self) -> Iterator[Namespace]:
        return (each for each in namespaces(self.store) if self._shows_any(each))

    def within(self, namespace: Namespace) -> list[Record]:
        return self._of(within(self.store, namespace))

    def _of(self, records: Iterable[Record | None]) -> list[Record]:
        found = [each for each in records if each is not None]
        return self.shown(found) if self.shown and found else found

    def _shows_any(self, namespace: Namespace) -> bool:
        return self.shown is None or any(self._of([r]) for r in within(self.store, namespace))

    def kind_of(self, namespace: Namespace) -> RecordKind | None:
        return next((kind for kind in self.kinds if kind.covers(namespace)), None)

    def has_owners(self, namespace: Namespace) -> bool:
        return bool((kind := self.kind_of(namespace)) and kind.has_owner)

    def owner_of(self, record: Record) -> str | None:
        if (kind := self.kind_of(record.namespace)) is None:
            return None
        return record.key if kind.key else kind.owner_in(record.namespace)

    def owners(self) -> list[str]:
        found: set[str] = set()
        for namespace in namespaces(self.store):
            if (kind := self.kind_of(namespace)) and kind.key:
                found.update(record.key for record in self.within(namespace))
            elif kind and (owner := kind.owner_in(namespace)) and self._shows_any(namespace):
                found.add(owner)
        return sorted(found, key=str.casefold)

    def holdings(self, owner: str) -> list[Holding]:
        """One for each kind that has owners, even if this owner has nothing of it."""
        found = {id(kind): Holding(kind, []) for kind in self.kinds if kind.has_owner}
        for namespace in namespaces(self.store):
            if (kind := self.kind_of(namespace)) and kind.key:
                found[id(kind)].records.extend(self._of([self.store.get(namespace, owner)]))
            elif kind and kind.owner_in(namespace) == owner:
                found[id(kind)].records.extend(self.within(namespace))
        return list(found.values())

    def rows(self) -> Iterator[dict[str, Any]]:
        """For an export. A record that is not as it was declared has one row, with all of it."""
        for namespace in namespaces(self.store):
            kind = self.kind_of(namespace)
            for record in self.within(namespace):
                if kind is None or (parts := _parts(kind, record.value)) is None:
                    yield {"kind": "/".join(namespace), "key": record.key, "value": record.value}
                else:
                    whose = {"owner": self.owner_of(record)} if kind.has_owner else {}
                    yield from ({"kind": name} | whose | part for name, part in parts)

    def naming(self, owner: str) -> Iterator[Record]:
        """The records that may be the owner's. A key of 42 may as well be an invoice's number."""
        for namespace in [*_paged(self.store.list_namespaces)]:
            is_known = self.has_owners(namespace)
            for record in within(self.store, namespace):
                if owner in ([self.owner_of(record)] if is_known else [*namespace, record.key]):
                    yield record

    def is_theirs(self, record: Record, owner: str, paths: Sequence[str]) -> bool:
        """A path is how a record's labels and key begin, as `memories/{owner}`. `*` is any one."""
        names = [*record.namespace, record.key]

        def fits(parts: list[str]) -> bool:
            return len(parts) <= len(names) and all(
                name == owner if part == OWNER else part in ("*", name)
                for part, name in zip(parts, names, strict=False)
            )

        return self.owner_of(record) == owner or any(fits(path.split("/")) for path in paths)


def namespaces(store: BaseStore) -> Iterator[Namespace]:
    """A namespace that starts with an underscore is a graph's own bookkeeping."""
    return (each for each in _paged(store.list_namespaces) if not each[0].startswith("_"))


def within(store: BaseStore, namespace: Namespace) -> Iterator[Record]:
    found = _paged(partial(store.search, namespace))  # It also gives what is below the namespace.
    return (record for record in found if record.namespace == namespace)


def path_to(record: Record, owner: str) -> str:
    """The path that would declare this record the owner's."""
    names = [*record.namespace, record.key]
    before = ("*" if "/" in name else name for name in names[: names.index(owner)])
    return "/".join([*before, OWNER])


def _paged(fetch: Callable[..., list[T]]) -> Iterator[T]:
    for offset in count(0, _PAGE):
        yield from (page := fetch(limit=_PAGE, offset=offset))
        if len(page) < _PAGE:
            return


# Every row has these two columns already.
_RENAMED = {"kind": "record_kind", "owner": "record_owner"}


def _parts(kind: RecordKind, value: Any) -> list[tuple[str, dict[str, Any]]] | None:
    """Each row's kind and fields, or None if rows could not hold all of the record."""
    if kind.rows is None or not kind.expects(value):
        return None
    if isinstance(kind.rows, str):
        parts = [(kind.rows, value)]
    elif all(name in kind.rows and isinstance(each, list) for name, each in value.items()):
        parts = [(kind.rows[name], entry) for name, each in value.items() for entry in each]
    else:
        return None
    if not all(isinstance(p, dict) and not p.keys() & _RENAMED.values() for _, p in parts):
        return None
    return [(row, {_RENAMED.get(n, n): each for n, each in part.items()}) for row, part in parts]
