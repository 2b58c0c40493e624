"""The part of New's form that is built from a graph's input schema or context schema."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from signoff.ui import fields, form
from signoff.ui.fields import Field, Schema


@dataclass(frozen=True)
class Inputs:
    key: str
    blank: dict[str, Any]
    fields: Sequence[Field]

    @classmethod
    def of(cls, key: str, schema: Schema | None, without: Collection[str]) -> "Inputs":
        blank = fields.defaults(schema or {})
        found = [field for field in fields.fields_of(blank, schema) if field.name not in without]
        return cls(key, blank, found)

    def draw(self) -> None:
        grid = st.grid(2, min_column_width=200)
        for position, field in enumerate(self.fields):
            st.session_state.setdefault(f"{self.key}-{position}", field.initial)
            with grid.cell(column_span="all") if form.is_wide(field) else grid:
                form.widget(field, f"{self.key}-{position}")

    def values(self) -> dict[str, Any]:
        """Only what was filled in, so that the graph's own defaults apply to the rest."""
        held = [(f, st.session_state[f"{self.key}-{n}"]) for n, f in enumerate(self.fields)]
        return _filled(fields.changes(self.blank, held))


def _filled(values: dict[str, Any]) -> dict[str, Any]:
    kept = {name: value for name, value in values.items() if value is not None}
    return {name: _filled(v) if isinstance(v, dict) else v for name, v in kept.items()}
