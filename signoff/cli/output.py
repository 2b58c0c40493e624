"""How the command prints items, threads and reports: as lines for people, or as JSON."""

import json
import os
import re
import shutil
import sys
import textwrap
from collections import Counter
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, TextIO

import typer

from signoff.domain import outcomes, ruling_words, schemas
from signoff.domain.as_json import item as item_json
from signoff.domain.decisions import Event
from signoff.domain.items import Difference, Item
from signoff.domain.json_values import as_text, json_text, to_json
from signoff.domain.messages import last_answer
from signoff.domain.rulings import DEFAULT_PRIORITY
from signoff.domain.threads import Thread, UnknownGraph
from signoff.domain.words import counted, one_line

if TYPE_CHECKING:
    from signoff.check.report import Report

# Outside text must not move the cursor or recolour the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_REPEATS = "Its node has had an answer before, and will do again what it did with that one."

stdout: TextIO | None = None
"""The real stdout, once the command has sent everyone else's to stderr."""


def reserve_stdout() -> None:
    """Keeps stdout for the command's own output. Whatever a graph prints goes to stderr.

    By descriptor, for subprocesses and C libraries, and for good, as those may write at exit.
    """
    global stdout
    if sys.stdout is None:
        return
    sys.stdout.flush()
    # Opened first: where stderr is closed, the copy of stdout would take its number.
    elsewhere = os.open(os.devnull, os.O_WRONLY) if sys.stderr is None else 2
    usual = typer.get_text_stream("stdout", errors=None)
    stdout = os.fdopen(os.dup(1), "w", encoding=usual.encoding, errors=usual.errors)
    os.dup2(elsewhere, 1)
    sys.stdout = sys.stderr or sys.stdout


def say(text: str, *, err: bool = False) -> None:
    typer.echo(_CONTROL.sub("\ufffd", text), None if err else stdout, err=err)


def items(found: list[Item], as_json: bool) -> None:
    if as_json:
        return dump([item_json(each) for each in found])
    if not found:
        return say("Nothing waits.")
    rows = [[i.id, _age(i), one_line(i.owner or "-", 20), _title(i), i.subject] for i in found]
    head = ["ITEM", "WAITING", "OWNER", "WHAT", "SUBJECT"]
    ruled = [_place(each) for each in found]
    for name in ("queue", "priority", "approvals"):  # Only those that a rule has given.
        if any(each[name] for each in ruled):
            head.insert(-3, name.upper())
            for row, each in zip(rows, ruled, strict=True):
                row.insert(-3, each[name] or "-")
    return table([head, *rows])


def _place(shown: Item) -> dict[str, str | None]:
    are_several = ruling_words.are_several(shown.approvals)
    progress = ruling_words.progress(shown.approvals).rpartition(" ")[0]
    return {
        "queue": shown.queue,
        "priority": str(shown.priority) if shown.priority != DEFAULT_PRIORITY else None,
        "approvals": progress if are_several else None,
    }


def _ruled(shown: Item) -> list[list[Any]]:
    approvals, ruling, revision = shown.approvals, shown.ruling, shown.revision
    rows: list[list[Any]] = [[name, said] for name, said in _place(shown).items()]
    if ruling_words.are_several(approvals):
        rows.append(["approved by", ", ".join(approvals.given)])
        rows.append(["still needed", ruling_words.still_needed(approvals)])
        rows.append(["their reply", approvals.reply and json_text(approvals.reply["value"])])
        rows.append(["may differ", ", ".join((approvals.reply or {}).get("allowed", ()))])
    if revision:
        rows.append(["changed by", revision["by"]])
        rows.append(["first asked", revision["value"] and json_text(shown.as_asked.data)])
        rows.append(["may differ", ", ".join(revision["allowed"])])
    if handover := ruling.get("handover"):
        rows += [["handed over by", ruling_words.who(handover["by"])], ["note", handover["note"]]]
    if deadline := ruling.get("deadline"):
        at = when(datetime.fromisoformat(deadline["at"]))
        rows.append(["deadline", f"{at}, when {ruling_words.at_deadline(deadline)}"])
    for name, fault in ruling.get("faults", {}).items():
        rows.append(["warning", f"The rule “{name}” could not be evaluated: {fault}."])
    return [*rows, ["left to a person", ruling.get("left")]]


def unlisted(groups: list[UnknownGraph], errors: list[str]) -> None:
    """Why threads may wait that the list does not show."""
    for group in groups:
        threads = counted(group.count, "waiting thread is", "waiting threads are")
        advice = "No graph here fits: name the right langgraph.json with --graphs."
        if fit := group.suggestions:
            name = fit[0] if len(fit) == 1 else "NAME"
            advice = f"What fits: {', '.join(fit)}. If that is right, add --assume-graph {name}."
        say(f"{threads} unassigned, at {one_line(', '.join(group.waits_at))}. {advice}", err=True)
    for error in errors:
        say(f"{error} Its threads are not listed.", err=True)


def item(shown: Item, as_json: bool) -> None:
    from signoff.formats.prompts import below_title  # Too slow an import for `--help`.
    from signoff.subjects import adds_to_card

    if as_json:
        return dump(item_json(shown))
    # One that was worked out only repeats the rows below, unless it is from the state.
    has_subject = shown.subject and adds_to_card(shown)
    say(f"{shown.title}: {shown.subject}" if has_subject else shown.title)
    rows: list[list[Any]] = [
        ["item", shown.id],
        ["owner", shown.owner],
        *_ruled(shown),
        ["breakpoint", shown.traits.is_breakpoint and f"{shown.node} has not run yet."],
        ["held", shown.held],
        ["context", shown.context and as_text(shown.context)],
        ["warning", shown.repeats and _REPEATS],
        ["notice", shown.notice],
        *([f"changed {d['name']}", _difference(d, shown)] for d in shown.changed),
        ["description", below_title(shown.title, shown.description)],
        ["source", shown.source],
        *_proposal(shown),
        ["also", shown.beside and as_text(shown.beside)],
        *([f"state {name}", _even_blank(v)] for name, v in shown.state.items()),
        *([f"! {name}", message] for name, message in shown.errors.items()),
        *_answers(shown),
        ["options", ", ".join(shown.options)],
        ["actions", ", ".join(shown.actions)],
        ["cancel", shown.on_cancel],
    ]
    return _fields([(name, text) for name, text in rows if text])


def _fields(rows: list[tuple[str, str]]) -> None:
    """Each text keeps its spaces and lines, since it may be what is being approved."""
    names = [" ".join(name.split()) for name, _ in rows]
    width = max(map(len, names))
    for name, (_, text) in zip(names, rows, strict=True):
        first, *others = text.replace("\r\n", "\n").split("\n")
        say(f"  {name.ljust(width)}  {first}")
        for line in others:
            say(f"  {'':{width}}| {line}")  # The bar tells a line of the text from a new field.


def _title(shown: Item) -> str:
    return f"{shown.title} (held)" if shown.held else shown.title


def _difference(found: Difference, shown: Item) -> str:
    was, now = json_text(found["was"]), json_text(found["now"])
    can_allow = found["can_allow"] and found["name"] in shown.allowable
    return f"from {was} to {now}" + (" (--allow lets it differ)" if can_allow else "")


def _proposal(shown: Item) -> list[list[Any]]:
    from signoff.formats import declared
    from signoff.formats.prompts import split_prompt

    if shown.traits.has_declared_answers:
        own, rest = declared.to_show(shown).data or {}, declared.beside(shown) or {}
        pairs = [*own.items(), *((f"({name})", value) for name, value in rest.items())]
        return [[name, _even_blank(value)] for name, value in pairs]
    fields = dict(shown.data) if isinstance(shown.data, dict) else {"asks": shown.data}
    calls = shown.calls
    if calls:
        fields = {}
    elif shown.has_calls_in_data:
        calls = fields.pop("tool_calls", [])
    if shown.traits.data_is_payload and isinstance(shown.data, dict | str):
        # Their words are the title and the description already.
        _, words, rest = split_prompt(shown.data)
        fields = rest if words and words in (shown.description or "") else fields
    rows: list[list[Any]] = [[name, as_text(v)] for name, v in fields.items() if v is not None]
    for number, call in enumerate(calls, start=1):
        several = len(calls) > 1
        rows.append([f"call {number}" if several else "call", call.get("name")])
        rows += [[f"· {name}", _even_blank(v)] for name, v in call.get("args", {}).items()]
        if several:
            rows.append(["about", call.get("description")])
            rows.append(["allows", ", ".join(call.get("actions", ()))])
    return rows


def _answers(shown: Item) -> list[list[Any]]:
    from signoff.formats.plain import spelt

    if "reply" not in shown.actions and not shown.held:
        return []
    if shown.traits.has_answer_schema or not shown.choices:
        unread = shown.unread if shown.actions == ["reply"] and not shown.options else None
        said = unread and f"{unread}. To refuse, end the thread."
        return _wanted(shown.answer_schema) or [["answer", said]]
    rows = [[f"· {choice['label']}", spelt(choice)] for choice in shown.choices]
    return [["answer", "one of these, sent with reply --value JSON"], *rows]


def _wanted(schema: dict[str, Any] | None) -> list[list[Any]]:
    """The answer that a typed question takes, a row for each field."""
    if schema is None:
        return []
    fields, required = schema.get("properties"), schema.get("required", ())
    if not (isinstance(fields, dict) and fields):
        return [["answer", f"{_kind(schema, schema)}, sent with reply --value JSON"]]
    return [["answer", "an object, sent with reply --value JSON"]] + [
        [f"· {name}", _kind(field, schema) + ("" if name in required else " (optional)")]
        for name, field in fields.items()
    ]


def _kind(field: Any, root: dict[str, Any]) -> str:
    if not isinstance(field, dict):
        return "any value"
    if "$ref" in field:
        field = schemas.followed(field, root)
        field = {key: field[key] for key in ("enum", "type") if key in field}
    if choices := field.get("enum") or ("const" in field and [field["const"]]):
        return " or ".join(map(json_text, choices))
    if branches := field.get("anyOf") or field.get("oneOf"):
        return " or ".join(dict.fromkeys(_kind(branch, root) for branch in branches))
    kinds = field.get("type", "any value")
    return " or ".join(kinds) if isinstance(kinds, list) else str(kinds)


def thread(
    shown: Thread, history: list[Event], as_json: bool, decision_id: str | None = None
) -> None:
    """With the account of that decision, or else of the last one in the thread's last turn."""
    among = history if decision_id else outcomes.last_turn(history)
    made = [e for e in among if e.account and decision_id in (None, e.decision_id)]
    answer = last_answer(shown.values) if shown.status in ("done", "cancelled") else None
    account = made[-1].account if made else None
    if as_json:
        more = {"items": [item_json(each) for each in shown.items], "account": to_json(account)}
        return dump(to_json(shown) | more | {"history": to_json(history), "answer": answer})
    say(f"Thread {shown.id} of {shown.graph} is {shown.status}.")
    table([["", when(e.at), _happened(e)] for e in history])
    if account:
        say(f"{account.after(made[-1].text)}. {account.sentence}")
    if answer and not any(event.text == answer.strip() for event in history[-1:]):
        say(f"Its answer: {answer}")
    for each in shown.items:
        say("")
        item(each, as_json=False)
    return None


def _happened(event: Event) -> str:
    is_known = event.verified or ruling_words.is_by_rule(event)
    caveat = " [unverified]" if event.is_signed and not is_known else ""
    account = f": {event.account.label}" if event.account else ""
    return event.text + caveat + (f" ({event.note})" if event.note else "") + account


def report(checked: "Report", as_json: bool) -> None:
    if as_json:
        return dump(checked.as_json())
    width, indent = min(shutil.get_terminal_size((100, 24)).columns, 100), " " * 9
    for line in checked.lines:
        node = f" [{line.node}]" if line.node else ""
        say(f"{line.verdict}  {line.number}. {line.title}{node}")
        for text in filter(None, [line.detail, line.fix and f"Fix: {line.fix}"]):
            for row in textwrap.wrap(text, max(width - len(indent), 40), break_on_hyphens=False):
                say(indent + row)
    if checked.toml:  # Neither wrapped nor indented, so that it can be pasted.
        say("\nFor signoff.toml. If it has this table already, set these keys there:\n")
        say(checked.toml)
    if checked.questions:
        say(
            "\nIts plain questions. Answers that signoff.toml declares become Approve and Cancel:\n"
        )
        say(checked.questions)
    counts = Counter(line.verdict for line in checked.lines)
    return say(f"\n{checked.graph}: " + ", ".join(f"{n} {name}" for name, n in counts.items()))


def dump(value: Any) -> None:
    text = json.dumps(value, indent=2, ensure_ascii=False)
    typer.echo(_CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text), stdout)


def write(content: bytes) -> None:
    typer.echo(content, stdout, nl=False)


def table(rows: list[list[str]]) -> None:
    cells = [[" ".join(cell.split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        say("  ".join(cell.ljust(w) for cell, w in zip(row, widths, strict=True)).rstrip())


def when(moment: datetime | None) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}" if moment else "never"


def _even_blank(value: Any) -> str:
    """A row with no text is left out, so an empty one is printed as JSON."""
    return as_text(value) or '""'


def _age(shown: Item) -> str:
    from babel.dates import format_timedelta

    return format_timedelta(datetime.now(UTC) - shown.since, format="short", locale="en")
