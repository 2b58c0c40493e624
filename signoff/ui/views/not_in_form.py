"""The parts of a proposal that its form does not show whole. They are approved all the same."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from signoff.domain.json_values import is_same, words_in
from signoff.domain.schemas import Schema
from signoff.ui.base import readable, text, unseen
from signoff.ui.base.text import Html, tag
from signoff.ui.fields import building, entries, schemas
from signoff.ui.fields.fields import Field, Path
from signoff.ui.fields.schemas import resolve
from signoff.ui.views import passage_view
from signoff.ui.views.passages import Passage

LONGEST_OPTION = 60
"""A list to choose from has one line for each."""


def of(data: Any, formed: Iterable[Field]) -> list[tuple[Path, Any]]:
    """Such as a read-only field, or one past the most that a form holds."""
    listed = list(formed)
    whole = {field.path: field.value for field in listed if _is_shown_whole(field)}
    entered = {field.path[:end] for field in listed for end in range(len(field.path))}

    def walk(part: Any, path: Path) -> Iterator[tuple[Path, Any]]:
        if path in whole and is_same(whole[path], part):
            return
        if part is None and path in entered:  # A blank record, whose fields are offered.
            return
        if isinstance(part, dict | list) and (path in entered or not path):
            for step, entry in part.items() if isinstance(part, dict) else enumerate(part):
                yield from walk(entry, (*path, step))
        else:
            yield path, part

    return list(walk(data, ()))


def with_passages(
    parts: Iterable[tuple[Path, Any]], found: Iterable[Passage]
) -> list[tuple[Path, Any]]:
    """Each passage that lies wholly among the parts takes the place of its fields."""
    listed = list(found)
    left = {path: passage_view.embedded(value, listed, path) for path, value in parts}
    for passage in listed:
        if all(member.path in left for member in passage.members):
            left[passage.main.path] = passage_view.draw(passage)
            for member in passage.others:
                del left[member.path]
    return list(left.items())


def draw(parts: Iterable[tuple[Path, Any]], schema: Schema | None) -> Html:
    return readable.lines(
        (label(path, schema), readable.named(path and path[-1], value)) for path, value in parts
    )


def draw_by_weight(
    parts: Iterable[tuple[Path, Any]], schema: Schema | None, *, unfolded: bool = False
) -> Html:
    """As `draw`, with blanks and generated ids in small print. The ids are always folded."""
    main, minor = list[tuple[Path, Any]](), list[tuple[str, Any]]()
    for path, value in parts:
        is_id = readable.is_made_up_id(value)
        if value in readable.BLANK or (is_id and _member(path, schema)[1].get("readOnly")):
            minor.append((label(path, schema), value))
        else:
            main.append((path, value))
    blanks = [pair for pair in minor if unfolded and pair[1] in readable.BLANK]
    folded = readable.small_print(pair for pair in minor if pair not in blanks)
    return tag(
        "div",
        draw(main, schema) if main else None,
        tag("div", readable.small_print(blanks), css="so-small") if blanks else None,
        folded and text.fold("Ids" if unfolded else readable.MINOR, folded, css=text.SMALL_PRINT),
        css="so-stack",
    )


def in_order(data: Mapping[str, Any], schema: Schema | None) -> list[str]:
    """The names of all its fields: first those that a form would have, in that order."""
    return [name for name in {**building.labels(data, schema), **data} if name in data]


def label(path: Path, schema: Schema | None) -> str:
    return _member(path, schema)[0]


def column_titles(name: str, schema: Schema | None) -> dict[str, str]:
    """For a top-level list of records."""
    members = schemas.members({}, _member((name, 0), schema)[1], schema or {}, read_only=True)
    return {key: schemas.title(key, member) for key, member, _ in members}


def _member(path: Path, schema: Schema | None) -> tuple[str, Schema]:
    """What is at that path: its name as a form would give it, and its schema."""
    root, name = schema or {}, ""
    member = resolve(root, root)[0]
    for step in path:
        if isinstance(step, int):
            member = resolve(member.get("items"), root)[0]
            name = entries.label(name, step + 1)
        else:
            member = resolve(member.get("properties", {}).get(step), root)[0]
            name += f"{' › ' if name else ''}{schemas.title(step, member)}"
    return name.strip(), member


def _is_shown_whole(field: Field) -> bool:
    said = map(unseen.spelt, words_in(field.value))
    if len(unseen.spelt(field.label)) > text.LONGEST_LABEL:
        return False
    return not (field.options and any(len(each) > LONGEST_OPTION for each in said))
