"""The dotted paths in signoff.toml, such as "data.order.id"."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel


def follow(value: Any, steps: Sequence[str]) -> list[Any]:
    """Every value there but None. In a list, a number names one entry, and a name that of each."""
    if value is None:
        return []
    if not steps:
        return [value]
    step, *rest = steps
    if isinstance(value, Mapping):
        # A key may have dots of its own, as those that tracing libraries set do.
        whole = ".".join(steps)
        return follow(value[whole], ()) if whole in value else follow(value.get(step), rest)
    if isinstance(value, BaseModel) or dataclasses.is_dataclass(value):
        return follow(getattr(value, step, None), rest)
    if not isinstance(value, list | tuple):
        return []
    if step.isdecimal():
        return follow(value[int(step)], rest) if int(step) < len(value) else []
    return [found for entry in value for found in follow(entry, steps)]
