"""Telling that two records are about the same job or course, though their ids differ."""

from collections.abc import Callable, Sequence

from .records import Record

Test = Callable[[Record, Record], bool]


def _text(record: Record, name: str) -> str:
    return " ".join(str(record.get(name) or "").casefold().split())


def _alike(
    *, given: Sequence[str] = (), equal: Sequence[str] = (), open: Sequence[str] = ()
) -> Test:
    """The fields agree. One in `equal` may be blank on both sides, one in `open` on either."""

    def test(one: Record, other: Record) -> bool:
        return (
            all(_text(one, name) for name in given)
            and all(_text(one, name) == _text(other, name) for name in (*given, *equal))
            and all(len({_text(one, name), _text(other, name)} - {""}) < 2 for name in open)
        )

    return test


SAME_JOB = (
    _alike(given=["position"], equal=["company", "start"]),
    _alike(given=["company", "start"], open=["position"]),
)
RETITLED_JOB = _alike(given=["company", "start"])
# A CV that comes again still lacks whatever its reviewer filled in the first time.
LIKELY_JOB = (
    *SAME_JOB,
    _alike(given=["position"], open=["company", "start"]),
    _alike(given=["company"], open=["position", "start"]),
    _alike(given=["start"], open=["position", "company"]),
)
LIKELY_TRAIL = (
    _alike(given=["skill"], equal=["platform", "course_name", "duration_weeks"]),
    _alike(given=["skill"], open=["platform", "course_name"]),
    _alike(given=["platform"], open=["skill", "course_name"]),
    _alike(given=["course_name"], open=["skill", "platform"]),
)
CORRECTED_JOB = (*LIKELY_JOB, RETITLED_JOB, _alike(given=["company"]), _alike(given=["position"]))
CORRECTED_TRAIL = (*LIKELY_TRAIL, _alike(given=["skill"]), _alike(given=["platform"]))


def twins(
    records: Sequence[Record], others: Sequence[Record], tests: Sequence[Test]
) -> list[Record | None]:
    """For each record, its twin among `others`. None is used twice, and earlier tests win."""
    found: list[Record | None] = [None] * len(records)
    free = list(others)
    for test in tests:
        for index, record in enumerate(records):
            if found[index] is None:
                found[index] = next((other for other in free if test(record, other)), None)
                free = [other for other in free if other is not found[index]]
    return found
