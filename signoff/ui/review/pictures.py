"""Sends a tab the pages and images that it has in sight, through its own connection.

A picture has no address, so only a session that may see the thread can get one. The browser asks
through a hidden component outside the card, so turning a page never draws the form again.
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import streamlit as st

from signoff.config.paths import STATIC
from signoff.desk.user import UserDesk
from signoff.domain.documents import Document, Page, page_starts, text_of
from signoff.domain.items import Item
from signoff.errors import InvalidInput, SignoffError
from signoff.ui.base import saving, text
from signoff.ui.base.tab import Tab
from signoff.ui.fields.fields import Field
from signoff.ui.shell import shell
from signoff.ui.views import document as document_view
from signoff.ui.views import places

REMOVED = "It was removed with the thread's checkpoints."
_SCRIPT = (STATIC / "pictures.js").read_text(encoding="utf-8")
_KEPT = "source-document"
_BACKGROUND = ThreadPoolExecutor(1, "signoff-next-page")
"""One thread for all tabs, so that drawing ahead leaves processes for the pages in sight."""

FieldsOf = Callable[[Item], Sequence[Field]]
"""It is also called outside any page's run."""


class Source(NamedTuple):
    document: Document
    pages: list[Page]


@dataclass(frozen=True)
class _Places:
    """Those of one item, or none where a document is shown alone."""

    about: str
    found: list[places.Place]
    starts: list[int]

    def pages_of(self, place: places.Place) -> list[int]:
        ends = ((self._page(start), self._page(end - 1)) for start, end in place.spans)
        return sorted({page for first, last in ends for page in range(first, last + 1)})

    def _page(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    @cached_property
    def listed(self) -> list[dict[str, Any]]:
        return [
            {"field": place.position, "label": place.label, "row": place.row}
            | {"isSure": place.is_sure, "matches": place.matches, "pages": self.pages_of(place)}
            | {"isBlank": place.value in (None, "")}
            for place in self.found
        ]

    @property
    def first_page(self) -> int:
        return min((p["pages"][0] for p in self.listed if p["isSure"]), default=0)


@dataclass
class _Kept:
    """What a tab knows of its item's document."""

    item_id: str
    source: Source | None
    places: _Places | None = None
    has_looked_ahead: bool = False
    following: "_Kept | None" = None
    """The same for the item that is likely to be next."""
    drawing: Future[None] | None = None
    """Of that item's first page."""


def kept_document(user: UserDesk, thread_id: str) -> Document | None:
    document = user.document(thread_id)
    return document if document and document.is_kept else None


def source_of(user: UserDesk, item: Item) -> Source | None:
    """The document that it may have been read from. That stays the same while an item waits."""
    kept: _Kept | None = st.session_state.get(_KEPT)
    if kept is None or kept.item_id != item.id:
        if kept and kept.drawing:
            kept.drawing.cancel()  # If it has not begun. So each tab has at most one in the queue.
        ready = kept.following if kept else None
        kept = ready if ready and ready.item_id == item.id else _read(user, item)
        st.session_state[_KEPT] = kept
    return kept.source


def serve_item(user: UserDesk, item: Item, fields_of: FieldsOf) -> None:
    """Call it after the card, and outside it."""
    source = source_of(user, item)
    kept: _Kept = st.session_state[_KEPT]
    if source and kept.places is None:
        kept.places = _places(item, fields_of, source)
    if source or item.images:
        _serve(user, item.thread_id, item.id, kept.places)
    if not kept.has_looked_ahead and user.may("reviewer"):
        kept.has_looked_ahead = True
        with suppress(SignoffError):  # It is said when that item is shown.
            _look_ahead(user, kept, fields_of)


def serve_thread(user: UserDesk, thread_id: str, *, with_pages: bool) -> None:
    _serve(user, thread_id, thread_id, _Places(thread_id, [], []) if with_pages else None)


def draw_folded(user: UserDesk, thread_id: str) -> bool:
    """For a thread's page or a receipt: its document, a click away. Says whether it is open."""
    document, is_open = user.document(thread_id), False
    if document and not document.is_kept:
        text.muted(f"Document: {document.name}. {REMOVED}")
    elif document:
        label = f"Document: {text.label(document.name)}"
        fold = st.expander(label, icon=":material/description:", key="document", on_change="rerun")
        if is_open := bool(fold.open):
            pages = user.document_pages(thread_id)
            words = text.exact(text_of(pages)) if any(p.text.strip() for p in pages) else None
            viewer = document_view.viewer(thread_id, document, pages, words, has_boxes=False)
            fold.html(viewer.markup)
    return is_open


def _read(user: UserDesk, item: Item) -> _Kept:
    if document := user.source_document(item):
        return _Kept(item.id, Source(document, user.document_pages(item.thread_id)))
    return _Kept(item.id, None)


def _places(item: Item, fields_of: FieldsOf, source: Source) -> _Places:
    found = places.find(item, fields_of(item), text_of(source.pages))
    return _Places(item.id, found, page_starts(source.pages))


def _look_ahead(user: UserDesk, kept: _Kept, fields_of: FieldsOf) -> None:
    """While the reviewer reads one item, the next one's page is drawn into the process's cache."""
    if (item := user.next_item(besides=kept.item_id, queue=Tab.current().queue)) is None:
        return
    following = kept.following = _read(user, item)

    def draw(source: Source) -> None:
        following.places = _places(item, fields_of, source)
        user.page_picture(item.thread_id, following.places.first_page)

    if following.source:  # Nobody waits for it. What fails here is tried again for the item's card.
        kept.drawing = _BACKGROUND.submit(draw, following.source)


def _serve(user: UserDesk, thread_id: str, about: str, found: _Places | None) -> None:
    with st.container(key="unseen-pictures"):
        _answer(user, thread_id, about, found)


@shell.fragment
def _answer(user: UserDesk, thread_id: str, about: str, found: _Places | None) -> None:
    key = f"pictures-{about.encode(errors='replace').hex()}"
    data: dict[str, Any] = {"about": about}
    to_save = None
    match (st.session_state.get(key) or {}).get("wanted"):
        case {"key": "download"}:
            to_save = kept_document(user, thread_id)
        case {"key": str(wanted), "id": int(id)}:
            # The id makes each answer new, or a second one for the same page would not be seen.
            data |= {"id": id, "picture": _picture(user, thread_id, wanted, found)}
            data |= {"places": found.listed} if found else {}
        case _ if found:  # Unasked, which spares the first page a round trip.
            first = _picture(user, thread_id, f"page-{found.first_page}", found)
            data |= {"picture": first, "places": found.listed}
    component = st.components.v2.component("signoff_pictures", js=_SCRIPT, isolate_styles=False)
    component(key=key, data=data, on_wanted_change=lambda: None)
    if to_save:
        saving.send(user.document_content(thread_id), to_save.name, to_save.media_type)


def _picture(user: UserDesk, thread_id: str, key: str, found: _Places | None) -> dict[str, Any]:
    kind, _, name = key.partition("-")
    try:
        if kind == "image":
            return {"key": key, "url": user.message_image(thread_id, name).url, "boxes": []}
        if not (found and name.isdecimal() and len(name) < 5):
            raise InvalidInput("There is no such page.")
        picture = user.page_picture(thread_id, index := int(name))
    except InvalidInput as error:
        return {"key": key, "fault": str(error)}
    boxes = [
        [number, *(round(100 * side, 2) for side in box)]
        for number, place in enumerate(found.found)
        if index in found.listed[number]["pages"]
        for start, end in place.spans
        for box in picture.boxes(start - found.starts[index], end - found.starts[index])
    ]
    return {"key": key, "url": picture.url, "boxes": boxes}
