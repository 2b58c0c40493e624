"""The text of a notification. Outside text in it cannot act as markup."""

import html
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlencode

from signoff.domain.words import counted, humanize, one_line
from signoff.storage.notices import Case, Kind, News

_LABELS: dict[Kind, str] = {"failed": "Failed", "overdue": "Still waiting", "waiting": "Waiting"}
_HEADLINES: dict[Kind, tuple[str, str]] = {
    "failed": ("thread has failed", "threads have failed"),
    "overdue": ("item has waited too long", "items have waited too long"),
    "waiting": ("item is waiting for review", "items are waiting for review"),
}

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_TAG = re.compile(r"<(?![\s\d=])")
# A mention, a labelled link, a bare link, an emoji's name, and a template in a Teams card.
_TRIGGER = re.compile(r"@|\](?=[(\[:])|:(?=//|[\w+-]+:)|\{(?=\{)")
_MARKDOWN = re.compile(r"[\\`*_~\[\]<|]|&(?=#?\w+;)")


class Line(NamedTuple):
    words: str
    link: str


@dataclass(frozen=True)
class Message:
    title: str
    """Never holds outside text: services put it in headers, and Apprise does not escape it."""
    lines: list[Line]
    gravest: Kind

    def as_text(self) -> str:
        return "\n\n".join(f"{words}\n{link}" for words, link in self.lines)

    # Apprise can convert text to these two, but its escapes would break the links.

    def as_markdown(self) -> str:
        escaped = ((_MARKDOWN.sub(r"\\\g<0>", words), link) for words, link in self.lines)
        return "\n\n".join(f"{words} · [Open]({link})" for words, link in escaped)

    def as_html(self) -> str:
        escaped = (map(html.escape, line) for line in self.lines)
        return "<br/>".join(f'{words} · <a href="{link}">Open</a>' for words, link in escaped)


class Writer:
    def __init__(
        self, url: str, titles: Callable[[], Mapping[str, str]], *, with_content: bool
    ) -> None:
        self._url, self._titles, self._with_content = url.rstrip("/"), titles, with_content

    def write(self, news: Sequence[News]) -> Message:
        headlines, lines = [], []
        for kind, total, first in news:
            headlines.append(counted(total, *_HEADLINES[kind]))
            lines += [self._line(kind, case) for case in first]
            if more := total - len(first):
                page = "threads" if kind == "failed" else ""
                lines.append(Line(f"{_LABELS[kind]}: {more:,} more", f"{self._url}/{page}"))
        return Message("Signoff: " + ", ".join(headlines), lines, news[0].kind)

    def _line(self, kind: Kind, case: Case) -> Line:
        parts = [self._titles().get(case.graph) or humanize(case.graph)]
        if self._with_content:
            parts += [*case.words, f"for {case.owner}" if case.owner else ""]
        words = " · ".join(dict.fromkeys(filter(None, map(_defused, parts))))
        page, name = ("threads", "thread") if kind == "failed" else ("review", "item")
        return Line(f"{_LABELS[kind]}: {words}", f"{self._url}/{page}?{urlencode({name: case.id})}")


def _defused(text: str) -> str:
    """Looks the same, but calls nobody and links nowhere.

    Escaping is not enough: many services find mentions and links in what Apprise sends as plain
    text, and behind a webhook there may be any of them.
    """
    line = one_line(_CONTROLS.sub(" ", text))
    return _TRIGGER.sub("\\g<0>\u200b", _TAG.sub("‹", line))
