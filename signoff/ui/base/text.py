"""The one way that outside text reaches the screen.

Streamlit reads Markdown in headings, alerts, toasts and labels, where an image is fetched with no
click and a backslash does not stop a link. So outside text is drawn as escaped HTML, or passed
through `label` where a widget insists on Markdown. Both show an invisible character by its code.
"""

import html
import re
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import streamlit as st

from signoff.ui.base import unseen

Tone = Literal["good", "warn", "bad", "info", "quiet"]

LONGEST_LABEL = 200
_MOST_MARKED = 200
SMALL_PRINT = "so-small"
_PLAIN_WORDS = re.compile(
    r"(?!\d+[.)](?: |$))(?:[^\x00-\x7f]|[A-Za-z0-9 ,'\"()?!%]|(?<=\w)-(?=\w)|[.:](?= |$))+"
)
"""Text that holds no Markdown, all of whose syntax is ASCII punctuation."""


@dataclass(frozen=True)
class Html:
    """Markup that `tag` built. It is no `str`, so text cannot pass for it by accident."""

    markup: str


def tag(name: str, *children: Html | str | None, css: str = "", **others: str) -> Html:
    """An element whose `str` children and attributes are escaped."""
    inner = "".join(
        child.markup if isinstance(child, Html) else _named(child) for child in children if child
    )
    attributes = "".join(
        f' {key}="{html.escape(value)}"' for key, value in {"class": css, **others}.items() if value
    )
    return Html(f"<{name}{attributes}>{inner}</{name}>")


def _named(words: str) -> str:
    found = list(islice(unseen.positions(words), _MOST_MARKED + 1))
    if len(found) > _MOST_MARKED:  # An element for each would stall the browser.
        return _escaped(unseen.spelt(words))
    markup, done = "", 0
    for at in found:
        code = unseen.code(words[at])
        markup += f'{_escaped(words[done:at])}<span class="so-unseen">{code}</span>'
        done = at + 1
    return markup + _escaped(words[done:])


def _escaped(words: str) -> str:
    if "\n" not in words:
        return html.escape(words)
    # `st.html` dedents its markup, which empties a line that has only spaces.
    return re.sub(r"(?<=[ \t])\n", "&#10;", html.escape(words))


def exact(words: str, element: str = "div") -> Html:
    """A graph's text with all its characters, spaces and line breaks."""
    return tag(element, words, css="so-prose")


def fold(summary: str, *body: Html | str | None, is_open: bool = False, css: str = "") -> Html:
    return tag("details", tag("summary", summary), *body, css=css, open="open" if is_open else "")


def is_partly_folded(drawn: Html) -> bool:
    """Small print does not count: what is folded there is generated ids and blanks."""
    return bool(re.search(f'<details(?![^>]* (open=|class="{SMALL_PRINT}"))', drawn.markup))


def has_unseen(words: str) -> bool:
    return next(unseen.positions(words), None) is not None


def with_code(sentence: str) -> Html:
    """One of Signoff's own sentences, which put a setting or a command between backticks."""
    parts = enumerate(re.split("`([^`]+)`", sentence))
    return tag("span", *(tag("code", part) if n % 2 else part for n, part in parts))


def show(*parts: Html | str | None, css: str = "") -> None:
    st.html(tag("div", *parts, css=css).markup)


def show_json(value: object, expanded: bool | int = True) -> None:
    st.json(unseen.spelt_in(value), expanded=expanded)


def script(source: str) -> None:
    """Run Signoff's own JavaScript, again whenever it changes. Never pass outside text."""
    st.html(f'<i class="so-script"></i><script>{source}</script>', unsafe_allow_javascript=True)


def label(words: str) -> str:
    """Markdown that reads as `words`, on one line: nothing is interpreted inside a code span."""
    words = clip(" ".join(unseen.spelt(words).split()), LONGEST_LABEL) or "(blank)"
    if _PLAIN_WORDS.fullmatch(words):
        return words
    fence = "`" * (max(map(len, re.findall("`+", words)), default=0) + 1)
    return f"{fence} {words} {fence}"


def dot_string(words: str) -> str:
    """A quoted Graphviz string that reads as `words`."""
    escaped = unseen.spelt(words).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
    return f'"{escaped}"'


def clip(words: str, limit: int) -> str:
    return words if len(words) <= limit else words[: limit - 1] + "…"


def badge(words: str, tone: Tone) -> Html:
    return tag("span", words, css=f"so-badge so-{tone}")


def facts(*parts: Html | str | None, limit: int = 120) -> Html:
    """A quiet line of short facts: badges first, then words."""
    badges = [part for part in parts if isinstance(part, Html)]
    words = " · ".join(clip(part, limit) for part in parts if isinstance(part, str) and part)
    return tag("div", *badges, tag("span", words), css="so-facts")


def heading(title: str, *below: Html | str | None, above: str | None = None) -> None:
    show(
        tag("div", above, css="so-eyebrow"),
        exact(title, "h1"),
        facts(*below, limit=2000),
        css="so-heading",
    )


def section(title: str) -> None:
    show(title, css="so-section")


def muted(words: str) -> None:
    show(words, css="so-muted so-prose")


def banner(tone: Tone, *parts: Html | str | None) -> Html:
    role = "alert" if tone in ("bad", "warn") else "status"
    return tag("div", *parts, css=f"so-notice so-{tone}", role=role)


def notice(tone: Tone, lead: str, rest: Html | str | None = None) -> None:
    show(banner(tone, tag("strong", lead), rest and " ", rest))


def empty(title: str, hint: str) -> None:
    show(tag("strong", title), tag("span", hint, css="so-muted"), css="so-empty")
