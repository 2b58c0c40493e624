"""The short values of a payload or a state, ranked by how much each would tell a person."""

import dataclasses
import re
from collections import Counter, deque
from collections.abc import Collection, Iterator, Mapping
from enum import IntEnum
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from pydantic import BaseModel, SecretBytes, SecretStr

from signoff.domain.json_values import Display, to_json
from signoff.domain.words import humanize, one_line
from signoff.subjects.masking import HIDDEN, Masker, is_secret_field, words_of

Path = tuple[str | int, ...]

MAX_VALUES = 400
MAX_TEXT = 4000
MAX_ALL_TEXT = 12_000
"""Past this, each further value keeps only its start. Details are stored with every card."""


class Rank(IntEnum):
    """Stored with each card. The lower, the sooner a subject takes the value."""

    LEADING = 0
    """Who, what or how much."""
    ORDINARY = 1
    MINOR = 2
    REQUEST = 3
    STATE_LEADING = 4
    STATE_ORDINARY = 5
    STATE_MINOR = 6
    FILE_TEXT = 6
    """What a file holds or is to hold. The start of that says less than the file's name."""
    FRESH = 7
    """A random id or a timestamp, which is shown only if nothing else differs."""


class Detail(NamedTuple):
    path: str
    label: str
    text: str
    rank: int


class Leaf(NamedTuple):
    path: Path
    value: Any


_LEADING = {
    "who": "payee to recipient beneficiary customer vendor supplier merchant client company "
    "employee candidate patient user username email",
    "what": "title name query sql url product item topic task order invoice ticket summary",
    "file": "path file filename filepath",
    "command": "command cmd",
    "subject": "subject",
    "how much": "amount total price cost sum",
}
_ROLES = {word: role for role, words in _LEADING.items() for word in words.split()}
_NAMING = ("file", "command", "subject")
_FILE_TEXT_WORDS = {"old", "new", "original", "updated", "before", "after", "file", "string", "str"}
_FILE_TEXT_WORDS |= {"content", "contents", "text", "patch", "diff"}
_MINOR = {"type", "kind", "status", "phase", "version", "currency", "options", "instructions"}
_MINOR |= {"step", "count", "attempt", "attempts", "retries", "mode", "locale", "schema", "hint"}
_IDS = {"id", "ids", "uuid", "guid", "nonce", "hash", "digest", "trace"}
_MOMENTS = {"timestamp", "ts", "created", "updated", "modified", "requested", "generated", "now"}
_GENERAL = {"name", "id", "value", "number", "email", "address", "text", "code"}
_WRAPPERS = {"data", "args", "arguments", "details", "payload", "params", "input", "request"}
_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
# A time that someone chose, such as a meeting's, is a whole minute.
_MOMENT = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:(?:\d\d[.,]\d+|(?!00)\d\d)(?:Z|[+-]\d\d:?\d\d)?"
_FRESH = re.compile(f"{_UUID}|{_MOMENT}")
_RANDOM_ID = re.compile(r"(?:\w+[_-])?(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{6,}|\w*\d{10,}")


def leaves(value: Any, masker: Masker, limit: int = MAX_VALUES) -> list[Leaf]:
    """The shallowest first. A secret is left out, and `masker` learns it."""
    found: list[Leaf] = []
    waiting: deque[tuple[Path, Any, bool]] = deque([((), value, False)])
    room = limit * 3
    while waiting and len(found) < limit:
        path, part, is_secret = waiting.popleft()
        if type(part) in (str, int, float, bool) and not is_secret:  # Most are, and this is quick.
            found.append(Leaf(path, part))
        elif isinstance(part, SecretStr | SecretBytes):
            masker.learn(part.get_secret_value())
        elif (members := _members(part)) is not None:
            entries = dict(islice(members, min(room, limit)))
            room -= len(entries)
            # Such as {"name": "API_KEY", "value": ...}.
            named = entries.get("name", entries.get("key"))
            for key, entry in entries.items():
                name = named if key == "value" and isinstance(named, str) else key
                is_inside = is_secret or (isinstance(name, str) and is_secret_field(name, entry))
                waiting.append(((*path, key), entry, is_inside))
        elif is_secret:
            masker.learn(part)
        elif _can_be_read(part := to_json(part)):
            found.append(Leaf(path, part))
    return found


def ranked(
    found: list[Leaf], masker: Masker, volatile: Collection[str], *, of_state: bool = False
) -> list[Detail]:
    details, room, taken = [], MAX_ALL_TEXT // (4 if of_state else 1), set[str]()
    places: set[str] = set()
    roles = {path: _role(path) for path, _ in found}
    with_file = {path[:-1] for path, role in roles.items() if role == "file"}
    if "how much" in roles.values():  # A payment's attachment must not take its amount's place.
        roles = {path: "what" if role in _NAMING else role for path, role in roles.items()}
    for (path, value), label in zip(found, labels(found), strict=True):
        whole = spelt(value)
        rank = _rank(path, value, volatile)
        if rank == Rank.FRESH:
            text = _part_of_fresh(whole, masker)
        elif isinstance(value, int | float):
            text = whole
        else:
            limit = min(max(room, 100), MAX_TEXT)
            # Masked before it is cut, since half a secret is no longer found.
            text = one_line(without_fresh(masker.possible(whole[: limit + 200])), limit)
            room -= len(text)
        if text in ("", HIDDEN):
            continue
        if rank == Rank.ORDINARY and not of_state and _is_file_text(path, value, with_file):
            rank = Rank.FILE_TEXT
        if rank == Rank.ORDINARY and (role := roles[path]) and role not in taken:
            rank = Rank.LEADING
            taken.add(role)
        offset = Rank.STATE_LEADING if of_state and rank != Rank.FRESH else 0
        place = ".".join(map(str, ("state" if of_state else "data", *path)))
        while place in places:  # The proposal and what is beside it may use the same names.
            place += "'"
        places.add(place)
        details.append(Detail(place, label, text, int(rank + offset)))
    return details


def labels(found: list[Leaf]) -> tuple[str, ...]:
    """A field's name, with its parent's where it would say too little or stand for two."""
    return _labels(
        tuple(tuple(s[:80] for s in leaf.path if isinstance(s, str))[-2:] for leaf in found)
    )


@lru_cache(maxsize=64)  # A graph asks in few shapes.
def _labels(names: tuple[tuple[str, ...], ...]) -> tuple[str, ...]:
    uses = Counter(name[-1:] for name in set(names))

    def label(name: tuple[str, ...]) -> str:
        is_vague = len(name) > 1 and (name[-1] in _GENERAL or uses[name[-1:]] > 1)
        shown = name if is_vague and name[0] not in _WRAPPERS else name[-1:]
        return one_line(humanize(Masker().possible(" ".join(shown))), 30)

    return tuple(map(label, names))


def names_the_thing(detail: Detail) -> bool:
    """Whether it is the file that is edited, the command that is run, or a mail's subject."""
    role = _role(tuple(detail.path.split(".")[-1:]))
    return detail.rank == Rank.LEADING and role in _NAMING


def spelt(value: Any) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)


def without_fresh(text: str) -> str:
    return _FRESH.sub("…", text)


def _members(part: Any) -> Iterator[tuple[str | int, Any]] | None:
    if part is None or isinstance(part, str | int | float):
        return None
    if isinstance(part, Mapping | BaseModel):
        members = part if isinstance(part, Mapping) else vars(part)
        return ((str(key), entry) for key, entry in members.items())
    if dataclasses.is_dataclass(part):
        return ((each.name, getattr(part, each.name, None)) for each in dataclasses.fields(part))
    if isinstance(part, set | frozenset):
        return enumerate(to_json(part))
    return enumerate(part) if isinstance(part, list | tuple | deque) else None


def _can_be_read(value: Any) -> bool:
    if isinstance(value, Display):
        return value.kind not in ("object", "bytes")
    return isinstance(value, str | int | float)


def _names(path: Path) -> list[tuple[str, ...]]:
    return [words_of(step) or ("",) for step in path if isinstance(step, str)] or [("",)]


def _rank(path: Path, value: Any, volatile: Collection[str]) -> Rank:
    words = _names(path)[-1]
    is_id, is_text = words[-1] in _IDS, isinstance(value, str)
    is_time = words[-1] in ("at", "time") and not is_text and isinstance(value, int | float)
    dotted = volatile and ".".join(step for step in path if isinstance(step, str))
    if (
        (is_text and _FRESH.fullmatch(value))
        or (is_id and (len(str(value)) > 20 or _RANDOM_ID.fullmatch(str(value))))
        or (words[-1] in _MOMENTS or (words[-1] == "at" and words[0] in _MOMENTS))
        or (is_time and value > 10**9)
        or any(f"{dotted}.".startswith(f"{name}.") for name in volatile)
    ):
        return Rank.FRESH
    is_later_entry = any(isinstance(step, int) and step > 0 for step in path)
    is_minor = words[-1] in _MINOR or (is_id and words[0] not in _ROLES) or isinstance(value, bool)
    return Rank.MINOR if is_minor or is_later_entry else Rank.ORDINARY


def _is_file_text(path: Path, value: Any, with_file: Collection[Path]) -> bool:
    """`with_file` has the records that name a file. Its edits may be a list inside one."""
    if not (isinstance(value, str) and (path[:-1] in with_file or path[:-3] in with_file)):
        return False
    return _role(path) != "file" and _FILE_TEXT_WORDS.issuperset(_names(path)[-1])


def _role(path: Path) -> str | None:
    *above, words = _names(path)
    if words[-1] in _GENERAL and len(words) > 1:  # "payee_name", but not "bank_name"
        return _ROLES.get(words[-2])
    if words[-1] in _GENERAL and above and above[-1][-1] not in _WRAPPERS:
        return _ROLES.get(above[-1][-1].removesuffix("s"))
    return _ROLES.get(words[-1].removesuffix("s"))


def _part_of_fresh(text: str, masker: Masker) -> str:
    """Enough of an id to tell two apart, and too little to use."""
    if masker.likely(text[:400]) != text[:400]:
        return ""
    if re.match(r"\d{4}-\d\d-\d\d", text) or re.fullmatch(r"[\d.]{1,18}", text):
        return text[:26]
    return text if len(text) <= 10 else f"…{text[-6:]}"
