"""Gives each of a task's questions its own id, where LangGraph gives them all the first's.

The checkpoint keeps LangGraph's id, since another program must answer by that one. Signoff's id
is stored beside it, as an argument that `Interrupt` ignores.
"""

from dataclasses import make_dataclass
from typing import Any

import ormsgpack
from langgraph.types import Interrupt

from signoff.langgraph_support.versions import response_schema

_KEY = "signoff_id"
# A dataclass is stored as its module, name and fields.
_Stored = make_dataclass("Interrupt", ["value", "id", _KEY, "response_schema"])
_Stored.__module__ = Interrupt.__module__


class NumberedId(str):
    """The id that a later LangGraph gives the question. `first` is the one that this one knows."""

    first: str

    @classmethod
    def of(cls, id: str, first: str) -> "NumberedId":
        numbered = cls(id)
        numbered.first = first
        return numbered

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def to_store(value: Any) -> list[Any] | None:
    """What to store in its place, if it is a task's questions and one of them is numbered."""
    if not (_are_questions(value) and any(isinstance(pause.id, NumberedId) for pause in value)):
        return None
    return [
        _Stored(pause.value, pause.id.first, str(pause.id), response_schema(pause))
        if isinstance(pause.id, NumberedId)
        else pause
        for pause in value
    ]


def restore(value: Any, stored: tuple[str, bytes]) -> None:
    """Puts Signoff's ids back in `value`, which has just been loaded from `stored`."""
    if _are_questions(value) and stored[0] == "msgpack" and _KEY.encode() in stored[1]:
        option = ormsgpack.OPT_NON_STR_KEYS

        def fields(_: int, packed: bytes) -> Any:
            return ormsgpack.unpackb(packed, ext_hook=ormsgpack.Ext, option=option)[2]

        for pause, given in zip(value, ormsgpack.unpackb(stored[1], ext_hook=fields), strict=True):
            if _KEY in given:
                pause.id = NumberedId.of(given[_KEY], pause.id)


def _are_questions(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(type(each) is Interrupt for each in value)
