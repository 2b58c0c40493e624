"""Markdown, for the one field that its format declares to be so: Agent Inbox's `description`.

Graphs put what is being approved there too, so only marks that plainly format are interpreted.
"""

import html
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from signoff.ui.base.text import Html, exact, has_unseen, tag

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAX_CHARACTERS = 20_000
"""A longer text is shown as typed: parsing is not linear in every text."""

_TAG = re.compile("<[^>]*>")
_FORMATTING = re.compile(r"[\s#*_`~>|:+\-\[\]()<.\"']")
_LIST_NUMBER = re.compile(r'<li value="(\d+)">')


def render(words: str) -> Html:
    """HTML in it stays text, and nothing in it is fetched. If a part would be lost, as typed."""
    if len(words) > MAX_CHARACTERS or has_unseen(words):
        return exact(words)
    parser = _parser()
    tokens = parser.parse(words)
    for token in tokens:
        _keep_marks(token.children or [])
        _keep_images(token.children or [])
    markup = parser.renderer.render(tokens, parser.options, {})
    drawn = html.unescape(_TAG.sub("", _LIST_NUMBER.sub(r"\1", markup)))
    if _FORMATTING.sub("", drawn) != _FORMATTING.sub("", words) or _is_indented(tokens, words):
        return exact(words)
    return tag("div", Html(markup), css="so-markdown")


def _is_indented(tokens: Sequence["Token"], words: str) -> bool:
    """Markdown drops the leading spaces of a paragraph's lines."""
    lines = words.splitlines()
    spans = (t.map for t in tokens if t.type == "paragraph_open" and t.level == 0 and t.map)
    return any(line[:1].isspace() for start, end in spans for line in lines[start:end])


def _keep_marks(tokens: Sequence["Token"]) -> None:
    """Only **whole words** lose their marks: `2*3*4` and `__init__` keep them."""
    for opening, closing in _emphases(tokens):
        before = "".join(token.content for token in tokens[max(opening - 4, 0) : opening])
        after = "".join(token.content for token in tokens[closing + 1 : closing + 5])
        stands_alone = not before[-1:].strip("\n (") and not after[:1].strip("\n .,:;!?)")
        if tokens[opening].markup != "**" or not stands_alone:
            for token in (tokens[opening], tokens[closing]):
                token.type, token.content = "text", token.markup


def _keep_images(tokens: Sequence["Token"]) -> None:
    """With images turned off, the parser takes one for a link after an exclamation mark."""
    address = None
    for previous, token in pairwise(tokens):
        if token.type == "link_open" and previous.content.endswith("!"):
            token.type, token.content, address = "text", "[", token.attrs["href"]
        elif token.type == "link_close" and address is not None:
            token.type, token.content, address = "text", f"]({address})", None


def _emphases(tokens: Sequence["Token"]) -> Iterator[tuple[int, int]]:
    opened: list[int] = []
    for index, token in enumerate(tokens):
        if token.type in ("em_open", "strong_open"):
            opened.append(index)
        elif token.type in ("em_close", "strong_close"):
            yield opened.pop(), index


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    def link(_: Any, tokens: Any, index: int, *rest: Any) -> str:
        address = html.escape(tokens[index].attrs["href"])
        return f'<a href="{address}" target="_blank" rel="noopener noreferrer">'

    def link_end(_: Any, tokens: Any, index: int, *rest: Any) -> str:
        opening = next(token for token in reversed(tokens[:index]) if token.type == "link_open")
        return f"</a> ({html.escape(opening.attrs['href'])})"

    def heading(_: Any, tokens: Any, index: int, *rest: Any) -> str:
        return "<h3>" if tokens[index].nesting > 0 else "</h3>"  # Below the page's own.

    def entry(_: Any, tokens: Any, index: int, *rest: Any) -> str:
        """With its own number or sign, which in a diff is all that matters."""
        if number := tokens[index].info:
            return f'<li value="{int(number)}">'
        signs = {"+": '<li class="so-plus">', "-": '<li class="so-minus">'}
        return signs.get(tokens[index].markup, "<li>")

    def fence(_: Any, tokens: Any, index: int, *rest: Any) -> str:
        language = tokens[index].info and tag("div", tokens[index].info, css="so-muted")
        return tag("pre", language, tag("code", tokens[index].content)).markup

    # Each of these drops or replaces characters, or fetches something.
    off = ["reference", "escape", "entity", "image", "autolink", "strikethrough", "code"]
    parser = MarkdownIt("js-default").disable([*off, "lheading", "newline"])
    rules = {"link_open": link, "link_close": link_end, "list_item_open": entry, "fence": fence}
    for name, rule in (rules | {"heading_open": heading, "heading_close": heading}).items():
        parser.add_render_rule(name, rule)
    return parser
