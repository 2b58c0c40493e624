"""`signoff webhooks`: shows what has failed, sends a test event, and sends one again."""

import os
from datetime import UTC, datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any
from uuid import uuid4

import typer

from signoff.cli import output
from signoff.cli.options import AsJson, Flags, with_flags
from signoff.domain.json_values import to_json
from signoff.domain.words import counted
from signoff.errors import InvalidInput, NotFound

if TYPE_CHECKING:
    from signoff.desk.core import Core

MOST_FAILURES = 50


class Action(StrEnum):
    LIST = "list"
    TEST = "test"
    RESEND = "resend"


@with_flags
def webhooks(
    action: Annotated[Action, typer.Argument(help="What to do.")] = Action.LIST,
    which: Annotated[
        str | None, typer.Argument(help="The URL to test, or the id of the event to send again.")
    ] = None,
    failed: Annotated[
        bool, typer.Option("--failed", help="Send again all that has failed.")
    ] = False,
    *,
    flags: Flags,
    as_json: AsJson = False,
) -> None:
    """Show the webhooks and their failures, send a test event, or send an event again."""
    if action == Action.RESEND and failed == (which is not None):
        raise InvalidInput("Give either an event's id or --failed.")
    if (failed and action != Action.RESEND) or (which and action == Action.LIST):
        raise InvalidInput("An event's id and --failed go with resend, and a URL with test.")
    with flags.open_desk(workers=0, create=action == Action.TEST) as desk:
        if action == Action.LIST:
            _list_webhooks(desk.core, as_json)
        elif action == Action.TEST:
            _test(desk.core, which, as_json)
        else:
            _resend(desk.core, which, as_json)


def _list_webhooks(core: "Core", as_json: bool) -> None:
    from signoff.storage.deliveries import Deliveries

    deliveries, urls = Deliveries(core.database), [w.url for w in core.catalog.config.webhooks]
    counts = dict.fromkeys(urls, (0, 0)) | deliveries.counts()
    listed: list[dict[str, Any]] = [
        {"url": url, "pending": pending, "given_up": given_up, "is_in_force": url in urls}
        for url, (pending, given_up) in counts.items()
    ]
    failures: list[dict[str, Any]] = [
        {"id": each.event.id, "type": each.event.type, "thread_id": each.event.data["thread_id"]}
        | {"url": each.url, "attempts": each.attempts, "next_try": each.due_at, "error": each.error}
        for each in deliveries.failures(MOST_FAILURES)
    ]
    if as_json:
        return output.dump(to_json({"webhooks": listed, "failures": failures}))
    if not listed:
        return output.say("The signoff.toml in force has no webhook.")
    for each in listed:
        gone = "" if each["is_in_force"] else " It is no longer in signoff.toml."
        output.say("{url}: {pending:,} pending, {given_up:,} given up.".format(**each) + gone)
    for setting in {each.secret_from for each in core.catalog.config.webhooks} - os.environ.keys():
        output.say(f"{setting} is not set here. Only a process that has it sends.", err=True)
    if not failures:
        return None
    output.say("")
    shown = (each | {"next_try": output.when(each["next_try"])} for each in failures)
    rows = [[*map(str, each.values())] for each in shown]
    return output.table([["EVENT", "TYPE", "THREAD", "TO", "TRIES", "NEXT TRY", "WHY"], *rows])


def _test(core: "Core", url: str | None, as_json: bool) -> None:
    from signoff.domain.webhooks import OutboxEvent
    from signoff.webhooks.receiver import Receiver

    chosen = [each for each in core.catalog.config.webhooks if url in (None, each.url)]
    if not chosen:
        raise NotFound(f"The signoff.toml in force has no webhook{' with that URL' * bool(url)}.")
    data: dict[str, Any] = {"thread_id": None, "graph": None, "decisions": []}
    event = OutboxEvent(id=f"evt_{uuid4().hex}", type="test", at=datetime.now(UTC), data=data)
    receivers = {each.url: Receiver(each) for each in chosen}
    errors = {url: receiver.post([event])[0] for url, receiver in receivers.items()}
    if as_json:
        output.dump([{"url": url, "error": error} for url, error in errors.items()])
    for url, error in () if as_json else errors.items():
        output.say(f"{url}: {error or 'It took the test event.'}")
    if any(errors.values()):
        raise typer.Exit(1)


def _resend(core: "Core", event_id: str | None, as_json: bool) -> None:
    from signoff.storage.deliveries import Deliveries

    deliveries, in_force = Deliveries(core.database), core.catalog.config.webhooks
    count = 1
    if event_id is None:
        count = deliveries.resend_failed(in_force)
    elif not deliveries.resend(event_id, in_force):
        output.say("It goes without content, which was pruned, erased or never kept.", err=True)
    if as_json:
        return output.dump({"queued": count})
    by_whom = " A running `signoff serve` or `signoff worker` sends at once." if count else ""
    return output.say(f"Queued {counted(count, 'event')}.{by_whom}")
