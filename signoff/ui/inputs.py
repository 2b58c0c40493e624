"""A form that is built from a graph's input schema or context schema."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from signoff.errors import InvalidAnswer
from signoff.formats.fields import check_whole
from signoff.ui import fields, form
from signoff.ui.fields import Field, Schema


@dataclass(frozen=True)
class Inputs:
    key: str
    blank: dict[str, Any]
    fields: Sequence[Field]

    @classmethod
    def of(
        cls,
        key: str,
        schema: Schema | None,
        without: Collection[str],
        start: Mapping[str, Any] | None = None,
    ) -> "Inputs":
        blank = fields.defaults(schema or {}) | dict(start or {})
        found = [field for field in fields.fields_of(blank, schema) if field.name not in without]
        return cls(key, blank, found)

    def draw(self, faults: Mapping[str, str] | None = None) -> None:
        unplaced = dict(faults or {})
        grid = st.grid(2, min_column_width=200)
        for position, field in enumerate(self.fields):
            key = f"{self.key}-{position}"
            st.session_state.setdefault(key, field.initial)
            fault = unplaced.pop(field.dotted, None) or unplaced.pop(field.name, None)
            form.place(grid, field, key, key, fault)

    def values(self) -> dict[str, Any]:
        """Only what was filled in, so that the graph's own defaults apply to the rest."""
        return _filled(fields.changes(self.blank, self._held(st.session_state.to_dict())))

    def as_shown(self, state: Mapping[str, Any], schema: Schema) -> dict[str, Any]:
        """As `values`, but checked, and no default takes the place of what was emptied."""
        held = self._held(state)
        given = _filled(fields.changes(self.blank, held))
        faults = {}
        for field, typed in held:
            value = field.value if typed == field.initial else field.parse(typed)
            if value is not None or not (field.required or typed != field.initial):
                continue
            if not field.nullable:
                faults[field.dotted] = f"Fill in {field.label}."
                continue
            holder: Any = given
            for step in field.path[:-1]:
                holder = holder[step]
            holder[field.path[-1]] = None
        if faults:
            raise InvalidAnswer(next(iter(faults.values())), faults)
        check_whole(given, {**schema, "required": []})
        return given

    def _held(self, state: Mapping[str, Any]) -> list[tuple[Field, Any]]:
        return [(f, state.get(f"{self.key}-{n}", f.initial)) for n, f in enumerate(self.fields)]


def _filled(values: dict[str, Any]) -> dict[str, Any]:
    kept = {name: value for name, value in values.items() if value is not None}
    return {name: _filled(v) if isinstance(v, dict) else v for name, v in kept.items()}
