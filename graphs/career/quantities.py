"""Reading a plan's numbers: its pace, length, cost and rating."""

import re

from .scan import Scan


def read_quantities(scan: Scan, *, lone_hours: bool) -> None:
    """`lone_hours` reads a bare "2 hours" as a session's length, where it could be a total."""
    scan.skip("other_quantity")
    for match in scan.take("rating"):
        scan.note("rating", number(scan, match), match.span())
    _read_money(scan)
    _read_hours(scan, "session_length")
    for match in scan.take("sessions"):
        scan.note("sessions_per_week", number(scan, match), match.span())
    if not scan.has("sessions_per_week"):
        for match in scan.take("frequency"):
            scan.note("sessions_per_week", meaning(scan, "frequency", match[0]), match.span())
    if not scan.has("hours_per_session") and (lone_hours or scan.has("sessions_per_week")):
        _read_hours(scan, "hours")
    for match in scan.take("duration"):
        count = number(scan, match)
        weeks = count * meaning(scan, "weeks", match["unit"])
        if weeks >= 1 or not count:
            scan.note("duration_weeks", round(weeks), match.span())


def is_difference(scan: Scan) -> bool:
    """Whether a number says by how much something changes, as in "$10 cheaper", not to what."""
    return scan.within("difference", 0, len(scan.text)) is not None


def _read_money(scan: Scan) -> None:
    for match in scan.take("money"):
        scan.note("cost", number(scan, match), match.span())
        if code := scan.currency(match.groupdict().get("currency")):
            scan.note("currency", code, match.span())
    if not scan.has("cost"):
        for match in scan.take("free"):
            scan.note("cost", 0, match.span())


def _read_hours(scan: Scan, pattern: str) -> None:
    for match in scan.take(pattern):
        hours = number(scan, match) * meaning(scan, "minutes", match["unit"]) / 60
        scan.note("hours_per_session", round(hours, 2), match.span())


def meaning(scan: Scan, table: str, word: str) -> float:
    # Ignoring case, a pattern also matches a few letters that `lower` does not map back.
    value: float = scan.language.words(table).get(word.lower(), 0)
    return value


def number(scan: Scan, match: re.Match[str]) -> float:
    """The match's group `n`, plus its `half`, times its `scale`. With no `n` it is one."""
    parts = match.groupdict()
    written = parts.get("n") or "1"
    value = _digits(written) if written[0].isdigit() else meaning(scan, "count", written)
    value += 0.5 if parts.get("half") else 0
    value *= meaning(scan, "scale", parts["scale"]) if parts.get("scale") else 1
    return int(value) if value == int(value) else value


def _digits(written: str) -> float:
    # A mark before one or two digits is a decimal mark in any language: "29,99 €".
    decimals = re.search(r"[.,](\d\d?)$", written)
    whole = re.sub(r"\D", "", written[: decimals.start()] if decimals else written)
    return float(f"{whole}.{decimals[1] if decimals else 0}")
