"""The commands that bring files in and write them out."""

import getpass
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from signoff.cli import output
from signoff.cli.options import AsJson, By, Flags, with_flags
from signoff.errors import InvalidInput

if TYPE_CHECKING:
    from signoff.desk.import_results import Import, ImportAccount
    from signoff.desk.user import UserDesk

_LEFT = "The rest is stored, and is read by `signoff serve` or when this command is repeated."
# By now these lead to stderr, where graphs print.
_STDOUT = ("/dev/stdout", "/dev/fd/1", "/proc/self/fd/1")


@with_flags
def import_files(
    graph: Annotated[str, typer.Argument(help="The graph's name.")],
    files: Annotated[list[Path], typer.Argument(help="CSV, TSV, Excel, JSON Lines or documents.")],
    column: Annotated[
        str | None, typer.Option(help="The column with the text. Default: text, message or input.")
    ] = None,
    owner: Annotated[str | None, typer.Option(help="Whose records they are about.")] = None,
    owner_column: Annotated[str | None, typer.Option(help="The column with the owner.")] = None,
    encoding: Annotated[str | None, typer.Option(help="If not UTF-8, such as cp1252.")] = None,
    sheet: Annotated[
        str | None,
        typer.Option(help="The sheet of an Excel file. Default: the one with the column."),
    ] = None,
    by: By = None,
    *,
    flags: Flags,
    as_json: AsJson = False,
) -> None:
    """Start a thread for each row of a table, or for each document. Repeating it adds nothing."""
    from signoff.desk.import_results import Import
    from signoff.desk.importing import Options, read_batch
    from signoff.files.documents import WrongEncoding, read_bytes
    from signoff.files.sheets import SeveralSheets

    options = Options(
        column=column, owner=owner, owner_column=owner_column, encoding=encoding, sheet=sheet
    )
    with flags.open_desk(workers=4, create=True) as desk:
        user = desk.as_user(by or getpass.getuser())
        # Every file first, so that one that cannot be read stops the import before it begins.
        workflow = user.workflow(graph)
        try:
            batches = [read_batch(workflow, f.name, read_bytes(f), options) for f in files]
        except WrongEncoding as error:
            raise InvalidInput(f"{error} Or name its own, as in --encoding cp1252.") from None
        except SeveralSheets as error:
            raise InvalidInput(f"{error} Choose one with --sheet.") from None
        job = Import(batches)
        for _ in job.store(user):
            pass
        account = _follow(job, user)
    if as_json:
        output.dump(account.as_json())
    else:
        for row in account.lost:
            output.say(row.sentence, err=True)
        output.say(" ".join([account.summary, *account.notes]))
    if not account.is_complete:
        raise typer.Exit(1)


def _follow(job: "Import", user: "UserDesk") -> "ImportAccount":
    """Until no row is still being read, no worker is there to read it, or Ctrl+C is pressed."""
    from signoff.desk.import_results import NO_WORKER

    account, told = job.account(user), None
    total = len(account.rows)
    try:
        with typer.progressbar(
            length=total, label="Reading", file=sys.stderr, show_pos=True
        ) as bar:
            while account.counts["reading"] and account.obstacle != NO_WORKER:
                if account.obstacle and account.obstacle != told:
                    output.say(f"\n{account.obstacle} Ctrl+C stops waiting.", err=True)
                told = account.obstacle
                time.sleep(min(2, 0.05 + total / 10_000))
                account = job.recent_account(user)
                bar.update(total - account.counts["reading"] - bar.pos)
    except KeyboardInterrupt:
        account = job.account(user)
        return replace(account, obstacle=_LEFT) if account.counts["reading"] else account
    return account


@with_flags
def export(
    kind: Literal["records", "history", "dataset"],
    format: Annotated[
        Literal["csv", "jsonl"] | None, typer.Option(help="Default: by the file's name, or csv.")
    ] = None,
    target: Annotated[Path | None, typer.Option("--output", "-o", help="Default: print.")] = None,
    *,
    flags: Flags,
    as_json: Annotated[bool, typer.Option("--json", help="The same as --format jsonl.")] = False,
) -> None:
    """Write the saved records, every decision, or each proposal beside what it became."""
    as_lines = as_json or (target is not None and target.suffix in (".jsonl", ".ndjson"))
    with flags.open_desk(workers=0) as desk:
        user = desk.as_user(getpass.getuser())
        content = user.export(kind, format or ("jsonl" if as_lines else "csv"))
    try:
        if target is None or str(target) in _STDOUT:
            output.write(content)
        else:
            target.write_bytes(content)
    except OSError as error:
        raise InvalidInput(f"Cannot write {target or 'the export'}: {error.strerror}.") from None
