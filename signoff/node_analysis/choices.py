"""Makes buttons of the answers that a node tells apart, and a form of the parts to be written."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from signoff.domain import yes_no
from signoff.domain.items import Choice, Verdict
from signoff.domain.json_values import kinds_in
from signoff.domain.words import humanize
from signoff.formats.plain import FIELD
from signoff.node_analysis.answer_shapes import BLANKS, Shape, assembled
from signoff.node_analysis.branches import Way
from signoff.node_analysis.interpreter.notes import subscript
from signoff.node_analysis.interpreter.values import Path
from signoff.node_analysis.trials import WRITTEN, Option, Trials

# In the order of the buttons.
_VERDICTS: dict[bool | None, Verdict] = {True: "approved", None: "answered", False: "cancelled"}


def listed(trials: Trials, options: list[Option]) -> list[Choice]:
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
    """It has a field for each part that makes a difference on its way."""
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


def form(shape: Shape, fields: Mapping[str, Path], payload: Any) -> dict[str, Any] | None:
    """Payloads of one shape share a reading, so the starting values are filled in here."""
    properties = {name: _field(shape, name, path, payload) for name, path in fields.items()}
    return {"type": "object", "properties": properties} if properties else None


def _field(shape: Shape, name: str, path: Path, payload: Any) -> dict[str, Any]:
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
