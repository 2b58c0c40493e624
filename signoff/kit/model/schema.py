"""A form as a model is asked to fill it in, and the model's answer as the form's values."""

from typing import Any

from signoff.domain.json_values import json_type
from signoff.kit.form import Form
from signoff.kit.hooks import Data
from signoff.kit.model.endpoint import MALFORMED, ModelFailure
from signoff.kit.values import is_blank

Fields = dict[str, Data]
"""For each field, its JSON Schema with one `type`, and with `fields` if it is a record itself."""

_DEEPEST = 3  # A model may refer to itself.
_FORMATS = {"date": "YYYY-MM-DD", "date-time": "ISO 8601", "time": "HH:MM", "uri": "a web address"}


def askable(form: Form, depth: int = 0) -> Fields:
    """The editable fields that strict output can hold: not open mappings or mixed types."""

    def resolved(shape: Data) -> Data | None:
        if shape.get("type") == "array":
            items = resolved(shape.get("items", {}))
            return items and shape | {"items": items}
        if shape.get("type") == "object":
            inner = Form(shape | {"$defs": form.schema.get("$defs", {})})
            fields = askable(inner, depth + 1) if depth < _DEEPEST else {}
            return shape | {"fields": fields} if fields else None
        return shape if shape.get("type") in ("string", "integer", "number", "boolean") else None

    return {name: shape for name in form.editable if (shape := resolved(form.shapes[name]))}


def record_of(properties: Data) -> Data:
    """Strict output wants every property required, and no others allowed."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def strict(fields: Fields) -> Data:
    """Every field may be null. Limits are left out: forced into range, "7 stars" would be 5."""
    return record_of(
        {name: {"anyOf": [_strict(shape), {"type": "null"}]} for name, shape in fields.items()}
    )


def _strict(shape: Data) -> Data:
    if shape["type"] == "object":
        return strict(shape["fields"])
    if shape["type"] == "array":
        return {"type": "array", "items": _strict(shape["items"])}
    return {key: shape[key] for key in ("type", "enum") if key in shape}


def describe(fields: Fields, indent: str = "") -> str:
    """The fields in words, since some servers do not show the schema to the model."""
    lines = []
    for name, shape in fields.items():
        entry = shape.get("items", shape)
        kind = _FORMATS.get(entry.get("format", ""), entry["type"])
        if "enum" in entry:
            kind = " | ".join(map(str, entry["enum"]))
        if shape["type"] == "array":
            kind = f"list of {kind}"
        about = " ".join(shape.get("description", "").split())
        lines.append(f"{indent}- {name} ({kind}): {shape['title']}. {about}".rstrip())
        if "fields" in entry:
            lines.append(describe(entry["fields"], f"{indent}  "))
    return "\n".join(lines)


def values_of(answer: Any, fields: Fields) -> Data:
    """The fields that the model filled in. Ranges are checked later, and shown on the card."""
    if not isinstance(answer, dict | None):
        raise ModelFailure(MALFORMED)
    values = {name: _value((answer or {}).get(name), shape) for name, shape in fields.items()}
    return {name: value for name, value in values.items() if not is_blank(value)}


def _value(value: Any, shape: Data) -> Any:
    if is_blank(value):
        return None
    if json_type(value) != ("number" if shape["type"] == "integer" else shape["type"]):
        raise ModelFailure(MALFORMED)
    if isinstance(value, dict):
        return values_of(value, shape["fields"]) or None
    if isinstance(value, list):
        entries = (_value(entry, shape["items"]) for entry in value)
        return [entry for entry in entries if not is_blank(entry)]
    return value.strip() if isinstance(value, str) else value
