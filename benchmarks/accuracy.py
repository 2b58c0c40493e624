"""How well the keyless readers do on labelled sentences, run through the desk.

    python -m benchmarks.accuracy FOLDER [--part held-out|seen|all] [--misses]

docs/workflows.md has the current figures, and credits the data. A row is held out if the first
byte of its text's SHA-256 is odd. The folder holds JSON Lines files, whose rows all have `text`
and `lang`:

- replies.jsonl: replies to a learning plan. `label` is approve, edit, cancel, unclear or reject.
  That none is wrongly taken for an approval or a cancel is counted in every language.
- due_dates.jsonl: answers to a todo's "When is it due?", with `today` and `due`.
- todo_intents.jsonl: messages to `todo`. `label` is create, list or other.
- careers.jsonl: messages to `upsert_context`, about one job each. `expected` has some of its
  fields. The speaker biographies among them are model-labelled.

Two changes were made after the held-out part had been seen. The patterns for replies were widened,
mostly for typing slips, which changed only the figure for approvals. And the career pattern that
tells a description from an employer was narrowed after it had lowered that part's total, though
without its rows in view.
"""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

import typer

from signoff import Desk, Thread

Row = dict[str, Any]
Marks = Iterator[tuple[str, str]]
"""For each thing that a row tests: what is counted, and how it came out."""

LANGUAGES = ("en", "fr", "ru", "zh")
_owners = map(
    "owner-{}".format, count()
)  # One for each row, so that no row sees another's records.


def _start(desk: Desk, graph: str, text: str, **context: str) -> Thread:
    return desk.wait(desk.submit(graph, text, owner=next(_owners), context=context).id)


def _reply(desk: Desk, thread: Thread, text: str) -> Thread:
    return desk.wait(desk.decide(thread.items[0].id, "reply", text, by="bench").thread_id)


def replies(desk: Desk, row: Row) -> Marks:
    thread = _start(desk, "upsert_trail", "Learning Rust on Udemy for 6 weeks")
    status, label = _reply(desk, thread, row["text"]).status, row["label"]
    if label != "approve":
        yield "other replies, any language: do not approve", _mark(status != "done")
    if label == "edit":
        yield "edits, any language: do not cancel", _mark(status != "cancelled")
    if row["lang"] in LANGUAGES and label in ("approve", "cancel"):
        wanted = "done" if label == "approve" else "cancelled"
        yield f"replies: {label} recognised", _mark(status == wanted, status == "waiting")


def due_dates(desk: Desk, row: Row) -> Marks:
    thread = _start(desk, "todo", "Remind me to water the plants", today=row["today"])
    items = _reply(desk, thread, row["text"]).items
    due = items[0].data.get("due_date") if items else None
    yield "due dates" + _others(row), _mark(due == row["due"], due is None)


def todo_intents(desk: Desk, row: Row) -> Marks:
    action = _start(desk, "todo", row["text"]).values["action"]
    found = action if action in ("create", "list") else "other"
    yield "todo intent" + _others(row), _mark(found == row["label"])


def careers(desk: Desk, row: Row) -> Marks:
    job = _start(desk, "upsert_context", row["text"]).items[0].data
    for name, expected in row["expected"].items():
        found = job.get(name)
        if isinstance(expected, list):  # By recall: each expected entry counts as a field.
            have = [_folded(entry) for entry in found or []]
            marks = [_mark(_folded(entry) in have, blank=True) for entry in expected]
        else:
            marks = [_mark(_folded(found) == _folded(expected), found is None)]
        yield from (("career fields" + _others(row), mark) for mark in marks)


READERS: list[Callable[[Desk, Row], Marks]] = [replies, due_dates, todo_intents, careers]


def _mark(right: bool, blank: bool = False) -> str:
    return "right" if right else "blank" if blank else "wrong"


def _others(row: Row) -> str:
    return "" if row["lang"] in LANGUAGES else ", other languages"


def _folded(value: Any) -> Any:
    return value.casefold() if isinstance(value, str) else value


def _part_of(row: Row) -> str:
    return "held-out" if hashlib.sha256(row["text"].encode()).digest()[0] % 2 else "seen"


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    part: Literal["held-out", "seen", "all"] = "held-out",
    misses: Annotated[bool, typer.Option("--misses", help="List the rows that miss.")] = False,
) -> None:
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        os.environ.pop(name, None)
    tallies: dict[str, Counter[str]] = {}
    with TemporaryDirectory() as scratch, Desk.open(Path(scratch, "accuracy.db")) as desk:
        for reader in READERS:
            file = folder / f"{reader.__name__}.jsonl"
            lines = file.read_text(encoding="utf-8").splitlines() if file.exists() else []
            for row in map(json.loads, filter(None, lines)):
                for what, mark in reader(desk, row) if part in ("all", _part_of(row)) else ():
                    tallies.setdefault(what, Counter())[mark] += 1
                    if misses and mark != "right":
                        print(f"{what}, {mark}: {row['text']}")
    if not tallies:
        raise typer.BadParameter("It holds no labelled rows.")
    print(f"{part:<46}{'count':>6}{'right':>8}{'blank':>8}{'wrong':>8}")
    for what, tally in sorted(tallies.items()):
        shares = "".join(f"{tally[m] / tally.total():>8.1%}" for m in ("right", "blank", "wrong"))
        print(f"{what:<46}{tally.total():>6}{shares}")


if __name__ == "__main__":
    typer.run(main)
