"""How the command prints items and threads: as lines for people, or as JSON."""

import json
import re
from datetime import UTC, datetime
from typing import Any

import typer

from signoff.items import Event, Item, Thread
from signoff.values import one_line, to_json

# Outside text must not move the cursor or recolour the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_PRIVATE = ("wire", "interrupt_id", "checkpoint_id")


def say(text: str, *, err: bool = False) -> None:
    typer.echo(_CONTROL.sub("\ufffd", text), err=err)


def items(found: list[Item], as_json: bool) -> None:
    if as_json:
        return _dump([_public(each) for each in found])
    rows = [
        [each.id, _age(each), one_line(each.owner or "-", 20), each.title, each.subject]
        for each in found
    ]
    return (
        _table([["ITEM", "WAITING", "OWNER", "WHAT", "SUBJECT"], *rows])
        if rows
        else say("Nothing waits.")
    )


def item(shown: Item, as_json: bool) -> None:
    if as_json:
        return _dump(_public(shown))
    say(f"{shown.title}: {shown.subject}" if shown.subject else shown.title)
    fields = shown.data if isinstance(shown.data, dict) else {"asks": shown.data}
    rows: list[list[Any]] = [
        ["item", shown.id],
        ["owner", shown.owner],
        ["notice", shown.notice],
        ["description", shown.description if shown.description != shown.title else None],
        ["source", shown.source and one_line(shown.source, 500)],
        *([name, _text(value)] for name, value in fields.items()),
        *([f"! {name}", message] for name, message in shown.errors.items()),
        ["options", ", ".join(shown.options)],
        ["actions", ", ".join(shown.actions)],
    ]
    return _table([["", name, text] for name, text in rows if text])


def thread(shown: Thread, history: list[Event], as_json: bool) -> None:
    if as_json:
        found = [_public(each) for each in shown.items]
        return _dump(to_json(shown) | {"items": found, "history": to_json(history)})
    say(f"Thread {shown.id} of {shown.graph} is {shown.status}.")
    _table(
        [
            ["", f"{e.at.astimezone():%Y-%m-%d %H:%M}", e.text + (f" ({e.note})" if e.note else "")]
            for e in history
        ]
    )
    for each in shown.items:
        say("")
        item(each, as_json=False)
    return None


def imported(added: int, known: int, faults: list[str], as_json: bool) -> None:
    if as_json:
        return _dump({"started": added, "already_there": known, "left_out": faults})
    for fault in faults:
        say(fault, err=True)
    return say(f"Started {added:,}, already there {known:,}, left out {len(faults):,}.")


def _public(shown: Item) -> dict[str, Any]:
    return {name: value for name, value in to_json(shown).items() if name not in _PRIVATE}


def _dump(value: Any) -> None:
    text = json.dumps(value, indent=2, ensure_ascii=False)
    typer.echo(_CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


def _table(rows: list[list[str]]) -> None:
    cells = [[" ".join(cell.split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        say("  ".join(cell.ljust(w) for cell, w in zip(row, widths, strict=True)).rstrip())


def _text(value: Any) -> str | None:
    return value if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False)


def _age(shown: Item) -> str:
    from babel.dates import format_timedelta

    return format_timedelta(datetime.now(UTC) - shown.since, format="short", locale="en")
