"""A form that is built from a graph's input schema or context schema."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from signoff.domain.schemas import Schema
from signoff.errors import InvalidAnswer
from signoff.formats.changes import check_whole
from signoff.ui.base import streamlit_private
from signoff.ui.fields import building, read_values, schemas, tables
from signoff.ui.fields.fields import Field
from signoff.ui.fields.schemas import resolve
from signoff.ui.fields.tables import Table
from signoff.ui.forms import widgets


@dataclass(frozen=True)
class Inputs:
    key: str
    schema: Schema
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
        blank = building.defaults(schema or {}) | dict(start or {})
        found = (field for field in building.fields_of(blank, schema) if field.name not in without)
        return cls(key, schema or {}, blank, [replace(field, is_checked=True) for field in found])

    def draw(self, faults: Mapping[str, str] | None = None) -> None:
        boxes = []
        for position, field in enumerate(self.fields):
            key = f"{self.key}-{position}"
            held = st.session_state.get(key, field.initial)
            is_blank = key not in st.session_state or streamlit_private.keys_not_drawn([key])
            if is_blank and not field.is_cell:
                st.session_state[key] = held
            boxes.append(widgets.Box(field, key, key, is_changed=held != field.initial))
        widgets.lay_out(boxes, faults or {}, min_width=200)

    def lacking(self, names: Collection[str]) -> dict[str, str]:
        """A fault for each required field that is blank, in or among the top-level `names`."""
        return {
            ".".join(map(str, field.path)): read_values.FILL_IN
            for field, held in self._held(st.session_state.to_dict())
            if field.name in names and field.is_proposed and not field.is_cell
            if field.required or (len(field.path) == 1 and not field.nullable)
            if held in (None, []) or not str(held).strip()
        }

    def fault_key(self, path: str) -> str:
        """For a fault at this path in what was sent. Rows may have been moved or removed."""
        for field, held in self._held(st.session_state.to_dict()):
            lead = tables.fault_key(field, ".")
            if field.kind == "table" and not field.is_cell and path.startswith(lead):
                table, steps = Table.of(field, self.fields), path.removeprefix(lead).split(".")
                return tables.fault_key(field, table.pointer_to(steps, tables.load(held)))
        return path

    def values(self) -> dict[str, Any]:
        """Only what was filled in, so that the graph's own defaults apply to the rest."""
        changed = read_values.changes(self.blank, self._held(st.session_state.to_dict()))
        return _filled(changed, self.schema, self.schema, is_top=True)

    def as_shown(self, state: Mapping[str, Any]) -> dict[str, Any]:
        """As `values`, but checked, and no default takes the place of what was emptied."""
        held, schema = self._held(state), self.schema
        given = _filled(read_values.changes(self.blank, held), schema, schema, is_top=True)
        faults = {}
        for field, typed in held:
            is_inside = any(group.is_entry or group.start is not None for group in field.within)
            if is_inside or field.kind == "table":
                continue
            value = field.value if typed == field.initial else read_values.parse(field, typed)
            value = None if field.kind == "remove" and value else value
            if value is not None or not (field.required or typed != field.initial):
                continue
            if not field.nullable:
                faults[field.dotted] = f"Fill in {field.label}."
                continue
            holder: Any = given
            for step in field.path[:-1]:
                holder = holder.get(step, {})
            holder[field.path[-1]] = None
        if faults:
            raise InvalidAnswer(next(iter(faults.values())), faults)
        check_whole(given, {**schema, "required": []})
        return given

    def _held(self, state: Mapping[str, Any]) -> list[tuple[Field, Any]]:
        return [(f, state.get(f"{self.key}-{n}", f.initial)) for n, f in enumerate(self.fields)]


def _filled(
    values: dict[str, Any], schema: Schema, root: Schema, *, is_top: bool = False
) -> dict[str, Any]:
    """Without its blanks, unless a nested record requires the key and allows null there."""
    schema, kept = resolve(schema, root)[0], {}
    for name, value in values.items():
        member, nullable = resolve(schema.get("properties", {}).get(name), root)
        if value is not None or (nullable and not is_top and name in schemas.required(schema)):
            kept[name] = _filled(value, member, root) if isinstance(value, dict) else value
    return kept
