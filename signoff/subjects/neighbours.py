"""Rewords the subjects of items that are listed together, so that they show what differs.

It reads only the details on their cards, and depends on nothing but which items are listed.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from signoff.domain.items import Item
from signoff.domain.words import shared_start
from signoff.subjects.details import Detail, Rank, names_the_thing, without_fresh
from signoff.subjects.item_subject import DIFFERENCE, MAX_PARTS, Part, chosen, line

MAX_SPLITS = 8


@dataclass
class _Row:
    item: Item
    details: dict[str, Detail]
    parts: dict[str, Part] = field(default_factory=dict)


def told_apart(items: Sequence[Item]) -> list[Item]:
    groups: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        if item.details:
            groups[without_fresh(item.title)].append(item)
    subjects = {id: s for group in groups.values() if len(group) > 1 for id, s in _subjects(group)}
    return [
        replace(item, subject=subjects[item.id]) if item.id in subjects else item for item in items
    ]


def _subjects(group: Sequence[Item]) -> Iterator[tuple[str, str]]:
    rows = [_Row(item, {each[0]: Detail(*each) for each in item.details}) for item in group]
    _split(rows, MAX_SPLITS)
    ordinary = [path for path, rank in _differing(rows) if rank <= Rank.ORDINARY]
    uses = Counter(item.subject for item in group)
    for row in rows:
        own = chosen(row.item.traits, row.item.title, [*row.details.values()])
        is_unique = uses[row.item.subject] == 1
        if row.item.traits.subject_leads and is_unique:
            continue
        more = (path for path in ordinary if path in row.details and path not in row.parts)
        while len(row.parts) < MAX_PARTS and (path := next(more, None)):
            row.parts[path] = Part(row.details[path])
        # One that says enough stays as it is, so that rows change as seldom as can be.
        if not row.parts or (is_unique and all(_shows(row, own, p) for p in row.parts.values())):
            continue
        shared = [Part(each) for each in own if each.path not in row.parts]
        # Two edits of one file still begin with that file.
        named = [part for part in shared if names_the_thing(part.detail)][:1]
        room = max(MAX_PARTS - 1 - len(row.parts) - len(named), 0)
        parts = [*named, *row.parts.values(), *[p for p in shared if p not in named][:room]]
        yield row.item.id, line(sorted(parts, key=lambda part: part.detail.rank == Rank.FRESH))


def _shows(row: _Row, own: Sequence[Detail], part: Part) -> bool:
    start = part.detail.text[: part.differs_at + DIFFERENCE]
    return part.detail in own and start in row.item.subject


def _split(rows: Sequence[_Row], splits: int) -> None:
    """Gives each row the best detail that differs among these, until each row is alone."""
    if len(rows) < 2 or not splits or not (best := next(_differing(rows), None)):
        return
    path = best[0]
    texts = {row.details[path].text for row in rows if path in row.details}
    at = shared_start(min(texts), max(texts)) if len(texts) > 1 else 0
    alike: dict[str | None, list[_Row]] = defaultdict(list)
    for row in rows:
        if detail := row.details.get(path):
            # A text that differs in two places is shown at both.
            earlier = row.parts.get(path)
            is_far = earlier and earlier.differs_at and at - earlier.differs_at > 2 * DIFFERENCE
            row.parts[f"{path} {at}" if is_far else path] = Part(detail, at)
        alike[detail.text[: at + DIFFERENCE] if detail else None].append(row)
    for others in alike.values():
        _split(others, splits - 1)


def _differing(rows: Sequence[_Row]) -> Iterator[tuple[str, int]]:
    """Each path whose text is not the same in all the rows, with its rank, the best first."""
    ranks: dict[str, int] = {}
    for row in rows:
        for path, detail in row.details.items():
            ranks[path] = min(detail.rank, ranks.get(path, detail.rank))
    for path in sorted(ranks, key=ranks.__getitem__):
        if len({r.details[path].text if path in r.details else None for r in rows}) > 1:
            yield path, ranks[path]
