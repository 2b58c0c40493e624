"""A subgraph or `@task` that has asked goes on from its old input, whatever it is given next.

Its question is then unchanged, though its caller acts on new values. So the parts of the input that
the question showed are compared too.
"""

import re
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

from signoff.domain.items import Item
from signoff.domain.json_values import is_same, to_json, words_in
from signoff.domain.words import one_line
from signoff.formats import comparing
from signoff.formats.comparing import Span

_MOST_PARTS = 2000
_LONGEST = 500


def parts_of(input: Any) -> dict[str, Any]:
    """Its texts and numbers, by their paths."""
    return dict(islice(_leaves(to_json(input), ""), _MOST_PARTS))


def shown_in(item: Item, parts: dict[str, Any]) -> dict[str, Any]:
    asked = comparing.asked(item)
    text = "" if asked is ... or not parts else "\n".join(words_in(asked))
    return {
        path: value
        for path, value in parts.items()
        if str(value) in text and re.search(rf"(?<!\w){re.escape(str(value))}(?!\w)", text)
    }


def differing(
    old: dict[str, Any], new: dict[str, Any], then: Span, now: Span, volatile: Collection[str]
) -> dict[str, Any]:
    """A checkpoint may have given a part another place, such as a text that became a message."""
    return {
        path: value
        for path, value in old.items()
        if (not is_same(value, new[path]) if path in new else value not in new.values())
        and set(path.split(".")).isdisjoint(volatile)
        and not comparing.are_moments(value, new.get(path), then, now)
    }


def fault(changed: dict[str, Any], new: dict[str, Any]) -> str:
    path, old = next(iter(changed.items()))
    was, now = (one_line(repr(each), 60) for each in (old, new.get(path)))
    return (
        f"The question showed {was}, but its step now passes {now} in that place, so it was "
        "stopped there: Ask again begins the step anew."
    )


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and "content" in value and value.keys() & {"type", "role"}:
        yield from _leaves(value["content"], path)  # The rest of a message may be filled in.
    elif isinstance(value, dict | list):
        for key, entry in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(entry, f"{path}.{key}")
    elif not isinstance(value, bool | None) and 0 < len(str(value)) <= _LONGEST:
        yield path, value
