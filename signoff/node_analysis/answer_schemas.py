"""The JSON Schema of the answers that a node tells apart."""

from typing import Any

from signoff.domain.json_values import is_same
from signoff.node_analysis.answer_shapes import SOME_TEXT, Shape, assembled
from signoff.node_analysis.interpreter.values import Path
from signoff.node_analysis.trials import WRITTEN, Option, Trials

Schema = dict[str, Any]


def of_answer(trials: Trials, options: list[Option]) -> Schema:
    keyed = [option for option in options if option.path]
    bare = [option for option in options if not option.path]
    forms = [_of_mapping(trials, keyed)] if keyed else []
    return _any_of([*forms, *_forms(trials.shape, bare, ())])


def _any_of(forms: list[Schema]) -> Schema:
    return forms[0] if len(forms) == 1 else {"anyOf": forms}


def _of_mapping(trials: Trials, options: list[Option]) -> Schema:
    shape, deciding = trials.shape, options[0].path
    parts = {key: shape.schema(key) for key in shape.keys}
    if any(option.value is not WRITTEN for option in options):
        default = {key: value for key, value in parts[deciding].items() if key == "default"}
        parts[deciding] = _any_of(_forms(shape, options, deciding)) | default
    values = [SOME_TEXT if option.value is WRITTEN else option.value for option in options]

    def is_required(key: Path) -> bool:
        wholes = (trials.parts(deciding, value) for value in values)
        fewer = ({path: part for path, part in whole.items() if path != key} for whole in wholes)
        return all(trials.way_of(assembled(each)).fails for each in fewer)

    return _nested(parts, set(filter(is_required, parts)))


def _forms(shape: Shape, options: list[Option], path: Path) -> list[Schema]:
    values = [option.value for option in options if option.value is not WRITTEN]
    is_written = len(values) < len(options)
    forms: list[Schema] = [{"type": "boolean"}] if bool in map(type, values) else []
    listed: list[Any] = []
    for value in values:
        is_covered = type(value) is bool or (is_written and value == "")
        if not (is_covered or any(is_same(value, each) for each in listed)):
            listed.append(value)
    if listed:
        are_words = all(isinstance(each, str) for each in listed)
        forms.append({"type": "string", "enum": listed} if are_words else {"enum": listed})
    if is_written:
        kind = shape.type_of(path)
        forms.append({"type": "string" if kind in ("boolean", None) else kind})
    return forms


def _nested(parts: dict[Path, Schema], required: set[Path]) -> Schema:
    if () in parts:
        return parts[()]
    members = {
        key: _nested(
            {path[1:]: schema for path, schema in parts.items() if path[0] == key},
            {path[1:] for path in required if path[:1] == (key,)},
        )
        for key in dict.fromkeys(path[0] for path in parts)
    }
    if all(type(key) is int for key in members):
        return {"type": "array", "prefixItems": [members[key] for key in sorted(members)]}
    names = [key for key in members if any(path[:1] == (key,) for path in required)]
    properties = {str(key): schema for key, schema in members.items()}
    return {"type": "object", "properties": properties} | ({"required": names} if names else {})
