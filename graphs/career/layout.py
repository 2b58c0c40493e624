"""The parts of a text that hold no facts of a job: markup, section headings and digressions."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal

from .periods import with_whole_ranges
from .scan import Scan, Span

Section = Literal["jobs", "courses", "other", "unknown", "doubtful"]
"""An unknown one has a heading that no list has. A doubtful one may only be more of the last."""

LINE = re.compile(r"[^\n]++")
BULLET = re.compile(r"\s{0,8}[-+•*·▪■–—●◦‣]\s")

_TAGS = "a|b|i|p|u|br|em|hr|li|ol|ul|div|h[1-6]|img|span|small|strong"
_MARKUP = re.compile(rf"<!--.{{0,1000}}?-->|</?(?:{_TAGS})(?:[\s/][^<>]{{0,300}})?>|\*\*+", re.S)
_WRAPPED = (
    re.compile(r"\[([^\[\]\n]{1,200}+)\]\([^()\s]{1,500}+\)"),
    re.compile(r"(?<![\w*])[*_]{1,2}(?=[^\s*_])([^*_\n]{1,200}+)[*_]{1,2}(?!\w)"),
)
_PLAIN_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2015", "-"))
_ICON = re.compile(r"[\u2600-\u27bf\ue000-\uf8ff\ufe0f\U0001f300-\U0001faff]")
_LONGEST_HEADING = 50
_MOST_DIGRESSIONS = 200
_LONGEST_DIGRESSION = 500
# What opens a digression, and what ends it. Talk of someone else goes on past a comma.
_DIGRESSIONS = {"other_subject": "back_to_writer", "wish": "wish_end"}


def without_markup(text: str) -> str:
    """`text` with spaces for Markdown's emphasis and links and for HTML tags, so offsets hold."""
    text = text.translate(_PLAIN_DASHES)
    text = _MARKUP.sub(lambda match: re.sub(r"[^\n]", " ", match[0]), text)
    for pattern in _WRAPPED:
        text = pattern.sub(lambda match: f" {match[1]}".ljust(len(match[0])), text)
    return with_whole_ranges(text)


def sections(scan: Scan) -> Iterator[tuple[re.Match[str], Section]]:
    """Each line that opens a section. An unlisted heading is known by looking like the last one."""
    section: Section | None = None
    style = ""
    for line in LINE.finditer(scan.text):
        words = _ICON.sub("", line[0]).strip(" \r\t#*_=-:：")
        if not 0 < len(words) <= _LONGEST_HEADING or scan.is_wholly("part_of_a_job", words):
            continue
        if scan.is_wholly("section", words):
            section, style = _kind(scan, words), _style(line[0])
            yield line, section
        elif section and _style(line[0]) == style and _could_be_a_heading(scan, line, words):
            if style and (named := scan.within("section", *line.span())):
                is_work = scan.within("jobs_section", *line.span())
                section = "jobs" if is_work else _kind(scan, named[0])
            elif style.startswith("#") or (style and section in ("other", "courses")):
                section = "unknown"
            elif section == "other" or (section == "courses" and _stands_apart(line)):
                section = "doubtful"
            else:
                continue  # Among jobs, it is as likely an employer.
            yield line, section


def _kind(scan: Scan, words: str) -> Section:
    if scan.is_wholly("jobs_section", words):
        return "jobs"
    return "courses" if scan.is_wholly("courses_section", words) else "other"


def _style(line: str) -> str:
    """What sets a heading off: its Markdown level, capitals or a colon. Empty if nothing does."""
    line = line.strip()
    if level := len(line) - len(line.lstrip("#")):
        return "#" * level
    return "capitals" if line.isupper() else ":" if line.endswith((":", "：")) else ""


def _could_be_a_heading(scan: Scan, line: re.Match[str], words: str) -> bool:
    if _style(line[0]) and scan.is_wholly("section", words.partition(",")[0]):
        words = words.replace(",", "")  # "HONORS, AWARDS & GRANTS".
    if BULLET.match(line[0]) or len(words.split()) > 5 or re.search(r"[\d,，|.]", words):
        return False
    return not any(scan.within(name, *line.span()) for name in ("role", "firm"))


def _stands_apart(line: re.Match[str]) -> bool:
    return line.string.endswith(("\n\n", "\n\r\n"), 0, line.start())


def digressions(scan: Scan) -> list[Span]:
    """Talk of someone else or of a wish: "my brother is a chef", "I asked for 90k"."""
    spans = []
    for opening, closing in _DIGRESSIONS.items():
        for match in islice(scan.find(opening), _MOST_DIGRESSIONS):
            limit = min(match.end() + _LONGEST_DIGRESSION, len(scan.text))
            ends = (
                pattern.search(scan.text, match.end(), limit)
                for name in (closing, "sentence_end")
                for pattern in scan.language.patterns(name)
            )
            spans.append((match.start(), min((end.start() for end in ends if end), default=limit)))
    return spans


def without_digressions(text: str) -> str:
    """`text` with spaces in their place, so offsets hold."""
    letters = list(text)
    for start, end in digressions(Scan(text)):
        letters[start:end] = " " * (end - start)
    return "".join(letters)
