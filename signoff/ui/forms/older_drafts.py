"""A draft knows its boxes by position, and another version may have had other fields there.

It also has each changed field's label, with what was typed, so that is what they are matched by.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from signoff.ui.fields.entries import reworded
from signoff.ui.fields.fields import Field, is_date


def label_of(field: Field) -> str:
    return f"Call {field.call} › {field.label}" if field.call else field.label


def matched(
    typed: Mapping[str, Any], fields: Sequence[Field], others: Collection[str]
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The draft's `boxes` and `earlier` for these fields. What fits none is added to `earlier`.

    `others` are the labels of the boxes that are no fields.
    """
    boxes, said, earlier = typed["boxes"], typed["said"], typed["earlier"]
    held = {int(name): value for name, value in boxes.items() if name.isdigit()}
    if not (held and fields):
        return dict(boxes), earlier
    if all(n < len(fields) and _fits(fields[n], value) for n, value in held.items()):
        labels = {label_of(fields[n]) for n in held}
        if labels <= said.keys() <= labels.union(others):
            return dict(boxes), earlier
    kept = {name: value for name, value in boxes.items() if not name.isdigit()}
    lost = {}
    for label, value in said.items():
        if label in others and value in kept.values():
            continue
        named = [n for n, each in enumerate(fields) if reworded(label_of(each)) == reworded(label)]
        if len(named) == 1 and (new := _as_held(fields[named[0]], value)) is not ...:
            kept[str(named[0])] = new
        else:
            lost[label] = value
    return kept, [*earlier, lost] if lost else earlier


def _as_held(field: Field, said: Any) -> Any:
    """`...` if its widget cannot hold it. A choice is said as its value, and held as an index."""
    if field.options and said is not None:
        chosen = said if field.kind == "many" and isinstance(said, list) else [said]
        if not all(each in field.options for each in chosen):
            return ...
        indexes = [field.options.index(each) for each in chosen]
        return indexes if field.kind == "many" else indexes[0]
    return said if _fits(field, said) else ...


def _fits(field: Field, held: Any) -> bool:
    match field.kind:
        case "one" | "choice":
            return held is None or (type(held) is int and held < len(field.options))
        case "many":
            return isinstance(held, list) and all(n in range(len(field.options)) for n in held)
        case "switch" | "remove":
            return isinstance(held, bool)
        case "date":
            return held is None or (isinstance(held, str) and is_date(held))
        case _:
            return not isinstance(held, bool | list)
