"""A table in a form. tables.js draws it, and writes each keystroke into a hidden box.

So a table is sent, saved as a draft and put back just as any other box is.
"""

import json
import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from zlib import crc32

import streamlit as st

from signoff.ui.base import readable, text, unseen
from signoff.ui.fields import entries, tables
from signoff.ui.fields.faults import Placed
from signoff.ui.fields.fields import Field, Path
from signoff.ui.fields.tables import Row, Table

LONGEST_HINT = 300


class Cell(NamedTuple):
    field: Field
    position: str
    """In the form, which is how a source or a document knows the cell."""
    doubt: str | None


def draw(own: Field, key: str, cells: Sequence[Cell], faults: Placed) -> None:
    depth = len(own.path)
    inside = {path: said for path, said in faults.at.items() if path[:depth] == own.path}
    describer = _Describer({cell.field.path: cell.position for cell in cells})
    described: dict[str, Any] = {
        "table": describer.table(Table.of(own, (cell.field for cell in cells))),
        "controls": [json.loads(control) for control in describer.controls],
        "doubts": {tables.pointer(c.field.path[depth:]): c.doubt for c in cells if c.doubt},
        "faults": {tables.pointer(path[depth:]): said for path, said in inside.items()}
        | faults.in_rows.get(own.path, {}),
    }
    for notes in ("doubts", "faults"):
        described[notes] = {at: unseen.spelt(said) for at, said in described[notes].items()}
    # As base64, since the page's sanitiser drops an attribute that looks like markup.
    source = b64encode(json.dumps(described, separators=(",", ":")).encode()).decode()
    box = "st-key-" + re.sub(r"[^\w-]", "-", key.strip(), flags=re.ASCII)
    with st.container(key=f"table-{crc32(key.encode()):x}", gap=None):
        st.html(text.tag("div", css="so-table", **{"data-from": source, "data-box": box}).markup)
        st.text_input(text.label(own.label), key=key, autocomplete="off")


@dataclass(frozen=True)
class _Describer:
    """Describes a table to tables.js. It leaves out what was typed, so typing never redraws it."""

    positions: Mapping[Path, str]
    controls: dict[str, int] = field(default_factory=dict)
    """Each kind of cell once, as JSON, with its number."""

    def table(self, table: Table) -> dict[str, Any]:
        own, columns = table.field, dict[str, dict[str, str]]()
        label = unseen.spelt(own.column or own.label)
        rows = [self._row(row, columns) for row in [*table.rows, *table.blanks]]
        return {
            "label": label,
            "entry": entries.label(label, 1).removesuffix(" 1"),
            "hint": _hint(own),
            "columns": list(columns.values()),
            "rows": rows[: len(table.rows)],
            "blanks": rows[len(table.rows) :],
        }

    def _row(self, row: Row, columns: dict[str, dict[str, str]]) -> dict[str, Any]:
        cells = {}
        for cell in row.cells:
            if cell.kind != "table":
                at = row.pointer(cell)
                columns.setdefault(at, {"at": at, "label": unseen.spelt(cell.column or "")})
                shown = readable.words(cell.value) if cell.kind == "fixed" else tables.initial(cell)
                cells[at] = [self._control(cell), shown, self.positions[cell.path]]
        inner = {at: self.table(table) for at, table in row.tables.items()}
        title = row.group.title and unseen.spelt(str(row.group.title))
        return {"cells": cells} | {k: v for k, v in (("tables", inner), ("title", title)) if v}

    def _control(self, cell: Field) -> int:
        options = [unseen.spelt(readable.words(option)) for option in cell.options]
        control = json.dumps({"kind": cell.kind, "options": options, "hint": _hint(cell)})
        return self.controls.setdefault(control, len(self.controls))


def _hint(own: Field) -> str:
    usual = {"date": "YYYY-MM-DD", "lines": "One on each line", "json": "JSON"}.get(own.kind, "")
    return unseen.spelt(text.clip(str(own.hint or usual), LONGEST_HINT))
