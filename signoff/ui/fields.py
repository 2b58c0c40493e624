"""From a proposal and its schema to a form's fields, and from what was typed back to changes.

A field counts as changed only if its widget no longer holds what it was given. So whatever a
widget cannot represent exactly, an untouched one alters nothing.
"""

import copy
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import islice
from typing import Any, Literal

from signoff.errors import InvalidAnswer
from signoff.ui import numerals, wording

Kind = Literal[
    "text", "link", "paragraph", "lines", "json",
    "integer", "number", "date", "switch", "one", "many", "choice",
    "decimal", "fixed",
]  # fmt: skip
"""A "decimal" is a number that travels as text."""
Schema = Mapping[str, Any]
Path = tuple[str | int, ...]

MAX_FIELDS = 150
"""A browser chokes on more. A form ends before the top-level field that would pass it."""
MAX_NESTED_FIELDS = 40
MAX_DEPTH = 4
LONG_TEXT = 80
_EXAMPLES = {"datetime": "2027-01-31T09:30:00", "time": "09:30:00"}


@dataclass(frozen=True)
class Field:
    path: Path
    label: str
    kind: Kind
    value: Any
    options: Sequence[Any] = ()
    nullable: bool = True
    hint: str | None = None
    required: bool = False
    call: int = 0
    """Among several tool calls, the number of the one that it belongs to."""
    keeps_type: bool = False
    """Whether emptying a text, a list or a mapping gives an empty one, and not null."""

    @property
    def name(self) -> str:
        """The top-level field that this is, or is part of."""
        return str(self.path[0])

    @property
    def dotted(self) -> str:
        """Its path without positions in lists, as the desk names it."""
        return ".".join(step for step in self.path if isinstance(step, str))

    @property
    def is_lacking(self) -> bool:
        return self.required and self.value in (None, "")

    @property
    def initial(self) -> Any:
        """The value as its widget holds it. A choice is held as an index into `options`."""
        value = self.value
        match self.kind:
            case "text" | "link" | "paragraph" | "decimal":
                return value or ""
            case "lines":
                return "\n".join(value or [])
            case "many":
                return [self.options.index(entry) for entry in value or []]
            case _ if value is None:
                return "" if self.kind in ("json", "integer", "number") else None
            case "date":
                return date.fromisoformat(value) if value else None
            case "one" | "choice":
                return self.options.index(value)
            case "json" | "integer" | "number":
                return json.dumps(value, indent=2, ensure_ascii=False)
            case "switch" | "fixed":
                return value

    def restore(self, saved: Any) -> Any:
        """What its widget holds for a draft, which may be from a widget of another kind."""
        if self.kind == "date" and isinstance(saved, str):
            return date.fromisoformat(saved) if _is_date(saved) else None
        if isinstance(self.initial, str) and not isinstance(saved, str):
            return "" if saved is None else str(saved)
        return saved

    def parse(self, held: Any) -> Any:
        """The JSON value for what the widget holds."""
        match self.kind:
            case "text" | "link" | "paragraph":
                held = _with_line_ends_of(self.value, held)
                return held if held.strip() or self.keeps_type or not self.nullable else None
            case "decimal":
                return numerals.numeral(held, self.value) if held.strip() else None
            case "integer" | "number" if not held.strip():
                return None
            case "integer" | "number":
                is_whole = self.kind == "integer" or type(self.value) is int
                return numerals.number(held, self.value, prefer_whole=is_whole)
            case "fixed":
                return self.value
            case "lines":
                return [line.strip() for line in held.splitlines() if line.strip()]
            case "many":
                return [self.options[index] for index in held]
            case _ if held is None:
                return None
            case "date":
                return held.isoformat()
            case "one" | "choice":
                return self.options[held]
            case "json":
                is_kept = self.keeps_type and isinstance(self.value, list | dict)
                return read_json(held) if held.strip() else type(self.value)() if is_kept else None
            case _:
                return held


def fields_of(
    data: Mapping[str, Any], schema: Schema | None, kinds: Mapping[str, str] | None = None
) -> list[Field]:
    """`kinds` are those of `Question.kinds`."""
    root = schema or {}
    found = list(islice(_members(data, resolve(root, root)[0], root, (), ""), MAX_FIELDS + 1))
    cut = found[-1].name if len(found) > MAX_FIELDS else None
    return [_of_kind(f, (kinds or {}).get(f.dotted)) for f in found if f.name != cut]


def defaults(schema: Schema, root: Schema | None = None, depth: int = 0) -> dict[str, Any]:
    """What a form for `schema` starts with. A nested object is there, so that it gets fields."""
    root = root or schema
    found = {}
    for key, member, _ in _shown({}, resolve(schema, root)[0], root):
        is_nested = "properties" in member and depth < MAX_DEPTH - 2
        found[key] = member.get("default", defaults(member, root, depth + 1) if is_nested else None)
    return found


def labels(data: Mapping[str, Any], schema: Schema | None) -> dict[str, str]:
    """What to call each top-level field that a reviewer is shown."""
    root = schema or {}
    return {
        key: _title(key, member) for key, member, _ in _shown(data, resolve(root, root)[0], root)
    }


def changes(data: Mapping[str, Any], typed: Sequence[tuple[Field, Any]]) -> dict[str, Any]:
    """The top-level fields whose widgets were changed, each with its whole new value."""
    changed: dict[str, Any] = {}
    for field, held in typed:
        if held == field.initial:
            continue
        try:
            value = field.parse(held)
        except InvalidAnswer as error:
            raise InvalidAnswer(f"{field.label}: {error}", {field.name: str(error)}) from None
        holder: Any = changed
        holder.setdefault(field.name, copy.deepcopy(data.get(field.name)))
        for step in field.path[:-1]:
            holder = holder[step]
        holder[field.path[-1]] = value
    # To Python, 2 equals 2.0 and 1 equals True. To a tool they may differ.
    return {n: value for n, value in changed.items() if _spelt(value) != _spelt(data.get(n))}


def read_json(words: str) -> Any:
    try:
        return json.loads(words)
    except (ValueError, RecursionError):
        raise InvalidAnswer("That is not valid JSON; text needs double quotes.") from None


def _with_line_ends_of(original: Any, words: str) -> str:
    """A browser's text area turns each CR LF into LF at the first key."""
    if isinstance(original, str) and 0 < original.count("\n") == original.count("\r\n"):
        return re.sub(r"\r?\n", "\r\n", words)
    return words


def _of_kind(field: Field, kind: str | None) -> Field:
    """A path stands for every row of a list, so its kind counts only for a value that fits it."""
    if kind in ("bytes", "object") and field.value and field.kind in ("text", "paragraph", "lines"):
        return replace(field, kind="fixed")
    if not isinstance(field.value, str) or field.options:
        return field
    if kind == "decimal" and numerals.PLAIN.fullmatch(field.value):
        return replace(field, kind="decimal")
    if kind == "date" and _is_date(field.value):
        return replace(field, kind="date")
    return replace(field, hint=field.hint or _EXAMPLES[kind]) if kind in _EXAMPLES else field


def _spelt(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def _members(
    data: Mapping[str, Any], schema: Schema, root: Schema, path: Path, prefix: str
) -> Iterator[Field]:
    for key, member, nullable in _shown(data, schema, root):
        label = prefix + _title(key, member)
        found = _fields(data.get(key), member, nullable, root, (*path, key), label)
        # A schema may require a key and still allow null there.
        listed = isinstance(required := schema.get("required"), list) and key in required
        if listed and not nullable and found[0].path == (*path, key):
            found = [replace(found[0], required=True)]
        yield from found


def _shown(
    data: Mapping[str, Any], schema: Schema, root: Schema
) -> Iterator[tuple[str, Schema, bool]]:
    properties = schema.get("properties", {})
    for key in dict.fromkeys([*properties, *data]):
        member, nullable = resolve(properties.get(key), root)
        if not member.get("readOnly"):
            yield key, member, nullable


def _fields(
    value: Any, schema: Schema, nullable: bool, root: Schema, path: Path, label: str
) -> list[Field]:
    entry_schema = resolve(schema.get("items"), root)[0]
    nested: list[Field] = []
    if isinstance(value, dict) and len(path) < MAX_DEPTH:
        members = _members(value, schema, root, path, f"{label} › ")
        nested = list(islice(members, MAX_NESTED_FIELDS + 1))
    elif isinstance(value, list) and len(path) < MAX_DEPTH and _all(value, dict):
        for index, entry in enumerate(value[: MAX_NESTED_FIELDS + 1]):
            nested += _members(entry, entry_schema, root, (*path, index), f"{label} {index + 1} › ")
    if 0 < len(nested) <= MAX_NESTED_FIELDS:
        return nested
    kind, options = _kind(value, schema, entry_schema, nullable)
    return [Field(path, label, kind, value, options, nullable, schema.get("description"))]


def _kind(
    value: Any, schema: Schema, entry_schema: Schema, nullable: bool
) -> tuple[Kind, list[Any]]:
    """The widget for a field. A value that does not fit its schema is still shown as it is."""
    declared = schema.get("type")
    if "enum" in schema:
        return "one", _with(schema["enum"], [value])
    match _type_of(value) or declared or "string":
        case "boolean" if value is None or (declared and nullable):
            return "one", [True, False]
        case "boolean":
            return "switch", []
        case "integer" | "number" as found:
            return ("integer" if "integer" in (declared, declared or found) else "number"), []
        case "string" if declared in (None, "string"):
            return _text_kind(value or "", schema.get("format")), []
        case "array" if "enum" in entry_schema and None not in (value or []):
            return "many", _with(entry_schema["enum"], value or [])
        case "array" if entry_schema.get("type", "string") == "string" and _fits_lines(value or []):
            return "lines", []
    return "json", []


def _text_kind(value: str, declared: str | None) -> Kind:
    if declared == "multiline" or "\n" in value:
        return "paragraph"
    if declared == "date" and (not value or _is_date(value)):
        return "date"
    if declared == "uri":
        return "link"
    return "paragraph" if len(value) > LONG_TEXT else "text"


def resolve(schema: Any, root: Schema) -> tuple[Schema, bool]:
    """Follow `$ref` and unwrap "this or null". Also say whether null is allowed."""
    found = dict(schema) if isinstance(schema, Mapping) else {}
    nullable = not found
    for _ in range(10):  # references can form a loop
        if "$ref" in found:
            target: Any = root
            for step in found.pop("$ref").split("/")[1:]:
                target = target.get(step) if isinstance(target, Mapping) else None
            if isinstance(target, Mapping):  # its title names a class, not this field
                found = {key: target[key] for key in target if key != "title"} | found
        elif branches := found.pop("anyOf", None) or found.pop("oneOf", None):
            real = [b for b in branches if isinstance(b, Mapping) and b.get("type") != "null"]
            nullable = nullable or len(real) < len(branches)
            found = {**real[0], **found} if len(real) == 1 else found
        elif isinstance(found.get("type"), list):
            found["anyOf"] = [{"type": name} for name in found.pop("type")]
    return found, nullable


def _title(key: str, schema: Schema) -> str:
    title = schema.get("title")
    # Pydantic's default title is the name in Title Case.
    made_up = not title or title == key.replace("_", " ").title()
    return wording.field_name(key) if made_up else str(title)


def _type_of(value: Any) -> str | None:
    names = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array"}
    return None if value is None else names.get(type(value), "object")


def _with(options: Sequence[Any], values: Sequence[Any]) -> list[Any]:
    extra = [value for value in values if value not in options]
    return [option for option in [*options, *extra] if option is not None]


def _all(entries: Sequence[Any], kind: type) -> bool:
    return all(isinstance(entry, kind) for entry in entries)


def _fits_lines(entries: Sequence[Any]) -> bool:
    return _all(entries, str) and all(entry.strip().splitlines() == [entry] for entry in entries)


def _is_date(value: str) -> bool:
    try:
        return date.fromisoformat(value).isoformat() == value
    except ValueError:
        return False
