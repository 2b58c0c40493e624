"""The commands that look after a database: workers, health, backups, erasure and its config."""

import shlex
import sys
import threading
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from signoff.cli import options, output
from signoff.cli.options import AsJson, By, DatabaseFlags, Flags, WorkerFlags, with_flags
from signoff.domain.words import counted, hint, nearest
from signoff.errors import InvalidInput

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


@with_flags
def worker(
    workers: Annotated[int, typer.Option(help="Jobs at a time.", min=1, max=64)] = 4,
    *,
    flags: WorkerFlags,
) -> None:
    """Run jobs, and serve no pages. SIGTERM lets the running ones finish."""
    from signoff import service

    stopping = threading.Event()
    service.on_first_signal(lambda _: stopping.set())
    with service.start(flags.settings(), workers=workers):
        # A signal may land in another thread, and its handler runs only when this one wakes.
        while not stopping.wait(0.2):
            pass


@with_flags
def health(
    max_age: Annotated[
        float | None, typer.Option(help="Also fail if a job is older.", metavar="SECONDS", min=0)
    ] = None,
    *,
    flags: DatabaseFlags,
    as_json: AsJson = False,
) -> None:
    """Say whether workers are alive and how old the oldest job is. Exit with 1 if none can work."""
    from signoff.desk.maintenance import Maintenance

    with flags.open_desk(workers=0) as desk:
        found = Maintenance(desk.core).health()
    age = found.oldest_job_seconds
    if as_json:
        output.dump(vars(found))
    else:
        oldest = "" if age is None else f", the oldest for {age:,.0f} s"
        stuck = f", {found.stuck:,} of them stuck" if found.stuck else ""
        workers, jobs = counted(found.workers, "worker"), counted(found.jobs, "job")
        output.say(f"{workers} alive{stuck}. {jobs} due{oldest}.")
    if not found.ok or (max_age is not None and (age or 0) > max_age):
        raise typer.Exit(1)


@with_flags
def stop(
    thread_id: Annotated[str, typer.Argument(metavar="THREAD", help="The thread's id.")],
    by: By = None,
    *,
    flags: DatabaseFlags,
) -> None:
    """Abandon a thread's running job, so that its worker is free. The thread fails."""
    name = options.name_from(by)
    with flags.open_desk(workers=0) as desk:
        desk.stop(thread_id, by=name)
    output.say("Stopped. A step that had begun may still run to its end, and have its effect.")


@with_flags
def backup(
    target: Annotated[Path, typer.Argument(help="A new file.")], flags: DatabaseFlags
) -> None:
    """Make a consistent copy of the database, also while it is in use."""
    from signoff.storage.backups import back_up

    back_up(options.expect_database(flags.settings()), target.expanduser())
    output.say(f"Copied to {target}.")


@with_flags
def prune(
    days: Annotated[
        float, typer.Option(help="Only threads that finished longer ago.", min=0, max=36500)
    ] = 90,
    others: Annotated[
        bool, typer.Option("--others", help="Also threads that other programs started.")
    ] = False,
    yes: Yes = False,
    by: By = None,
    *,
    flags: DatabaseFlags,
) -> None:
    """Remove the checkpoints of threads that finished long ago. Receipts and records stay."""
    from signoff.desk.maintenance import Maintenance

    name = options.name_from(by)
    with flags.open_desk(workers=0) as desk:
        maintenance = Maintenance(desk.core)
        found = maintenance.prunable(days, others=others)
        if not others and (left := maintenance.count_of_others(days)):
            output.say(f"This leaves {counted(left, 'thread')} of other programs: see --others.")
        if not found:
            return output.say(f"No thread to prune finished more than {days:g} days ago.")
        output.say(f"This removes the checkpoints of {counted(len(found), 'finished thread')}:")
        _tally(found.values())
        output.say("Their history, receipts and records stay. They cannot be continued.")
        _ask(yes)
        with typer.progressbar(found, label="Pruning", file=sys.stderr, show_pos=True) as each:
            pruned = sum(maintenance.prune(thread_id, by=name) for thread_id in each)
    return output.say(f"Pruned {counted(pruned, 'thread')}.")


@with_flags
def forget(
    owner: Annotated[str, typer.Argument(help="Their name, exactly as it is stored.")],
    paths: Annotated[
        list[str] | None,
        typer.Option(
            "--records",
            metavar="PATH",
            help="Where your graphs keep their records, as memories/{owner}. May be repeated.",
        ),
    ] = None,
    yes: Yes = False,
    by: By = None,
    *,
    flags: DatabaseFlags,
) -> None:
    """Erase an owner's records, threads and the content of their history, for good."""
    from signoff.desk.maintenance import Maintenance

    name = options.name_from(by)
    with flags.open_desk(workers=0) as desk:
        maintenance = Maintenance(desk.core)
        theirs = maintenance.data_of(owner, paths or ())
        if theirs.threads or theirs.records:
            output.say(f"This erases, for good, what is stored about {owner}:")
            output.say(
                f"{counted(len(theirs.threads), 'thread')}, and the content of "
                f"{counted(theirs.decisions, 'decision')}"
            )
            _tally(theirs.threads.values())
            output.say(counted(len(theirs.records), "record"))
            _tally("/".join(namespace) for namespace, _ in theirs.records)
            output.say("Who decided, how and when stays. Backups and exports are not touched.")
        elif theirs.unsure:
            output.say(f"Nothing is known to be {owner}'s. This only clears what was deleted.")
        elif meant := nearest(owner, maintenance.owners()):
            raise InvalidInput(f"No thread or record has the owner {owner}{hint(meant)}")
        else:  # An earlier run may have been cut short before this last step.
            output.say(
                f"No thread or record has the owner {owner}. This only clears what was deleted."
            )
        if theirs.unsure:
            output.say("These records bear the name, and stay. If they are theirs, add:")
            _tally(f"--records {shlex.quote(path)}" for path in theirs.unsure)
        _ask(yes)
        theirs = maintenance.forget(owner, paths or (), by=name)
    threads = counted(len(theirs.threads), "thread")
    output.say(f"Erased {threads} and {counted(len(theirs.records), 'record')}.")
    if theirs.unsure:
        output.say(f"Left {counted(len(theirs.unsure), 'record')} with that name.")


@with_flags
def load_config(
    file: Annotated[str, typer.Argument(help="The file.")] = "signoff.toml", *, flags: DatabaseFlags
) -> None:
    """Put a signoff.toml in force, for every process on this database."""
    with_file = Flags(flags.db, flags.graphs, config=file)
    with with_file.open_desk(workers=0, create=True, replace_config=True) as desk:
        desk.refresh()
    output.say(f"{file} is in force.")


def _ask(yes: bool) -> None:
    if not yes:
        typer.confirm("Go ahead?", abort=True)


def _tally(names: Iterable[str]) -> None:
    for name, count in Counter(names).most_common():
        output.say(f"{count:>7,}  {name}")
