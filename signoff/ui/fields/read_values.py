"""From what was typed in a form's widgets to changes of the proposal.

A field counts as changed only if its widget no longer holds what it was given. So whatever a
widget cannot represent exactly, an untouched one alters nothing.
"""

import copy
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from signoff.domain.schemas import Schema
from signoff.domain.words import counted
from signoff.errors import InvalidAnswer
from signoff.formats.changes import check_whole
from signoff.ui.fields import entries, read_numbers, tables
from signoff.ui.fields.fields import Field, is_date
from signoff.ui.fields.tables import Held, Row, Table

FILL_IN = "Fill this in."
EMPTY_ROW = "This row is empty. Fill it in, or remove it."
_GONE = object()


class _RowFaults(InvalidAnswer):
    """Its `fields` are by pointer."""


def changes(data: Mapping[str, Any], typed: Sequence[tuple[Field, Any]]) -> dict[str, Any]:
    """The top-level fields whose widgets were changed, each with its whole new value.

    Faults are by top-level field. Each nested one has a line, which begins with its label.
    Those in a table's rows have keys of their own: see `tables.fault_key`.
    """
    changed: dict[str, Any] = {}
    faults: dict[str, list[str]] = {}
    first = None
    cells = [field for field, _ in typed if field.is_cell]
    for field, held in _to_send([pair for pair in typed if not pair[0].is_cell]):
        try:
            if field.kind == "table":
                value = _rows(Table.of(field, cells), tables.load(held), field.label)
            else:
                value = _value(field, held)
        except _RowFaults as error:
            faults |= {tables.fault_key(field, at): [said] for at, said in error.fields.items()}
            first = first or str(error)
        except InvalidAnswer as error:
            said = f"{field.label}: {error}"
            faults.setdefault(field.name, []).append(said if len(field.path) > 1 else str(error))
            first = first or said
        else:
            if field.name not in changed:
                changed[field.name] = copy.deepcopy(data.get(field.name))
            _put(changed, field, value)
    if first:
        raise InvalidAnswer(first, {name: "\n".join(lines) for name, lines in faults.items()})
    changed = _without_gone(changed)
    # To Python, 2 equals 2.0 and 1 equals True. To a tool they may differ.
    return {n: value for n, value in changed.items() if _spelt(value) != _spelt(data.get(n))}


def parse(field: Field, held: Any) -> Any:
    """The JSON value for what the widget holds."""
    match field.kind:
        case "text" if field.numbers and read_numbers.looks_like_one(held, field.numbers):
            if field.value:  # It was text, and stays so.
                return read_numbers.numeral(held, field.value)
            return read_numbers.number(held, prefer_whole=True)
        case "text" | "link" | "paragraph":
            held = with_line_ends_of(field.value, held)
            return held if held.strip() or field.keeps_type or not field.nullable else None
        case "decimal":
            return read_numbers.numeral(held, field.value) if held.strip() else None
        case "integer" | "number":
            return _number(field, held, field.value) if held.strip() else None
        case "fixed":
            return field.value
        case "lines" if field.numbers and held.lstrip().startswith("["):
            return read_json(held)
        case "lines":
            lines = [line.strip() for line in held.splitlines() if line.strip()]
            if not field.numbers:
                return lines
            shown = {str(each): each for each in field.value or []}
            return [shown[n] if n in shown else _number(field, n, None) for n in lines]
        case "many":
            return [field.options[index] for index in held]
        case _ if held is None:
            return None
        case "date" if isinstance(held, str):  # In a table, a date is typed.
            if not is_date(held):
                raise InvalidAnswer("Type a date as year, month and day, such as 2027-01-31.")
            return held
        case "date":
            return held.isoformat()
        case "one" | "choice":
            return field.options[held]
        case "json":
            is_kept = field.keeps_type and isinstance(field.value, list | dict)
            return read_json(held) if held.strip() else type(field.value)() if is_kept else None
        case _:
            return held


def _number(field: Field, typed: str, shown: Any) -> int | float:
    is_whole = "integer" in (field.kind, field.numbers) or type(shown) is int
    number = read_numbers.number(typed, shown, prefer_whole=is_whole)
    if field.numbers == "integer" and type(number) is not int:
        raise InvalidAnswer("This must be a whole number.")
    return number


def read_json(words: str) -> Any:
    try:
        return json.loads(words)
    except (ValueError, RecursionError):
        raise InvalidAnswer("That is not valid JSON; text needs double quotes.") from None


def _rows(table: Table, held: Held, label: str) -> list[Any]:
    """The rows as they stand on the screen. One that was not typed in is the proposal's own."""
    rows: list[Any] = []
    faults: dict[str, str] = {}
    first = None
    for id, own in table.kept(held):
        try:
            rows.append(_row(table.row(id), own, entries.label(label, len(rows) + 1)))
        except _RowFaults as error:
            rows.append(None)
            faults |= {f"/{id}{at}": said for at, said in error.fields.items()}
            first = first or str(error)
    if first:
        raise _RowFaults(first, faults)
    if table.field.keeps_type or table.field.is_checked:
        _check_count(len(rows), table.field)
    return rows


def _row(row: Row, held: Held, label: str) -> Any:
    if not (held or row.is_blank):
        return row.start
    record, faults, first = copy.deepcopy(row.start), dict[str, str](), None
    to_send = list(_to_send(row.typed(held)))
    if row.is_blank and not to_send:
        raise _RowFaults(f"{label}: {EMPTY_ROW}", {"": EMPTY_ROW})
    for cell, typed in to_send:
        at, name = row.pointer(cell), f"{label} › {cell.column}"
        try:
            inner = row.tables.get(at)
            value = _rows(inner, typed, name) if inner else _value(cell, typed)
            _put(record, cell, value, len(row.path))
        except _RowFaults as error:
            faults |= {f"{at}{inside}": said for inside, said in error.fields.items()}
            first = first or str(error)
        except InvalidAnswer as error:
            faults[at] = str(error)
            first = first or f"{name}: {error}"
    if first:
        raise _RowFaults(first, faults)
    return record


def _check_count(count: int, table: Field) -> None:
    """A limit that the proposal itself breaks is waived."""
    least, most = ((table.rules or {}).get(key) for key in ("minItems", "maxItems"))
    if isinstance(least, int) and count < least and not 0 < len(table.value) < least:
        raise InvalidAnswer(f"It needs at least {counted(least, 'row')}.")
    if isinstance(most, int) and count > most >= len(table.value):
        raise InvalidAnswer(f"It takes at most {counted(most, 'row')}.")


def _to_send(typed: Sequence[tuple[Field, Any]]) -> Iterator[tuple[Field, Any]]:
    """What was changed, and what a new record requires. Nothing inside a removed one counts."""
    removed = {field.path for field, held in typed if field.kind == "remove" and held}
    begun = {
        group.path
        for field, held in typed
        if held != field.initial and str(held).strip()
        for group in field.within
    }
    for field, held in typed:
        if any(group.path in removed and group.path != field.path for group in field.within):
            continue
        if field.is_proposed or field.kind in ("remove", "table"):
            if held != field.initial:
                yield field, held
        elif field.within[-1].path in begun and (field.required or held != field.initial):
            yield field, held


def _value(field: Field, held: Any) -> Any:
    if field.kind == "remove":
        return _GONE if field.within[-1].is_entry else None
    value = parse(field, held)
    if field.required and not field.is_proposed and not str("" if value is None else value).strip():
        raise InvalidAnswer(FILL_IN)
    # The desk would refuse it too, but could name only the top-level field.
    is_checked = (field.keeps_type or field.is_checked) and field.kind != "decimal"
    rules = field.rules if is_checked else None
    if rules and (field.value is None or not _broken(field.value, rules)):
        if value is None and not field.nullable and field.keeps_type:
            raise InvalidAnswer(FILL_IN)
        if value is not None and (fault := _broken(value, rules)):
            raise InvalidAnswer(fault)
    return value


def _broken(value: Any, rules: Schema) -> str | None:
    try:
        check_whole({"this": value}, {"properties": {"this": rules}, "$defs": rules["$defs"]})
    except InvalidAnswer as error:
        return str(error)
    return None


def _put(record: dict[str, Any], field: Field, value: Any, skip: int = 0) -> None:
    """`record` is `skip` steps along the field's path.

    Entries keep their positions until the end, so a gap holds `_GONE`.
    """
    groups = {group.path: group for group in field.within}
    holder: Any = record
    for depth, step in enumerate(field.path[skip:-1], skip + 1):
        if isinstance(step, int):
            holder += [_GONE] * (step + 1 - len(holder))
        if (part := holder[step] if isinstance(step, int) else holder.get(step)) in (None, _GONE):
            group = groups[field.path[:depth]]
            part = holder[step] = [] if group.is_list else copy.deepcopy(group.start)
        holder = part
    holder[field.path[-1]] = value


def _without_gone(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_gone(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return [_without_gone(entry) for entry in value if entry is not _GONE]
    return value


def with_line_ends_of(original: Any, words: str) -> str:
    """A browser's text area turns each CR LF into LF at the first key."""
    if isinstance(original, str) and 0 < original.count("\n") == original.count("\r\n"):
        return re.sub(r"\r?\n", "\r\n", words)
    return words


def _spelt(value: Any) -> str:
    return json.dumps(value, sort_keys=True)
