"""Frames for a document's pages and for messages' images. pictures.js fills those in sight."""

from collections.abc import Sequence

from signoff.domain.documents import Document, Page
from signoff.ui.base.text import Html, exact, tag

MAX_IMAGES = 20


def viewer(
    about: str, document: Document, pages: Sequence[Page], text: Html | None, *, has_boxes: bool
) -> Html:
    """`about` names the item or thread. `text` takes the pages' place at a click."""
    frames = (_page(index, page, len(pages)) for index, page in enumerate(pages))
    paging = tag(
        "span",
        _button("‹", "back", "Previous page"),
        tag("span", f"1 / {len(pages)}", css="so-page-number"),
        _button("›", "on", "Next page"),
        css="so-of-pages",
    )
    zoom = _button("−", "out", "Zoom out"), _button("+", "in", "Zoom in")
    bar = tag(
        "div",
        tag("div", exact(document.name, "span"), css="so-file-name", title=document.name),
        paging if len(pages) > 1 else None,
        tag("span", *zoom, css="so-of-pages"),
        text and _button("Text", "text", "Show the text", **{"aria-pressed": "false"}),
        _button("Download", "download", "Download the document"),
        css="so-document-bar",
    )
    is_scan = not any(page.text.strip() for page in pages)
    resting = "This is a scan, so no value has a box." if is_scan else ""
    caption = tag("div", css="so-place", role="status", **{"data-resting": resting})
    return tag(
        "div",
        bar,
        caption if has_boxes else None,
        tag(
            "div",
            tag("div", *frames),
            css="so-pages",
            tabindex="0",
            role="group",
            **{"aria-label": "Pages"},
        ),
        text and tag("div", text, css="so-source"),
        css="so-document",
        **{"data-about": about},
    )


def images(digests: Sequence[str]) -> Html | None:
    frames = [
        tag("div", css="so-picture", **{"data-key": f"image-{digest}", "data-name": "Image"})
        for digest in digests[:MAX_IMAGES]
    ]
    rest = len(digests) - len(frames)
    more = tag("div", f"{rest:,} more are not shown.", css="so-doubt") if rest else None
    return tag("div", *frames, more, css="so-images") if frames else None


def size(document: Document) -> str:
    if document.size < 1_000_000:
        return f"{max(1, round(document.size / 1000))} kB"
    return f"{document.size / 1_000_000:.1f} MB"


def _page(index: int, page: Page, count: int) -> Html:
    names = {"data-key": f"page-{index}", "data-name": f"Page {index + 1} of {count}"}
    shape = f"aspect-ratio: {page.width:g} / {page.height:g}"
    return tag("div", css="so-picture so-page", style=shape, **names)


def _button(label: str, act: str, name: str, **others: str) -> Html:
    named = {"data-act": act, "aria-label": name, "title": name}
    return tag("button", label, type="button", **named, **others)
