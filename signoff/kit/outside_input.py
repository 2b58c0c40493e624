"""Checks data and a JSON Schema that come from a caller, and not from a graph's author.

Each check raises ValueError with one sentence, as a Pydantic validator does.
"""

import json
import re
from typing import Any

from signoff.domain import schemas
from signoff.domain.limits import check_json
from signoff.domain.words import one_line
from signoff.errors import InvalidInput
from signoff.kit.form import schema_of
from signoff.kit.hooks import Data

# Each is counted with every `$ref` written out.
MAX_SUBSCHEMAS, MAX_CHARACTERS, MAX_DEPTH = 1000, 100_000, 20
MAX_PATTERN_SIZE = 2000
"""Of all different patterns together, with `a{3}` counted as `aaa`."""

_ONE_SCHEMA = {"additionalProperties", "contains", "else", "if", "items", "not", "propertyNames"}
_ONE_SCHEMA |= {"then"}
_LIST_OF_SCHEMAS = {"allOf", "anyOf", "oneOf", "prefixItems"}
_SCHEMAS_BY_NAME = {"properties", "dependentSchemas"}
_ANNOTATIONS = {"title", "description", "default", "readOnly"}
_VALUES = {
    *("type", "enum", "const", "format", "pattern", "required", "dependentRequired"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "minItems", "maxItems", "uniqueItems"),
    *("minContains", "maxContains", "minProperties", "maxProperties"),
}
# These can take unbounded time, or are an older draft's and would be ignored.
_UNSUPPORTED = {"patternProperties", "unevaluatedProperties", "unevaluatedItems", "dependencies"}
_UNSUPPORTED |= {"$dynamicRef", "$recursiveRef"}
_TOO_LARGE = (
    f"The schema is too large: with each $ref written out, it may have {MAX_SUBSCHEMAS:,} "
    f"subschemas, {MAX_CHARACTERS:,} characters and {MAX_DEPTH} levels."
)
_PATTERN_PART = re.compile(r"\\.|\[(?:\\.|[^\]\\\[])*+\]|\{[\d\s,]+\}|.", re.DOTALL)


def check_data(data: Any) -> Data:
    return _json_object(data, "The data")


def check_schema(schema: Any) -> dict[str, Any]:
    """The same schema, with each `$ref` written out and only the keywords that Signoff reads."""
    from jsonschema import Draft202012Validator

    root = _json_object(schema, "The schema")
    expander = _Expander(root)
    expanded = expander.expand(root, (), 0)
    of_schemas = schemas.validator(Draft202012Validator.META_SCHEMA, checks_formats=False)
    if fault := next(of_schemas.iter_errors(expanded), None):
        where = one_line(".".join(map(str, fault.absolute_path)))
        said = one_line(fault.message, 120)
        raise ValueError(f"The schema is not valid JSON Schema at {where}: {said}.")
    if "object" not in expanded.get("type", "object"):
        raise ValueError("The schema must describe an object.")
    _check_patterns(expander.patterns)
    return dict(expanded)


def with_fields_of(data: Data, schema: dict[str, Any]) -> dict[str, Any]:
    """A checked schema that also lists what it only requires or allows, so that a form has it."""
    listed, others = schema.get("properties", {}), schema.get("additionalProperties")
    unlisted = schema_of(dict.fromkeys(schema.get("required", ())) | data)["properties"]
    if others not in (None, True, {}):
        schema = schema | {"$defs": {"other": others or {"not": {}}}}
        unlisted = {name: {"$ref": "#/$defs/other"} for name in unlisted}
    return schema | {"properties": listed | {n: s for n, s in unlisted.items() if n not in listed}}


def _json_object(value: Any, what: str) -> Data:
    if not isinstance(value, dict):
        raise ValueError(f"{what} must be a JSON object.")
    try:
        return dict(check_json(value, what))
    except InvalidInput as error:
        raise ValueError(str(error)) from None


class _Expander:
    """It passes on what is malformed, for the check against JSON Schema's own schema."""

    def __init__(self, root: dict[str, Any]) -> None:
        self._root, self._subschemas, self._characters = root, 0, 0
        self.patterns: set[str] = set()

    def expand(self, schema: Any, followed: tuple[str, ...], depth: int) -> Any:
        self._subschemas += 1
        if self._subschemas > MAX_SUBSCHEMAS or depth > MAX_DEPTH:
            raise ValueError(_TOO_LARGE)
        if isinstance(schema, bool):
            return {} if schema else {"not": {}}
        if not isinstance(schema, dict):
            return self._counted(schema)
        if unsupported := sorted(key for key in _UNSUPPORTED if key in schema):
            raise ValueError(f"The schema uses {unsupported[0]}, which is not supported.")
        own: dict[str, Any] = {}
        for key, value in schema.items():
            if key in ("additionalProperties", "items") and isinstance(value, bool):
                own[key] = value  # Its errors then name what is too much.
            elif key in _ONE_SCHEMA:
                own[key] = self.expand(value, followed, depth + 1)
            elif key in _LIST_OF_SCHEMAS and isinstance(value, list):
                own[key] = [self.expand(each, followed, depth + 1) for each in value]
            elif key in _SCHEMAS_BY_NAME and isinstance(value, dict):
                names = self._counted([*value])
                own[key] = {n: self.expand(value[n], followed, depth + 1) for n in names}
            elif key in ("title", "description") and not isinstance(value, str):
                continue
            elif key == "type" and isinstance(value, list):
                own[key] = self._counted(value)[:8]  # More are invalid, and slow to find so.
            elif any(key in s for s in (_VALUES, _ANNOTATIONS, _LIST_OF_SCHEMAS, _SCHEMAS_BY_NAME)):
                own[key] = self._counted(value)
            else:
                self._counted(key)
        if isinstance(pattern := own.get("pattern"), str):
            self.patterns.add(pattern)
        if "$ref" not in schema:
            return own
        meant = self._follow(schema["$ref"], followed, depth)
        if own.keys() <= _ANNOTATIONS:
            return meant | own
        annotations = {key: own.pop(key) for key in _ANNOTATIONS if key in own}
        return meant | annotations | {"allOf": [own, {"allOf": meant.get("allOf", [{}])}]}

    def _follow(self, reference: Any, followed: tuple[str, ...], depth: int) -> dict[str, Any]:
        said = f"The schema's $ref {one_line(str(self._counted(reference)), 80)!r}"
        if reference in followed:
            raise ValueError(f"{said} leads in a circle.")
        is_pointer = isinstance(reference, str) and reference.partition("/")[0] == "#"
        found = schemas.look_up(reference, self._root) if is_pointer else None
        if not isinstance(found, dict | bool):
            raise ValueError(f"{said} leads to no part of this schema, and nothing is fetched.")
        meant = self.expand(found, (*followed, reference), depth + 1)
        meant.pop("title", None)  # It names a type, and not the field that has it.
        return dict(meant)

    def _counted(self, value: Any) -> Any:
        self._characters += len(json.dumps(value, ensure_ascii=False))
        if self._characters > MAX_CHARACTERS:
            raise ValueError(_TOO_LARGE)
        return value


def _check_patterns(patterns: set[str]) -> None:
    if sum(map(_pattern_size, patterns)) > MAX_PATTERN_SIZE:
        raise ValueError(
            f"The schema's patterns are too large: together they may have {MAX_PATTERN_SIZE:,} "
            "characters, with a{3} counted as aaa."
        )
    for pattern in sorted(patterns):
        if schemas.linear_matcher(pattern) is None:
            raise ValueError(
                f"The schema's pattern {one_line(pattern, 80)!r} is not valid, is too large, "
                "or uses a look-around or a backreference."
            )


def _pattern_size(pattern: str) -> int:
    """The time that a match takes is at most this times the length of the text."""
    groups, last = [0], 0
    for part in _PATTERN_PART.findall(pattern):
        if part == "(":
            groups.append(0)
            continue
        if part == ")" and len(groups) > 1:
            added = last = groups.pop()
        elif part[0] == "{" and (counts := re.findall(r"\d{1,9}", part)):
            added = last * max(max(map(int, counts)) - 1, 0)
            last += added
        else:  # What repeats next may still be the group before a `?`, a `*` or a space.
            added, last = 1, max(last, 1) if part in "?*+" or part.isspace() else 1
        groups[-1] += added
        if groups[-1] > MAX_PATTERN_SIZE:
            break
    return sum(groups)
