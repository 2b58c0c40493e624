"""The `signoff` command."""

import getpass
import json
import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from signoff import printing, settings
from signoff.errors import InvalidInput, NotFound, SignoffError

if TYPE_CHECKING:
    from signoff.desk import Desk

DEFAULT_DB = "signoff.db"

app = typer.Typer(
    help="A review inbox for LangGraph.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Db = Annotated[
    str | None,
    typer.Option(help=f"The SQLite file. Default: SIGNOFF_DB, or {DEFAULT_DB}.", metavar="PATH"),
]
Graphs = Annotated[
    str | None,
    typer.Option(
        help="A langgraph.json. Default: SIGNOFF_GRAPHS, or the bundled workflows.", metavar="PATH"
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
By = Annotated[str | None, typer.Option(help="Your name. Default: the system user.")]
Timeout = Annotated[float, typer.Option(help="Seconds to wait for the graph.", min=0)]


def main() -> None:
    try:
        settings.export_secrets()
        app()
    except SignoffError as error:
        printing.say(str(error), err=True)
        sys.exit(1)


@app.command()
def serve(
    db: Db = None,
    graphs: Graphs = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8501,
    samples: Annotated[bool, typer.Option("--samples", help="Add sample threads.")] = False,
) -> None:
    """Open the inbox in a browser, and run the graphs behind it."""
    from signoff.ui.server import serve

    serve(_settings(db, graphs), host=host, port=port, samples=samples)


@app.command()
def submit(
    graph: Annotated[str, typer.Argument(help="The graph's name.")],
    text: Annotated[str | None, typer.Argument(help="One user message.")] = None,
    input: Annotated[
        str | None, typer.Option(help="The input, if not text.", metavar="JSON")
    ] = None,
    owner: Annotated[str | None, typer.Option(help="Whose records it is about.")] = None,
    context: Annotated[str | None, typer.Option(help="Runtime context.", metavar="JSON")] = None,
    thread_id: Annotated[str | None, typer.Option(help="A known id starts nothing.")] = None,
    by: By = None,
    timeout: Timeout = 60,
    db: Db = None,
    graphs: Graphs = None,
    as_json: AsJson = False,
) -> None:
    """Start a thread, and run it until it asks or ends."""
    if (text is None) == (input is None):
        raise InvalidInput("Give either the text or --input.")
    given: Any = text if input is None else _parse(input, "--input")
    values = None if context is None else _parse(context, "--context")
    with _open(db, graphs, workers=1, create=True) as desk:
        name = by or getpass.getuser()
        thread = desk.submit(
            graph, given, owner=owner, by=name, context=values, thread_id=thread_id
        )
        _report(desk, thread.id, timeout, as_json)


@app.command("list")
def list_waiting(
    graph: Annotated[str | None, typer.Option(help="Only this graph's items.")] = None,
    search: Annotated[str | None, typer.Option(help="Only items with these words.")] = None,
    limit: int = 50,
    offset: int = 0,
    db: Db = None,
    graphs: Graphs = None,
    as_json: AsJson = False,
) -> None:
    """List the items that wait, oldest first."""
    with _open(db, graphs, workers=0) as desk:
        desk.refresh()
        items = desk.waiting(graph=graph, search=search, limit=limit, offset=offset)
    printing.items(items, as_json)


@app.command()
def show(
    id: Annotated[str, typer.Argument(help="An item's id or a thread's.")],
    db: Db = None,
    graphs: Graphs = None,
    as_json: AsJson = False,
) -> None:
    """Show an item, or a thread with its history."""
    with _open(db, graphs, workers=0) as desk:
        user = desk.as_user(getpass.getuser())
        if item := user.item(id):
            return printing.item(item, as_json)
        decided = user.decision_on(id)
        try:
            thread = desk.thread(decided.thread_id if decided else id)
        except NotFound:
            raise NotFound(f"There is no item or thread {id!r}.") from None
        return printing.thread(thread, desk.history(thread.id), as_json)


@app.command()
def decide(
    item_id: Annotated[str, typer.Argument(help="From `signoff list`.")],
    action: Literal["approve", "edit", "cancel", "reply"],
    text: Annotated[
        str | None, typer.Argument(help="For a reply, its words; else changed fields, as JSON.")
    ] = None,
    value: Annotated[
        str | None, typer.Option(help="Changed fields, or a reply of any type.", metavar="JSON")
    ] = None,
    note: Annotated[str | None, typer.Option(help="The reason, for the history.")] = None,
    by: By = None,
    timeout: Timeout = 60,
    db: Db = None,
    graphs: Graphs = None,
    as_json: AsJson = False,
) -> None:
    """Decide an item, and run its thread until it asks again or ends."""
    if text is not None and value is not None:
        raise InvalidInput("Give either the text or --value.")
    answer: Any = ...
    if value is not None:
        answer = _parse(value, "--value")
    elif text is not None:
        answer = text if action == "reply" else _parse(text, "The changes")
    with _open(db, graphs, workers=1) as desk:
        user = desk.as_user(by or getpass.getuser())
        if (item := user.item(item_id)) and item.graph not in [w.name for w in user.workflows()]:
            raise NotFound(f"This item's graph is {item.graph!r}: name its file with --graphs.")
        decision = desk.decide(item_id, action, answer, by=user.person.name, note=note)
        _report(desk, decision.thread_id, timeout, as_json, decision.id)


@app.command("import")
def import_files(
    graph: Annotated[str, typer.Argument(help="The graph's name.")],
    files: Annotated[list[Path], typer.Argument(help="CSV, TSV, Excel, JSON Lines or documents.")],
    column: Annotated[
        str | None, typer.Option(help="The column with the text. Default: text, message or input.")
    ] = None,
    owner: Annotated[str | None, typer.Option(help="Whose records they are about.")] = None,
    owner_column: Annotated[str | None, typer.Option(help="The column with the owner.")] = None,
    encoding: Annotated[str | None, typer.Option(help="If not UTF-8, such as cp1252.")] = None,
    by: By = None,
    db: Db = None,
    graphs: Graphs = None,
    as_json: AsJson = False,
) -> None:
    """Start a thread for each row of a table, or for each document. Repeating it adds nothing."""
    from signoff.documents import read_bytes
    from signoff.importing import Options, read_batch

    options = Options(column=column, owner=owner, owner_column=owner_column, encoding=encoding)
    with _open(db, graphs, workers=4, create=True) as desk:
        user = desk.as_user(by or getpass.getuser())
        # Every file first, so that one that cannot be read stops the import before it begins.
        batches = [read_batch(user.workflow(graph), f.name, read_bytes(f), options) for f in files]
        total = sum(len(batch.rows) for batch in batches)
        added = sum(count for batch in batches for count in user.submit_batch(batch))
        with typer.progressbar(
            length=total, label="Starting", file=sys.stderr, show_pos=True
        ) as bar:
            while bar.pos < total:
                time.sleep(0.05 + total / 10_000)
                bar.update(sum(map(user.count_started, batches)) - bar.pos)
    faults = [fault for batch in batches for fault in batch.faults]
    printing.imported(added, total - added, faults, as_json)
    if faults:
        raise typer.Exit(1)


@app.command()
def export(
    kind: Literal["records", "history", "dataset"],
    format: Annotated[
        Literal["csv", "jsonl"] | None, typer.Option(help="Default: by the file's name, or csv.")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Default: print.")] = None,
    db: Db = None,
    graphs: Graphs = None,
    as_json: Annotated[bool, typer.Option("--json", help="The same as --format jsonl.")] = False,
) -> None:
    """Write the saved records, every decision, or each proposal beside what it became."""
    as_lines = as_json or (output is not None and output.suffix in (".jsonl", ".ndjson"))
    with _open(db, graphs, workers=0) as desk:
        content = desk.as_user(getpass.getuser()).export(
            kind, format or ("jsonl" if as_lines else "csv")
        )
    try:
        (output.write_bytes if output else sys.stdout.buffer.write)(content)
    except OSError as error:
        raise InvalidInput(f"Cannot write {output or 'the export'}: {error.strerror}.") from None


def _settings(db: str | None, graphs: str | None) -> settings.Settings:
    found = settings.load()
    chosen = {"db": db or found.db or DEFAULT_DB, "graphs": graphs or found.graphs}
    return found.model_copy(update=chosen)


@contextmanager
def _open(
    db: str | None, graphs: str | None, *, workers: int, create: bool = False
) -> Iterator["Desk"]:
    from signoff.desk import Desk

    chosen = _settings(db, graphs)
    assert chosen.db is not None
    if not create and "://" not in chosen.db and not Path(chosen.db).expanduser().exists():
        raise NotFound(f"There is no database at {chosen.db}: name one with --db.")
    # A node's error is printed with its thread, so its traceback is left to the server's log.
    logging.getLogger("signoff").addHandler(logging.NullHandler())
    with Desk.open(chosen.db, chosen.graphs, workers=workers) as desk:
        yield desk


def _report(
    desk: "Desk", thread_id: str, timeout: float, as_json: bool, decision_id: str | None = None
) -> None:
    """Prints where the thread stands, and exits with 1 unless the work was done."""
    try:
        thread = desk.wait(thread_id, timeout)
    except TimeoutError:
        # Leaving now would kill a node in mid-run, so only a job that has not begun is left.
        printing.say("It is stored but not done yet. A step that has begun will finish.", err=True)
        thread = desk.thread(thread_id)
    history = desk.history(thread_id)
    printing.thread(thread, history, as_json)
    lost = any(e.decision_id == decision_id and e.kind in ("stale", "refused") for e in history)
    if lost or thread.status in ("failed", "running"):
        raise typer.Exit(1)


def _parse(text: str, what: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{what} must be JSON ({error}).") from None
