"""Carrying a proposal's changes over to another stored record."""

from collections.abc import Collection
from typing import Any

from signoff.kit.hooks import Data
from signoff.kit.values import is_blank


def rebase(data: Data, old: Data, new: Data, editable: Collection[str]) -> Data:
    """`new`, with whatever `data` changes in `old`. Lists gain and lose single entries."""
    return {
        name: _carry(value, old.get(name), new.get(name))
        if name in editable
        else new.get(name, value)
        for name, value in data.items()
    }


def _carry(ours: Any, old: Any, new: Any) -> Any:
    if ours == old or (is_blank(ours) and is_blank(old)):
        return new
    if not isinstance(ours, list) or not isinstance(new, list):
        return ours
    old = old or []
    kept = [entry for entry in new if entry in ours or entry not in old]
    return kept + [entry for entry in ours if entry not in old and entry not in kept]
