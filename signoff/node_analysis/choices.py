"""Makes buttons, a form and a JSON Schema of the answers that a node tells apart."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from signoff.domain import yes_no
from signoff.domain.items import Choice, Verdict
from signoff.domain.json_values import is_same, kinds_in
from signoff.domain.words import humanize
from signoff.formats.plain import FIELD
from signoff.node_analysis.answer_shapes import BLANKS, SOME_TEXT, Shape, assembled
from signoff.node_analysis.interpreter.notes import subscript
from signoff.node_analysis.interpreter.values import Path
from signoff.node_analysis.trials import WRITTEN, Option, Trials, Way

# In the order of the buttons.
_VERDICTS: dict[bool | None, Verdict] = {True: "approved", None: "answered", False: "cancelled"}
Schema = dict[str, Any]


def buttons(trials: Trials, options: list[Option]) -> list[Choice]:
    distinct = [*_distinct(trials, options)]
    return [choice(trials, o, options) for says in _VERDICTS for o in distinct if o.says is says]


def _distinct(trials: Trials, options: list[Option]) -> Iterator[Option]:
    """Of several spellings of one answer, the first stands for all."""
    seen = set()
    for option in _in_one_form(trials, options):
        is_kept = yes_no.polarity(option.value) is None and option.way.places_of(option.path)
        is_spelling = yes_no.leaves_a_chat(option.value) if option.says is None else not is_kept
        is_offered = option.value in (*trials.offered, *trials.shape.offered(option.path))
        if is_offered or not is_spelling or (option.says, option.way) not in seen:
            yield option
        seen.add((option.says, option.way))


def _in_one_form(trials: Trials, options: list[Option]) -> list[Option]:
    """A node may take both a mapping and a bare value. The mapping is used if it can say more."""
    keyed = [option for option in options if option.path]
    bare = [option for option in options if not option.path]
    kinds = [{(option.says, option.value is WRITTEN) for option in each} for each in (keyed, bare)]
    paths = trials.shape.field_paths
    says_more = any(
        paths[name] != option.path and not yes_no.names_a_verdict(paths[name][-1])
        for option in keyed
        for name in choice(trials, option, options)["fields"]
    )
    only_bare_decides = {True, False} <= {o.says for o in bare} and not any(o.says for o in keyed)
    if only_bare_decides and not says_more:
        return bare
    spellings = [option.value for option in bare]
    is_in_both = all(option.value in spellings for option in keyed if option.says is None)
    if (kinds[0] - {(None, False)}) <= kinds[1] and is_in_both and not says_more:
        return bare
    covered = kinds[0] - {(None, False), (None, True)}
    rest = [option for option in bare if (option.says, option.value is WRITTEN) not in covered]
    has_form = (None, True) in kinds[0]
    return keyed + [
        replace(option, label="Send this instead")
        if has_form and option.value is WRITTEN
        else option
        for option in rest
    ]


def choice(trials: Trials, option: Option, options: list[Option]) -> Choice:
    """The option's button, with a field for each part of the answer that makes a difference."""
    shape, way, is_written = trials.shape, option.way, option.value is WRITTEN
    parts = trials.parts(option.path, shape.sample(option.path) if is_written else option.value)
    template, fields, needs = trials.fixed(option), [], []
    for key in [key for key in parts if key not in template]:
        rest = {path: value for path, value in parts.items() if path != key}
        without = trials.way_of(assembled(rest)) if key else way
        is_used = _takes(way, without, key, options)
        if key != option.path and (trials.is_verdict(key) or not is_used):
            continue
        name, blank = shape.field_names[key], BLANKS.get(shape.type_of(key) or "string")
        is_required = without.fails or (way.is_taken and not without.is_taken)
        may_be_blank = option.says is False or shape.is_remark(key) or blank is False
        # Left out, an emptied text would give way to the proposal's own.
        emptied = {"emptied": ""} if key and blank == "" and shape.start(key) else {}
        template[key] = {FIELD: name} | ({"blank": blank} if is_required else emptied)
        fields.append(name)
        is_all = is_written and len(parts) == 1 and not (without.is_taken and without != way)
        if (is_required and not may_be_blank) or is_all:
            needs.append(name)
    return Choice(
        label=option.label,
        value=assembled(template),
        verdict=_VERDICTS[option.says],
        fields=fields,
        needs=needs,
    )


def _takes(way: Way, without: Way, key: Path, options: list[Option]) -> bool:
    """Where one way uses a part, another that only keeps it for the record would lose a change."""

    def places(each: Way) -> set[str]:
        return {place for part, place in each.passed_on if part[: len(key)] == key}

    found = [places(option.way) for option in options if option.path]
    common = set.intersection(*found) if found else set()
    if any(each - common for each in found):
        return bool(places(way) - common) or without.fails or without.acts != way.acts
    return bool(way.places_of(key)) or without != way


def form(shape: Shape, fields: Mapping[str, Path], payload: Any) -> Schema | None:
    """Payloads of one shape share a `Usage`, so each one's starting values are filled in here."""
    properties = {name: _field(shape, name, path, payload) for name, path in fields.items()}
    return {"type": "object", "properties": properties} if properties else None


def _field(shape: Shape, name: str, path: Path, payload: Any) -> Schema:
    schema, is_remark = shape.schema(path), shape.is_remark(path)
    if "type" not in schema or (not path and schema["type"] == "boolean"):
        schema["type"] = "string"
    if path and "enum" not in schema and shape.words(path):
        schema["examples"] = shape.words(path)
    if is_remark:  # Left blank, it is left out, and the node fills in its own default.
        schema.pop("default", None)
    place = shape.start(path)
    start = subscript(payload, place) if place else shape.record(path, payload)
    title = humanize(name) if path else "Feedback" if is_remark else "Your answer"
    return schema | {"title": title} | ({} if start in (None, ...) else {"default": start})


def exact_parts(shape: Shape, fields: Mapping[str, Path], payload: Any) -> list[list[Path]]:
    """Each part that takes the place of a decimal or a date, and where the payload has that."""
    return [
        [path, place]
        for path in fields.values()
        if (place := shape.start(path)) and kinds_in(subscript(payload, place))
        if "string" not in shape.uses[path].types
    ]


def answer_schema(trials: Trials, options: list[Option]) -> Schema:
    """The JSON Schema of the whole answer."""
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
