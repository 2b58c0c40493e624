"""Nested markup as indented lines of text, which a browser takes in at once however many."""

import re

from signoff.ui.base.text import Html, tag

LINES_A_BLOCK = 200
"""The browser lays out only the blocks that are in view."""
_TOKEN = re.compile(r"<summary>[^<]*</summary>|<(/?\w+)([^>]*)>|([^<]+)")
_DEPTH = {"dl": 1, "ul": 1, "ol": 1, "/dl": -1, "/ul": -1, "/ol": -1}
_SIGNS = {"/dt": ": ", "del": "[− ", "ins": "[+ ", "/del": "]", "/ins": "]"}
_SIGNS |= {"/td": " | ", "/th": " | "}


def lines_of(drawn: Html) -> list[str]:
    """All of its text, still escaped. Tags have no `>` inside, since `tag` escapes that too."""
    lines: list[list[str]] = []
    depth, is_new, bullet = -1, True, ""
    for name, attributes, words in _TOKEN.findall(drawn.markup):
        depth += _DEPTH.get(name, 0)
        starts = name in ("dt", "li", "div", "p", "tr") and 'class="so-both' not in attributes
        is_new = is_new or starts or 'class="so-entry' in attributes
        bullet = "• " if name == "li" else bullet
        if said := words or _SIGNS.get(name):
            indent = "  " * max(depth, 0)
            if is_new:
                lines.append([indent[: len(indent) - len(bullet)] + bullet])
                is_new, bullet = False, ""
            lines[-1].append(said.replace("&#10;", "\n").replace("\n", f"&#10;{indent}  "))
    return [*map("".join, lines)]


def draw(drawn: Html) -> Html:
    lines = lines_of(drawn)
    starts = range(0, len(lines), LINES_A_BLOCK)
    blocks = (Html("&#10;".join(lines[start : start + LINES_A_BLOCK])) for start in starts)
    return tag("div", *(tag("div", block) for block in blocks), css="so-outline")
