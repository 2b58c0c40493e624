"""The commands that serve the inbox, and start, continue, list, show and decide threads."""

import getpass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from signoff.cli import output
from signoff.cli.options import AsJson, By, Flags, Timeout, parse, with_flags
from signoff.errors import InvalidInput, NotFound

if TYPE_CHECKING:
    from signoff.desk.desk import Desk

Text = Annotated[str | None, typer.Argument(help="One user message.")]
Input = Annotated[str | None, typer.Option(help="The input, if not text.", metavar="JSON")]


@with_flags
def serve(
    flags: Flags,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8501,
    samples: Annotated[bool, typer.Option("--samples", help="Add sample threads.")] = False,
    workers: Annotated[
        int, typer.Option(help="Jobs at a time. 0 leaves them to `signoff worker`.", min=0, max=64)
    ] = 4,
) -> None:
    """Open the inbox in a browser, and run the graphs behind it."""
    from signoff.web.serve import serve

    if samples and not workers:
        raise InvalidInput("The samples need a worker: leave out --samples or --workers 0.")
    serve(flags.settings(), host=host, port=port, samples=samples, workers=workers)


@with_flags
def submit(
    graph: Annotated[str, typer.Argument(help="The graph's name.")],
    text: Text = None,
    input: Input = None,
    document: Annotated[
        Path | None, typer.Option(help="A file to read. A PDF or an image is kept.", metavar="FILE")
    ] = None,
    owner: Annotated[str | None, typer.Option(help="Whose records it is about.")] = None,
    context: Annotated[str | None, typer.Option(help="Runtime context.", metavar="JSON")] = None,
    thread_id: Annotated[str | None, typer.Option(help="A known id starts nothing.")] = None,
    by: By = None,
    timeout: Timeout = 60,
    *,
    flags: Flags,
    as_json: AsJson = False,
) -> None:
    """Start a thread, and run it until it asks or ends."""
    if None not in (text, input) or (text, input, document) == (None, None, None):
        raise InvalidInput("Give either the text or --input, or a --document.")
    given: Any = text if input is None else parse(input, "--input")
    values = None if context is None else parse(context, "--context")
    with flags.open_desk(workers=1, create=True) as desk:
        name = by or getpass.getuser()
        thread = desk.submit(
            graph,
            given,
            document=document,
            owner=owner,
            by=name,
            context=values,
            thread_id=thread_id,
        )
        _report(desk, thread.id, timeout, as_json)


@with_flags
def send(
    thread_id: Annotated[str, typer.Argument(help="A thread that is done or cancelled.")],
    text: Text = None,
    input: Input = None,
    by: By = None,
    timeout: Timeout = 60,
    *,
    flags: Flags,
    as_json: AsJson = False,
) -> None:
    """Send a thread another message, and run it until it asks or ends."""
    if (text is None) == (input is None):
        raise InvalidInput("Give either the text or --input.")
    given: Any = text if input is None else parse(input, "--input")
    with flags.open_desk(workers=1) as desk:
        desk.send(thread_id, given, by=by or getpass.getuser())
        _report(desk, thread_id, timeout, as_json)
        if desk.history(thread_id)[-1].kind == "stale":  # Another program got there first.
            raise typer.Exit(1)


@with_flags
def list_waiting(
    graph: Annotated[str | None, typer.Option(help="Only this graph's items.")] = None,
    search: Annotated[str | None, typer.Option(help="Only items with these words.")] = None,
    queue: Annotated[str | None, typer.Option(help="Only this queue's items.")] = None,
    limit: int = 50,
    offset: int = 0,
    *,
    flags: Flags,
    as_json: AsJson = False,
) -> None:
    """List the items that wait: highest priority first, then oldest."""
    with flags.open_desk(workers=0) as desk:
        desk.refresh()
        items = desk.waiting(graph=graph, search=search, queue=queue, limit=limit, offset=offset)
        user = desk.as_user(getpass.getuser())
        unassigned, errors = user.unassigned(), user.load_errors()
    output.items(items, as_json)
    output.unlisted(unassigned, errors)


@with_flags
def show(
    id: Annotated[str, typer.Argument(help="An item's id or a thread's.")],
    flags: Flags,
    as_json: AsJson = False,
) -> None:
    """Show an item, or a thread with its history."""
    with flags.open_desk(workers=0) as desk:
        user = desk.as_user(getpass.getuser())
        if item := user.item(id):
            return output.item(item, as_json)
        decided = user.decision_on(id)
        try:
            thread = desk.thread(decided.thread_id if decided else id)
        except NotFound:
            raise NotFound(f"There is no item or thread {id!r}.") from None
        decision_id = decided.id if decided else None
        return output.thread(thread, desk.history(thread.id), as_json, decision_id)


@with_flags
def decide(
    item_id: Annotated[str, typer.Argument(help="From `signoff list`.")],
    action: Literal["approve", "edit", "cancel", "reply"],
    text: Annotated[
        str | None,
        typer.Argument(help="A reply's words, a corrected text, or changed fields as JSON."),
    ] = None,
    value: Annotated[
        str | None, typer.Option(help="Changed fields, or a reply of any type.", metavar="JSON")
    ] = None,
    note: Annotated[str | None, typer.Option(help="The reason, for the history.")] = None,
    allow: Annotated[
        list[str] | None,
        typer.Option(help="A field that has differed, and may again.", metavar="FIELD"),
    ] = None,
    by: By = None,
    timeout: Timeout = 60,
    *,
    flags: Flags,
    as_json: AsJson = False,
) -> None:
    """Decide an item, and run its thread until it asks again or ends."""
    if text is not None and value is not None:
        raise InvalidInput("Give either the text or --value.")
    answer: Any = ... if value is None else parse(value, "--value")
    with flags.open_desk(workers=1) as desk:
        user = desk.as_user(by or getpass.getuser())
        if (item := user.item(item_id)) and item.graph not in [w.name for w in user.workflows()]:
            raise NotFound(f"This item's graph is {item.graph!r}: name its file with --graphs.")
        if text is not None:
            is_text = item and item.traits.has_declared_answers and isinstance(item.data, str)
            answer = text if action == "reply" or is_text else parse(text, "The changes")
        decision = desk.decide(
            item_id, action, answer, by=user.person.name, note=note, allow=allow or ()
        )
        _report(desk, decision.thread_id, timeout, as_json, decision.id)


def _report(
    desk: "Desk", thread_id: str, timeout: float, as_json: bool, decision_id: str | None = None
) -> None:
    """Prints where the thread stands, and exits with 1 unless the work was done."""
    try:
        thread = desk.wait(thread_id, timeout)
    except TimeoutError:
        # Leaving now would kill a node in mid-run, so only a job that has not begun is left.
        output.say("It is stored but not done yet. A step that has begun will finish.", err=True)
        thread = desk.thread(thread_id)
    output.thread(thread, desk.history(thread_id), as_json, decision_id)
    account = desk.decision(decision_id).account if decision_id else None
    # An approval that counts towards several has done all that was asked of it.
    lost = account and not (account.went_through or account.kind in ("partial", "counted"))
    if lost or thread.status in ("failed", "running"):
        raise typer.Exit(1)
