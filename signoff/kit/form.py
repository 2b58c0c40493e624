"""The fields under review: what they are called, what they may hold, and what is wrong."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from signoff.domain import schemas
from signoff.domain.json_values import json_type
from signoff.kit.hooks import Data
from signoff.kit.parsing.replies import any_of
from signoff.kit.values import is_blank, to_json

_BOUNDS = {"ge": "minimum", "le": "maximum", "gt": "exclusiveMinimum", "lt": "exclusiveMaximum"}
# How Pydantic's messages begin, as in "Input should be…". The field's title takes their place.
_PYDANTIC_SUBJECTS = ("Input", "String", "List", "Decimal input", "URL")


class _SchemaForPeople(GenerateJsonSchema):
    def get_title_from_name(self, name: str) -> str:
        return sentence_case(name)

    def decimal_schema(self, schema: core_schema.DecimalSchema) -> JsonSchemaValue:
        bounds = {_BOUNDS[key]: to_json(bound) for key, bound in schema.items() if key in _BOUNDS}
        return {"type": "number", **bounds}


def sentence_case(name: str) -> str:
    """Both "due_date" and "DueDate" give "Due date". `words.humanize` would keep capitals."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).strip().capitalize()


class Form:
    """A record's fields, described by a JSON Schema."""

    def __init__(self, schema: Mapping[str, Any], aliases: Mapping[str, str] | None = None) -> None:
        properties = {
            name: {"title": sentence_case(name), **_as_mapping(shape)}
            for name, shape in schema.get("properties", {}).items()
        }
        self.schema = {**schema, "properties": properties}
        self.shapes = {name: self._flatten(shape) for name, shape in properties.items()}
        """For each field, its schema without references or the choice of null."""
        self.editable = [name for name, shape in self.shapes.items() if not shape.get("readOnly")]
        self._required = [name for name in schema.get("required", []) if name in self.shapes]
        self.names = {alias.lower(): name for alias, name in (aliases or {}).items()}
        """What people call each editable field, in lower case."""
        for name in self.editable:
            for called in (self.title(name), sentence_case(name), name):
                self.names[called.lower()] = name

    def title(self, name: str) -> str:
        return str(self.shapes[name]["title"])

    def fits(self, name: str, value: Any) -> bool:
        """Whether `value` has the field's JSON type. Ranges and patterns are for `check`."""
        return value is None or _has_type(value, self.shapes[name])

    def takes_null(self, name: str) -> bool:
        """Whether the field's schema names null as one of its values."""
        shape = schemas.followed(self.schema["properties"][name], self.schema)
        choices = [shape, *map(_as_mapping, [*shape.get("anyOf", ()), *shape.get("oneOf", ())])]
        return any("null" in one.get("type", ()) or None in one.get("enum", ()) for one in choices)

    def forbids_null(self, name: str) -> bool:
        return any(fault.path for fault in schemas.validator(self.schema).iter_errors({name: None}))

    def check(self, data: Data) -> tuple[Data, dict[str, str]]:
        """The data as it would be saved, and a question or sentence for each field at fault."""
        nulls = {n for n in self._required if data.get(n) is None and self.takes_null(n)}
        errors = {name: ask for name, ask in self._missing(data).items() if name not in nulls}
        filled = {name: value for name, value in data.items() if value is not None or name in nulls}
        for fault in schemas.validator(self.schema, checks_formats=False).iter_errors(filled):
            if [*fault.schema_path] != ["required"]:
                path, message = tuple(fault.path), f"{fault.message[:200]}."
                if fault.validator == "not" and not fault.validator_value:
                    message = "This is not allowed, so leave it blank."
                if len(path) > 1:
                    message = self._nested(path, message, is_missing=False)
                self._note(errors, path, message)
        return data, errors

    def _missing(self, data: Data) -> dict[str, str]:
        return {
            name: self.shapes[name].get("question", f"What is the {self.title(name).lower()}?")
            for name in self._required
            # An empty list is an answer; an empty text is not.
            if is_blank(data.get(name)) and data.get(name) != []
        }

    def _note(self, errors: dict[str, str], path: tuple[int | str, ...], message: str) -> None:
        """A fault of the whole record has the key "". Those inside a field get a line each."""
        name = str(path[0]) if path and path[0] in self.shapes else self._only_named(message)
        if name not in errors:
            errors[name] = message
        elif len(path) > 1 and errors[name].count("\n") < 20:
            errors[name] += f"\n{message}"

    def _only_named(self, message: str) -> str:
        """A sentence about just one field is that field's own."""
        mentions = filter(None, re.findall(any_of(self.names), message.lower()))
        named = {self.names[each] for each in mentions if each in self.names}
        return named.pop() if len(named) == 1 else ""

    def _nested(self, path: tuple[int | str, ...], message: str, *, is_missing: bool) -> str:
        """A fault inside a field, after its place as the form labels it: "Jobs 2 › Start"."""
        shape: Mapping[str, Any] = {"properties": self.shapes}
        place = ""
        for step in path:
            if isinstance(step, int):
                shape, place = self._flatten(shape.get("items")), f"{place} {step + 1}"
            else:
                shape = self._flatten(shape.get("properties", {}).get(step, {}))
                place += f" › {shape.get('title', sentence_case(step))}"
        question = shape.get("question") if is_missing else None
        return f"{place.removeprefix(' › ')}: {question or message}"

    def _flatten(self, shape: Any, depth: int = 0) -> dict[str, Any]:
        flat = _as_mapping(shape)
        if depth > 5:  # A model may refer to itself.
            return flat
        if reference := flat.pop("$ref", None):
            flat = self._flatten(schemas.target(reference, self.schema), depth + 1) | flat
        choices = [one for one in flat.get("anyOf", []) if one != {"type": "null"}]
        if len(choices) == 1:
            flat = self._flatten(choices[0], depth + 1) | flat
        if isinstance(flat.get("type"), list):
            flat.setdefault("anyOf", [{"type": kind} for kind in flat["type"]])
            kinds = [kind for kind in flat.pop("type") if kind != "null"]
            flat |= {"type": kinds[0]} if len(kinds) == 1 else {}
        if "items" in flat:
            flat["items"] = self._flatten(flat["items"], depth + 1)
        return flat


class ModelForm(Form):
    """A record's fields, described and checked by a Pydantic model."""

    def __init__(self, model: type[BaseModel], aliases: Mapping[str, str] | None = None) -> None:
        schema = model.model_json_schema(by_alias=False, schema_generator=_SchemaForPeople)
        # A model that refers to itself has only a `$ref` at the top.
        super().__init__(schemas.followed(schema, schema), aliases)
        self.model = model

    def defaults(self) -> Data:
        """Every field at its default. Factories run now, so what they make is made once."""
        return {
            name: None
            if info.is_required() or info.default_factory_takes_validated_data
            else to_json(info.get_default(call_default_factory=True))
            for name, info in self.model.model_fields.items()
        }

    def build(self, data: Data) -> BaseModel:
        given = {name: value for name, value in data.items() if self._is_given(name, value)}
        # By way of JSON, where even a strict model takes a date as text.
        return self.model.model_validate_json(json.dumps(given), by_alias=False, by_name=True)

    def check(self, data: Data) -> tuple[Data, dict[str, str]]:
        errors = self._missing(data)
        try:
            return to_json(self.build(data)), errors
        except ValidationError as error:
            for path, sentence in self._sentences(error):
                self._note(errors, path, sentence)
        return data, errors

    def _is_given(self, name: str, value: Any) -> bool:
        """A blank counts where null is allowed. Elsewhere it brings the default back."""
        choices = self.schema["properties"].get(name, {}).get("anyOf", [])
        return value is not None or {"type": "null"} in choices

    def _missing(self, data: Data) -> dict[str, str]:
        missing = super()._missing(data).items()
        return {
            name: ask for name, ask in missing if data.get(name) or not self._is_given(name, None)
        }

    def _sentences(self, error: ValidationError) -> Iterator[tuple[tuple[int | str, ...], str]]:
        for fault in error.errors(include_url=False):
            message = re.sub(r"^(Value error|Assertion failed), ", "", fault["msg"])
            name = str(fault["loc"][0]) if fault["loc"] else ""
            subject, should, rest = message.partition(" should ")
            if len(fault["loc"]) > 1:
                is_missing = fault["type"] == "missing" or is_blank(fault["input"])
                message = self._nested(fault["loc"], message, is_missing=is_missing)
            elif name in self.shapes and subject in _PYDANTIC_SUBJECTS:
                rest = rest.replace("greater than or equal to", "at least")
                rest = rest.replace("less than or equal to", "at most")
                rest = re.sub("a valid integer.*", "a whole number", rest)
                message = f"{self.title(name)}{should}{rest}"
            yield fault["loc"], message if message.endswith((".", "?")) else f"{message}."


def form_of(
    schema: type[BaseModel] | Mapping[str, Any], aliases: Mapping[str, str] | None = None
) -> Form:
    return Form(schema, aliases) if isinstance(schema, Mapping) else ModelForm(schema, aliases)


def schema_of(data: Data) -> dict[str, Any]:
    """A schema for data that came without one: each field keeps the type it has."""
    kinds = {name: json_type(value) for name, value in data.items()}
    properties = {name: {"type": kind} if kind else {} for name, kind in kinds.items()}
    return {"type": "object", "properties": properties}


def _as_mapping(shape: Any) -> dict[str, Any]:
    """A schema may also be true or false."""
    return dict(shape) if isinstance(shape, Mapping) else {"not": {}} if shape is False else {}


def _has_type(value: Any, shape: Mapping[str, Any]) -> bool:
    wanted = shape.get("type")
    if wanted == "array" and isinstance(value, list):
        return all(_has_type(entry, _as_mapping(shape.get("items"))) for entry in value)
    if value is None and "anyOf" in shape:
        return True
    return wanted is None or json_type(value) == ("number" if wanted == "integer" else wanted)
