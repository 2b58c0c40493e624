"""Tells whether a node asks what the reviewer was shown."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from signoff.domain.items import Difference, Question
from signoff.domain.json_values import is_same
from signoff.formats import agent_inbox, choice, declared, kit, middleware, plain, typed

Path = tuple[str, ...]

# Where a format keeps the proposal, whose fields go by their own names.
_PROPOSALS: dict[str, list[Path]] = {
    kit.NAME: [("data",)],
    choice.NAME: [("data",)],
    agent_inbox.NAME: [("action_request", "args")],
    middleware.NAME: [("args",), ("action_requests", "args")],
}
# What is done, or what an answer means. Nobody can allow these to differ.
_FIXED: dict[str, list[Path]] = {
    kit.NAME: [("tool_name",)],
    choice.NAME: [("options",), ("type",)],
    agent_inbox.NAME: [("action_request", "action"), ("config",)],
    middleware.NAME: [("type",), ("name",), ("action_requests", "name"), ("review_configs",)],
}
_TIME = re.compile(r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)")
_SLACK = timedelta(seconds=2)  # For a time that is cut to whole seconds, and for other clocks.


class Span(NamedTuple):
    """When a node may have run."""

    start: datetime
    end: datetime


def comparable(format: str, payload: Any) -> Any:
    """In the kit's format only the proposal counts: a new version may reword the rest."""
    if format == kit.NAME and isinstance(payload, dict) and "signoff" in payload:
        return _of_kit(payload.get("data"), payload.get("before"), payload.get("tool_name"))
    return payload


def _of_kit(data: Any, before: Any, tool_name: Any) -> dict[str, Any]:
    return {"data": data, "before": before} | ({"tool_name": tool_name} if tool_name else {})


def needs_payload(question: Question) -> bool:
    """Whether `asked` needs more than the question holds anyway."""
    if question.format == declared.NAME:
        return bool(question.wire["at"])
    return question.format not in (kit.NAME, plain.NAME, typed.NAME)


def asked(question: Question) -> Any:
    """The comparable payload, or `...` if the question was stored without it."""
    if question.format == kit.NAME:
        return _of_kit(question.data, question.before, question.tool_name)
    if needs_payload(question):
        return ... if question.payload is None else question.payload
    return question.data


def differences(question: Question, payload: Any, then: Span, now: Span) -> list[Difference]:
    """How `payload` differs. A time that is the moment of the run on both occasions does not."""
    found = _differing(asked(question), comparable(question.format, payload), ())
    return [
        _named(question, path, old, new)
        for path, old, new in found
        if not are_moments(old, new, then, now)
    ]


def schema_differences(question: Question, schema: Callable[[], Any]) -> list[Difference]:
    """A typed answer is filled up with its schema's defaults, so those must be the ones shown."""
    name = "response_schema"
    shown = question.answer_schema if question.format == typed.NAME else question.wire.get(name)
    if shown is None or is_same(shown, now := schema()):
        return []
    return [Difference(name=name, path=name, was=shown, now=now, can_allow=True)]


def that_count(
    found: list[Difference], volatile: Collection[str], allowed: Collection[str]
) -> list[Difference]:
    """What a reviewer allowed is kept among others, since they must allow it again."""
    found = [each for each in found if not is_allowed(each, volatile)]
    return [] if all(is_allowed(each, allowed) for each in found) else found


def is_allowed(difference: Difference, names: Collection[str]) -> bool:
    """A name covers the field and all inside it."""
    return difference["can_allow"] and any(
        f"{known}.".startswith(f"{name}.")
        for name in names
        for known in (difference["name"], difference["path"])
    )


def _differing(old: Any, new: Any, path: Path) -> Iterator[tuple[Path, Any, Any]]:
    """Positions in lists are left out of a path, so that it names a field of every row."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            if key in old and key in new:
                yield from _differing(old[key], new[key], (*path, key))
            else:
                yield (*path, key), old.get(key), new.get(key)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for pair in zip(old, new, strict=True):
            yield from _differing(*pair, path)
    elif not is_same(old, new):
        yield path, old, new


def _named(question: Question, path: Path, old: Any, new: Any) -> Difference:
    format, proposals = question.format, _PROPOSALS.get(question.format, [])
    if format == declared.NAME:
        format = question.wire["of"]
        own_path = tuple(step for step in question.wire["at"] if not step.isdecimal())
        proposals = [own_path] if own_path else _PROPOSALS.get(format, [])
    inside = (path[len(at) :] for at in proposals if path[: len(at)] == at)
    is_fixed = any(path[: len(at)] == at[: len(path)] for at in _FIXED.get(format, ()))
    is_other_kind = not path and (format == kit.NAME or type(old) is not type(new))
    return Difference(
        name=".".join(next(inside, ()) or path) or "question",
        path=".".join(path) or "question",
        was=old,
        now=new,
        can_allow=not (is_fixed or is_other_kind),
    )


def are_moments(old: Any, new: Any, then: Span, now: Span) -> bool:
    if isinstance(old, str) and isinstance(new, str):
        # Every other part is a time, so that one inside a sentence is found too.
        olds, news = _TIME.split(old), _TIME.split(new)
        times = zip(olds[1::2], news[1::2], strict=False)
        return olds[::2] == news[::2] and all(
            one == other or (_is_time_in(one, then) and _is_time_in(other, now))
            for one, other in times
        )
    if type(old) in (int, float) and type(new) in (int, float):
        return any(
            _is_epoch_in(old, per_second, then) and _is_epoch_in(new, per_second, now)
            for per_second in (1, 10**3, 10**6, 10**9)
        )
    return False


def _is_time_in(text: str, span: Span) -> bool:
    with suppress(ValueError, OverflowError):
        time = datetime.fromisoformat(text)
        has_seconds = text[16:17] == ":"
        start = span.start - _SLACK - timedelta(minutes=not has_seconds)
        readings = [time] if time.tzinfo else [time.astimezone(), time.replace(tzinfo=UTC)]
        return any(start <= each <= span.end + _SLACK for each in readings)
    return False


def _is_epoch_in(number: float, per_second: int, span: Span) -> bool:
    start, end = span.start - _SLACK, span.end + _SLACK
    return start.timestamp() * per_second <= number <= end.timestamp() * per_second
