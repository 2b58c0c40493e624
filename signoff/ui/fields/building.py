"""From a proposal and its schema to a form's fields."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

from signoff.domain import rows
from signoff.domain.json_values import words_in
from signoff.domain.schemas import Schema
from signoff.formats.breakpoint import TOOL_CALLS
from signoff.ui.base import readable
from signoff.ui.fields import read_numbers, schemas
from signoff.ui.fields.entries import label as entry_label
from signoff.ui.fields.fields import Field, Group, Kind, Path, is_date
from signoff.ui.fields.schemas import resolve

MAX_TOP_FIELDS = 150
"""A form has no more top-level fields than this."""
MAX_FIELDS = 300
"""A browser stalls on more, so a list or a record that would pass it is edited as JSON."""
CELLS_A_FIELD = 60
"""So many cells of a table count as one field."""
MAX_DEPTH = 7
MAX_GUESSED_COLUMNS = 12
"""With no schema, a row has a cell for each key of the other rows, if there are no more."""
LONG_TEXT = 80
_LIMITS = ("minItems", "maxItems")
_EXAMPLES = {"datetime": "2027-01-31T09:30:00", "time": "09:30:00"}


def fields_of(
    data: Mapping[str, Any], schema: Schema | None, kinds: Mapping[str, str] | None = None
) -> list[Field]:
    """`kinds` are those of `Question.kinds`."""
    root = schema or {}
    top = resolve(root, root)[0]
    parts = list(islice(_Part(root).members(data, top), MAX_TOP_FIELDS))
    found: list[Field] = []
    room = (MAX_FIELDS - len(parts)) * CELLS_A_FIELD
    for part in parts:
        own = part.fields(room + CELLS_A_FIELD)
        room += CELLS_A_FIELD - sum(map(_size, own))
        found += own
    return [_of_kind(each, (kinds or {}).get(each.dotted)) for each in found]


def defaults(schema: Schema, root: Schema | None = None, depth: int = 0) -> dict[str, Any]:
    """What a form for `schema` starts with. A nested object is there, so that it gets fields."""
    root = root or schema
    found = {}
    for key, member, _ in schemas.members({}, resolve(schema, root)[0], root):
        is_nested = "properties" in member and depth < 2
        found[key] = member.get("default", defaults(member, root, depth + 1) if is_nested else None)
    return found


def labels(data: Mapping[str, Any], schema: Schema | None) -> dict[str, str]:
    """What to call each top-level field that a reviewer is shown."""
    root = schema or {}
    shown = schemas.members(data, resolve(root, root)[0], root)
    return {key: schemas.title(key, member) for key, member, _ in shown}


def _size(field: Field) -> int:
    return 1 if field.is_cell else CELLS_A_FIELD


class _Alike:
    """What the entries of a list have in one place."""

    def __init__(self, values: Sequence[Any] = ()) -> None:
        self.values, self._members = values, dict[str, _Alike]()

    def member(self, key: str) -> "_Alike":
        if key not in self._members:
            self._members[key] = _Alike([v.get(key) for v in self.values if isinstance(v, dict)])
        return self._members[key]

    @cached_property
    def guessed(self) -> Schema:
        return schemas.guessed(self.values)

    @cached_property
    def has_fractions(self) -> bool:
        return any(map(readable.has_fraction, self.values))


@dataclass(frozen=True)
class _Part:
    """One value in a proposal."""

    root: Schema
    path: Path = ()
    label: str = ""
    value: Any = None
    schema: Schema = dataclasses.field(default_factory=dict)
    nullable: bool = True
    required: bool = False
    within: tuple[Group, ...] = ()
    alike: _Alike = dataclasses.field(default_factory=_Alike)
    column: str | None = None
    """As `Field.column`, and empty for a row."""

    def members(self, record: Mapping[str, Any], schema: Schema) -> Iterator["_Part"]:
        is_cell = self.column is not None
        for key, member, nullable in schemas.members(record, schema, self.root, read_only=is_cell):
            value, alike = record.get(key), self.alike.member(key)
            if member.get("readOnly") and not readable.tells_rows_apart(value):
                continue
            label = schemas.title(key, member)
            if value in (None, []) and schemas.says_nothing(member):
                member = {**member, **alike.guessed}
            yield _Part(
                self.root,
                (*self.path, key),
                f"{self.label} › {label}" if self.path else label,
                value,
                member,
                nullable,
                # A schema may require a key and still allow null there.
                key in schemas.required(schema) and not nullable,
                self.within,
                alike,
                (f"{self.column} › {label}" if self.column else label) if is_cell else None,
            )

    def fields(self, room: int) -> list[Field]:
        """Its parts' fields, or one of its own if it has none or they take too much room."""
        nested, left = list[Field](), room
        if len(self.path) < MAX_DEPTH:
            for each in self._of_list(room) or self._of_record(room):
                if (left := left - _size(each)) < 0:
                    return [self._field()]
                nested.append(each)
        return nested or [self._field()]

    def _of_record(self, room: int) -> Iterator[Field]:
        record, schema = self.value, self.schema
        if isinstance(record, dict):
            schema = schemas.of_record(record, schema, self.root)
            shown = (record.get(key) for key, *_ in schemas.members(record, schema, self.root))
            gist = (word for value in shown for word in words_in(value))
            group = Group(self.path, self.label, gist=tuple(islice(gist, 6)))
        elif record is None and schema.get("properties") and self._may_begin():
            title = schema.get("title") if self.column == "" else None
            if self._is_new:
                schema = schemas.with_default_in_members(schema)
            record, group = {}, Group(self.path, self.label, start=self._start(schema), title=title)
        else:
            return
        inside = replace(self, within=() if self._is_call else (*self.within, group))
        for member in inside.members(record, schema):
            yield from member.fields(room)
        is_optional = self.nullable and "properties" in schema and group.gist
        if (is_optional or (group.is_entry and not self.required)) and group.start is None:
            label, column = f"Remove {self.label}", self.column and f"Remove {self.column}"
            if inside.within and all(each.start is None for each in self.within):
                yield Field(self.path, label, "remove", False, within=inside.within, column=column)

    def _of_list(self, room: int) -> Iterator[Field] | None:
        entries = [] if self.value is None else self.value
        if not rows.are_records(entries):
            return None
        item = resolve(self.schema.get("items"), self.root)[0]
        blanks = schemas.kinds_of_record(item, self.root)
        return self._entries(entries, item, blanks, room) if entries or blanks else None

    def _entries(
        self, entries: list[Any], item: Schema, blanks: list[Schema], room: int
    ) -> Iterator[Field]:
        """The entries, and then a blank one of each kind that can be added."""
        fixed = self.schema.get("prefixItems") or []
        is_fixed, alike = bool(fixed) or self._is_call, _Alike(entries)
        within = () if self._is_call else (*self.within, Group(self.path, self.label, is_list=True))

        def entry(index: int, value: Any, schema: Schema) -> Iterator[Field]:
            path, label = (*self.path, index), entry_label(self.label, index + 1)
            column = self.column and entry_label(self.column, index + 1) if is_fixed else ""
            own = (path, label, value, schema, False, is_fixed, within, alike, column)
            return _Part(self.root, *own)._of_record(room)

        absent: dict[str, None] = {}
        if not is_fixed:
            limits = {key: self.schema[key] for key in _LIMITS if key in self.schema}
            table = Field(self.path, self.label, "table", entries, within=within, rules=limits)
            yield replace(table, hint=self.schema.get("description"), column=self.column)
            if not blanks and "properties" in alike.guessed:
                blanks, columns = [alike.guessed], alike.guessed["properties"]
                absent = dict.fromkeys(columns if len(columns) <= MAX_GUESSED_COLUMNS else ())
        for index, value in enumerate(entries):
            own = resolve(fixed[index], self.root)[0] if index < len(fixed) else item
            yield from entry(index, absent | value, own)
        for index, blank in enumerate([] if is_fixed else blanks, len(entries)):
            yield from entry(index, None, blank)

    @property
    def _is_call(self) -> bool:
        """At a breakpoint, tool calls stay as many as they are, and only have their arguments."""
        is_there = self.value is not None
        return is_there and self.path[0] == TOOL_CALLS and self.path[2:] in ((), ("args",))

    @property
    def _is_new(self) -> bool:
        return any(group.start is not None for group in self.within)

    def _may_begin(self) -> bool:
        """A model may refer to itself, so blank records end somewhere."""
        return sum(group.start is not None for group in self.within) < 2

    def _start(self, schema: Schema) -> dict[str, Any]:
        start: dict[str, Any] = {}
        for key, member, nullable in schemas.members({}, schema, self.root):
            is_needed = key in schemas.required(schema) or schemas.GUESSED in schema
            if member.get("default") and rows.are_records(member["default"]):
                start[key] = []  # Its table shows no rows.
            elif "default" in member:
                start[key] = schemas.as_declared(member["default"], member, self.root)
            elif is_needed and member.get("type") == "array" and not nullable:
                start[key] = []
            elif is_needed and (nullable or schemas.GUESSED in schema):
                start[key] = None
        return start

    def _field(self) -> Field:
        schema, root = self.schema, self.root
        kind, options, numbers = _kind(self.value, schema, root, self.nullable)
        example = _EXAMPLES.get(str(schema.get("format")).replace("-", ""))
        is_new = self._is_new
        if is_new and schema.get("default") not in (None, "", [], {}):
            example = f"{readable.words(schema['default'])}, if left blank"
        is_declared = not (schemas.GUESSED in schema or schemas.says_nothing(schema))
        rules = {**schema, "$defs": root.get("$defs", {})} if is_declared else None
        has_fractions = readable.has_fraction(self.value) or self.alike.has_fractions
        return Field(
            self.path,
            self.label,
            "fixed" if schema.get("readOnly") else kind,
            self.value,
            options,
            self.nullable,
            (example if is_new else None) or schema.get("description") or example,
            self.required,
            within=self.within,
            numbers=numbers if is_declared or kind == "lines" else None,
            rules=rules if len(self.path) > 1 else None,
            column=self.column,
            has_cents=has_fractions and readable.is_money(str(self.path[-1])),
        )


def _kind(
    value: Any, schema: Schema, root: Schema, nullable: bool
) -> tuple[Kind, list[Any], str | None]:
    """A field's widget, `options` and `numbers`. A value that does not fit is shown as it is."""
    declared = schema.get("type")
    options = schemas.options(schema, root)
    if options is not None and (value is None or "const" not in schema):
        return "one", _options_with(options, [value]), None
    branches = schemas.branches(schema, root)
    if any(each.get("format") == "decimal" for each in branches) and (
        value is None or (isinstance(value, str) and read_numbers.PLAIN.fullmatch(value))
    ):
        return "decimal", [], None
    types = {str(each.get("type")) for each in branches}
    numbers = next((name for name in ("number", "integer") if name in types), None)
    if value is None and types and "string" not in types:
        return ("integer" if types == {"integer", "number"} else "json"), [], None
    entry = resolve(schema.get("items"), root)[0]
    entry_type, entries = entry.get("type", "string"), value or []
    match schemas.type_of(value) or declared or "string":
        case "boolean" if value is None or (declared and nullable):
            return "one", [True, False], None
        case "boolean":
            return "switch", [], None
        case "integer" | "number" as found:
            is_whole = "integer" in (declared, declared or found)
            is_strict = declared == "integer" and type(value) is not float
            return ("integer" if is_whole else "number"), [], "integer" if is_strict else None
        case "string" if declared in (None, "string"):
            return _text_kind(value or "", schema.get("format")), [], numbers
        case "array" if (listed := schemas.options(entry, root)) and None not in entries:
            return "many", _options_with(listed, entries), None
        case "array" if entry_type == "string" and _fits_lines(entries):
            return "lines", [], None
        case "array" if entry_type in ("integer", "number") and _are_numbers(entries):
            return "lines", [], entry_type
    return "json", [], None


def _text_kind(value: str, declared: str | None) -> Kind:
    if declared == "multiline" or "\n" in value:
        return "paragraph"
    if declared == "date" and (not value or is_date(value)):
        return "date"
    if declared == "uri":
        return "link"
    return "paragraph" if len(value) > LONG_TEXT else "text"


def _of_kind(field: Field, kind: str | None) -> Field:
    """A path stands for every row of a list, so its kind counts only for a value that fits it."""
    if kind in ("bytes", "object") and field.value and field.kind in ("text", "paragraph", "lines"):
        return replace(field, kind="fixed")
    is_blank = field.value is None and field.kind == "text"
    if not (isinstance(field.value, str) or is_blank) or field.options:
        return field
    if kind == "decimal" and (is_blank or read_numbers.PLAIN.fullmatch(field.value)):
        return replace(field, kind="decimal")
    if kind == "date" and (is_blank or is_date(field.value)):
        return replace(field, kind="date")
    return replace(field, hint=field.hint or _EXAMPLES[kind]) if kind in _EXAMPLES else field


def _options_with(options: Sequence[Any], values: Sequence[Any]) -> list[Any]:
    extra = [value for value in values if value not in options]
    return [option for option in [*options, *extra] if option is not None]


def _are_numbers(entries: Sequence[Any]) -> bool:
    return all(type(entry) in (int, float) for entry in entries)


def _fits_lines(entries: Sequence[Any]) -> bool:
    return all(
        isinstance(entry, str) and entry.strip().splitlines() == [entry] for entry in entries
    )
