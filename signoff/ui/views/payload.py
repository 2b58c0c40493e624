"""What a question's payload holds besides its words, and which part of that a form starts from."""

from collections.abc import Iterator, Mapping
from typing import Any

from signoff.domain.items import Item
from signoff.domain.json_values import is_same, words_in
from signoff.formats.prompts import split_prompt
from signoff.ui.base import readable, text

Path = tuple[str, ...]

MAX_DEPTH = 3
_TEXT_KEYS = {"body", "content", "draft", "text", "message", "summary"}


def of(item: Item) -> Any:
    """None if it holds nothing else. A choice's words and options are not in its `data`."""
    if item.traits.options_decide:
        return item.data
    if isinstance(item.data, dict):
        return split_prompt(item.data)[2] or None
    return None if isinstance(item.data, str) else item.data


def parts(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    yield path, value
    if isinstance(value, dict) and len(path) < MAX_DEPTH:
        for key, entry in value.items():
            yield from parts(entry, (*path, key))


def places(rest: Any, starts: Mapping[str, Any]) -> dict[str, Path]:
    """For each field of a form that shows a part of the payload in full, where that part is.

    Two short values can be equal by chance, so those must also have the same name.
    """
    found = {}
    for name, start in starts.items():
        if start in readable.BLANK or any(map(text.has_unseen, words_in(start))):
            continue
        same = [path for path, part in parts(rest) if is_same(part, start)]
        is_long = isinstance(start, dict | list) or (isinstance(start, str) and " " in start)
        named = [path for path in same if path[-1:] == (name,)] or (same if is_long else [])
        if len(named) == 1:
            found[name] = named[0]
    return found


def without(rest: Any, paths: list[Path]) -> Any:
    """None if nothing is left."""
    if () in paths:
        return None
    if not paths:
        return rest
    left = {}
    for key, entry in rest.items():
        below = [path[1:] for path in paths if path[0] == key]
        if not below or (entry := without(entry, below)) is not None:
            left[key] = entry
    return left or None


def text_in(rest: Any) -> tuple[Path, str] | None:
    """The one text that might be there to be corrected."""
    texts = [(path, v) for path, v in parts(rest) if isinstance(v, str) and v.strip()]
    named = [(path, v) for path, v in texts if path and path[-1].casefold() in _TEXT_KEYS]
    found = named or [(path, v) for path, v in texts if " " in v or "\n" in v]
    return found[0] if len(found) == 1 else None


def record_in(rest: Any) -> tuple[Path, Any] | None:
    """The one record or list that might be there to be corrected."""
    if not (rest and isinstance(rest, dict | list)):
        return None
    entries = rest.items() if isinstance(rest, dict) else ()
    inner = [((key,), v) for key, v in entries if v and isinstance(v, dict | list)]
    if inner:
        return inner[0] if len(inner) == 1 else None
    return ((), rest) if len(rest) > 1 else None
