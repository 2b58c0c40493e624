"""Import on the New page: files, a preview of what they hold, and what came of their rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from uuid import uuid4

import streamlit as st
from streamlit.typing import UploadedFile

from signoff.desk import importing
from signoff.desk.import_results import Import, ImportAccount, Result, noun_for
from signoff.desk.importing import ROWS_AT_A_TIME, Batch, Options, Row
from signoff.desk.user import UserDesk
from signoff.domain.words import counted
from signoff.domain.workflows import Workflow
from signoff.errors import InvalidInput, SignoffError
from signoff.files import documents, sheets
from signoff.ui.base import links, readable, saving, text, wording
from signoff.ui.base.text import Html, tag
from signoff.ui.shell import shell

ENCODINGS = {
    "cp1252": "Western (cp1252)",
    "cp1251": "Cyrillic (cp1251)",
    "gb18030": "Chinese (gb18030)",
}
SAMPLE_ROWS = 5
LISTED_FAULTS = 20
_KEY = "import"
_TITLES = "import-titles"


@dataclass
class Upload:
    """Files as they were read, and how far their import has come."""

    read_from: tuple[str, list[str], Options]
    """The workflow, the files and the options. When any of them changes, all is read anew."""
    id: str = field(default_factory=lambda: uuid4().hex)
    batches: list[Batch] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    storing: Iterator[int] | None = None
    stored: int = 0

    @property
    def total(self) -> int:
        return sum(len(batch.rows) for batch in self.batches)

    @cached_property
    def rows(self) -> Import:
        return Import(self.batches)

    @cached_property
    def size(self) -> str:
        """For example "3 rows"."""
        return counted(self.total, noun_for(row.place for b in self.batches for row in b.rows))


def draw(user: UserDesk, workflow: Workflow) -> None:
    files = st.file_uploader(
        "A thread for each row of a table, or for each document",
        type=importing.SUFFIXES,
        accept_multiple_files=True,
        max_upload_size=documents.MAX_FILE_BYTES // 10**6,
        key="files",
    )
    options = _options(workflow, files)
    # The way to a row's thread and back empties the uploader, and the account must outlast that.
    upload = _read(workflow, files, options) if files else st.session_state.get(_KEY)
    if not (upload and (files or (upload.storing and upload.read_from[0] == workflow.name))):
        st.session_state.pop(_KEY, None)
        text.muted("Importing the same rows again adds no duplicates.")
        return
    if upload.storing is not None:
        with st.container(key="import-account"):
            _store(upload, upload.storing)
            _follow(user, upload, workflow)
        return
    with st.container(key="import-preview"):
        _preview(upload, workflow)
        if upload.unreadable or not upload.total:
            text.muted("Nothing is imported yet. Change an option, or remove the file at fault.")
            return
        # The key names the preview, so a click cannot import with an option that it did not show.
        label, key = f"Import {upload.size}", f"import-{upload.id}"
        if st.button(label, key=key, type="primary", icon=":material/upload:"):
            upload.storing = upload.rows.store(user)
            st.rerun()


def _options(workflow: Workflow, files: Sequence[UploadedFile]) -> Options:
    with st.container(horizontal=True, key="import-options"):
        usual = ", ".join(importing.USUAL_COLUMNS) if workflow.takes_text else "The whole line"
        column = st.text_input("Text column", placeholder=usual, key="import-column")
        encoding = st.selectbox(
            "Encoding",
            ENCODINGS,
            index=None,
            format_func=lambda name: ENCODINGS.get(name, name),
            placeholder="UTF-8",
            accept_new_options=True,
            key="import-encoding",
        )
        owner = st.text_input("Owner of all", placeholder=workflow.default_owner, key="import-for")
        owners = st.text_input("Or an owner column", key="import-owners")
        sheet = _sheet(files)
    return Options(
        column=column.strip() or None,
        owner=owner.strip() or None,
        owner_column=owners.strip() or None,
        encoding=encoding,
        sheet=sheet,
    )


def _sheet(files: Sequence[UploadedFile]) -> str | None:
    """Asked only when a workbook has several."""
    known: dict[str, list[str]] = st.session_state.get(_TITLES, {})
    st.session_state[_TITLES] = books = {
        file.file_id: known[file.file_id]
        if file.file_id in known
        else sheets.sheet_titles(file.name, file.getvalue())
        for file in files
    }
    if all(len(titles) < 2 for titles in books.values()):
        return None
    return st.selectbox(
        "Sheet",
        list(dict.fromkeys(chain.from_iterable(books.values()))),
        index=None,
        placeholder="The one with the text column",
        key="import-sheet",
    )


def _read(workflow: Workflow, files: Sequence[UploadedFile], options: Options) -> Upload:
    read_from = workflow.name, [file.file_id for file in files], options
    upload: Upload | None = st.session_state.get(_KEY)
    if upload is None or upload.read_from != read_from:
        upload = Upload(read_from)
        with st.spinner("Reading…"):
            for file in files:
                try:
                    batch = importing.read_batch(workflow, file.name, file.getvalue(), options)
                except documents.WrongEncoding as error:
                    upload.unreadable.append(f"{error} Or choose its own under Encoding.")
                except sheets.SeveralSheets as error:
                    upload.unreadable.append(f"{error} Choose one under Sheet.")
                except InvalidInput as error:
                    upload.unreadable.append(str(error))
                else:
                    upload.batches.append(batch)
        st.session_state[_KEY] = upload
    return upload


def _preview(upload: Upload, workflow: Workflow) -> None:
    for sentence in upload.unreadable:
        text.notice("bad", sentence)
    each = max(1, SAMPLE_ROWS // max(1, len(upload.batches)))
    sample = [row for batch in upload.batches for row in batch.rows[:each]]
    if sample:
        text.section(f"Preview of {upload.size}")
        more = upload.total - len(sample)
        text.show(
            tag("ul", *(_sample(row, workflow) for row in sample), css="so-list"),
            tag("div", f"and {more:,} more", css="so-muted") if more else None,
            css="so-stack so-preview",
        )
    if faults := [fault for batch in upload.batches for fault in batch.faults]:
        lead = tag("strong", f"{len(faults):,} will be skipped")
        listed = tag("ul", *(tag("li", fault) for fault in faults[:LISTED_FAULTS]))
        text.show(text.banner("warn", lead, listed))
    if len(faults) > LISTED_FAULTS and st.button(f"Download the list of all {len(faults):,}"):
        saving.send("\n".join(faults).encode(), "left-out.txt", "text/plain")


def _sample(row: Row, workflow: Workflow) -> Html:
    owner = row.owner or workflow.default_owner
    words = text.clip(" ".join(readable.words(row.input).split()), 200)
    return tag("li", tag("div", words), text.facts(str(row.place), wording.whose(owner)))


def _store(upload: Upload, storing: Iterator[int]) -> None:
    slot = st.empty()
    try:
        for _ in storing:
            upload.stored = min(upload.stored + ROWS_AT_A_TIME, upload.total)
            slot.progress(upload.stored / upload.total, "Storing the rows.")
    except SignoffError:
        upload.storing, upload.stored = None, 0  # So that another click can finish it.
        raise
    slot.empty()


@shell.live
def _follow(user: UserDesk, upload: Upload, workflow: Workflow) -> None:
    account = upload.rows.recent_account(user)
    text.notice(_tone(account), account.summary, " ".join(account.notes))
    with st.container():  # Always there, so that what follows keeps its place.
        if (reading := account.counts["reading"]) and not account.obstacle:
            st.progress(1 - reading / len(account.rows), "This goes on if you leave.")
    if account.counts["waiting"]:
        links.onward(links.INBOX, "Open the inbox", workflow=workflow.title)
    for row in account.lost[:LISTED_FAULTS]:
        _lost(row)
    count = len(account.lost)
    label = f"Download the list of all {count:,}"
    if count > LISTED_FAULTS and st.button(label, key="import-list"):
        said = "\n".join(row.sentence for row in account.lost)
        saving.send(said.encode(), "not-reviewed.txt", "text/plain")


def _lost(row: Result) -> None:
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        text.show(row.sentence, css="so-prose")
        if row.thread_id:
            links.onward(links.THREADS, "Thread", thread=row.thread_id)


def _tone(account: ImportAccount) -> text.Tone:
    if account.is_complete:
        return "good"
    if account.counts["failed"]:
        return "bad"
    return "warn" if account.lost or account.obstacle else "info"
