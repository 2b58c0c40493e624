"""The heading of a CV entry: a few short lines with a position, an employer, a place and dates."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from .layout import sections
from .periods import periods
from .places import is_city, is_major_city, is_region
from .scan import Scan, Span

_LINE = re.compile(r"^[^\n]*+", re.MULTILINE)
_BULLET = re.compile(r"\s{0,8}[-+•*·▪■–—●◦‣]")
_DIVIDER = re.compile(
    r"[|｜\t·•,，;；()（）\0]|\s[-–—]\s|—|\s\s|(?<=[\u3400-\u9fff])\s(?=[\u3400-\u9fff]{2})|:\s|："
    r"|\s-(?=[A-Z])|(?<=\w)-\s(?=[A-Z])"
)
_BRACKETS = re.compile(r"\([^()]*+\)")
_SPACED_OUT = re.compile(r"(?<!\S)(?:[A-Za-z] ){4}")
_PROVINCE = re.compile(r"[A-Z]{2}|NSW|VIC|QLD")
_BEFORE_COMMA = re.compile(r"(\w[\w ]*+), \Z")
_TRIM = " \r#*_-–—•"
_LONGEST_LINE = 200
_MOST_LINES = 4


@dataclass
class _Line:
    start: int
    end: int
    cells: list[Span] = field(default_factory=list)
    roles: list[Span] = field(default_factory=list)
    """The cells that name a role."""
    is_dated: bool = False
    is_range: bool = False


@dataclass(frozen=True)
class Heading:
    start: int
    end: int
    position: Span
    company: Span | None
    places: list[Span]


def headings(scan: Scan) -> Iterator[Heading]:
    run: list[_Line] = []
    openings = {line.start() for line, section in sections(scan) if section != "doubtful"}
    is_apart = False
    for match in _LINE.finditer(scan.text):
        if not match[0].strip():
            is_apart = True
            continue
        line = None if match.start() in openings else _line(scan, *match.span())
        if not line or (is_apart and not _dates_the_run(scan, line, run)):
            yield from _in_run(scan, run)
            run = []
        is_apart = False
        if line:
            run.append(line)
    yield from _in_run(scan, run)


def _dates_the_run(scan: Scan, line: _Line, run: list[_Line]) -> bool:
    """Markdown puts a blank line between a title and its dates."""
    if not line.is_range or line.roles or any(one.is_dated for one in run):
        return False
    names = [cell for one in [*run, line] for cell in one.cells if not _is_place(scan, cell)]
    return len(names) <= 2 or all(_is_place(scan, cell) for cell in line.cells)


def _line(scan: Scan, start: int, end: int) -> _Line | None:
    """The line in cells, or None if it is prose or anything else that no heading holds."""
    text = scan.text[start:end]
    if not text.strip() or len(text) > _LONGEST_LINE or scan.is_taken(start):
        return None
    if scan.within("prose", start, end) or scan.is_wholly("section", text.strip(_TRIM + ":：")):
        return None
    if _SPACED_OUT.search(text):  # Where its words begin and end is lost.
        return None
    line = _Line(start, end)
    for period in periods(scan, start, end):
        first, last = period.span
        if cue := scan.before("date_lead", first):
            first = max(cue.start(), start)
        last = min(last, end)
        text = text[: first - start] + "\0" * (last - first) + text[last - start :]
        line.is_dated, line.is_range = True, line.is_range or period.last is not None
    if _BULLET.match(text) and not text.startswith("**") and not line.is_range:
        return None
    if not line.is_dated and text.islower() and (text.count(",") > 1 or text.rstrip()[-1] == "."):
        return None  # A list of duties, or the last words of a paragraph.
    terms = [match.span() for match in _BRACKETS.finditer(text) if _are_terms(scan, match[0])]
    for first, last in _cells(text):
        words = text[first:last]
        is_term = any(opening < first < closing for opening, closing in terms)
        if is_term and line.cells and not _is_place(scan, (start + first, start + last)):
            continue
        if sum(word[0].islower() and len(word) > 3 for word in words.split()) > 3:
            return None
        if line.cells and scan.is_wholly("legal_form", ", " + words.rstrip(".")):
            line.cells[-1] = line.cells[-1][0], start + last
        elif not scan.is_wholly("aside", words):
            line.cells.append((start + first, start + last))
    line.roles = [cell for cell in line.cells if scan.within("role", *cell)]
    return line


def _are_terms(scan: Scan, brackets: str) -> bool:
    """As "(Freelance, part-time)" and "(consultant)" are, which name no employer."""
    parts = [brackets[first:last] for first, last in _cells(brackets)]
    return any(
        scan.is_wholly("aside", part) or part.lower() in ("freelance", "consultant", "contractor")
        for part in parts
    )


def _cells(text: str) -> Iterator[Span]:
    start = 0
    for divider in _DIVIDER.finditer(text + "|"):
        words = text[start : divider.start()]
        if any(map(str.isalpha, words)):
            first = start + len(words) - len(words.lstrip(_TRIM))
            last = start + len(words.rstrip(_TRIM))
            # A full stop ends the line, unless it belongs to "Inc." or "S.A.".
            is_stop = text[last - 1] in ".。" and len(words.split()[-1]) > 5
            yield first, last - is_stop
        start = divider.end()


def _in_run(scan: Scan, run: list[_Line]) -> Iterator[Heading]:
    """Each line with a role takes the lines around it until it has an employer and dates."""
    if not any(line.roles for line in run):
        if sum(line.is_range for line in run) == 1 and (heading := _by_layout(scan, run)):
            yield heading
        return
    free = 0
    for index, line in enumerate(run):
        if index < free or not line.roles:
            continue
        # "Partner Labs" above "Analyst" is the employer.
        following = run[index + 1] if index + 1 < len(run) else None
        if following and following.roles and all(_is_firm(scan, cell) for cell in line.roles):
            line.roles = []
            continue
        first = last = index
        above = range(index - 1, max(free, index - _MOST_LINES) - 1, -1)
        if not line.is_dated:
            first = next((at for at in above if run[at].is_dated), index)
        if len(line.cells) == 1 and first == index and above and not run[index - 1].roles:
            first -= 1
        while last + 1 < len(run) and last - index < _MOST_LINES and not run[last + 1].roles:
            lines, below = run[first : last + 1], run[last + 1]
            is_dated, cells = any(one.is_dated for one in lines), sum(len(x.cells) for x in lines)
            is_place = below.cells and all(_is_place(scan, cell) for cell in below.cells)
            if is_dated and (below.is_dated or (cells > 1 and not is_place)):
                break
            last += 1
        if heading := _heading(scan, run[first : last + 1], line):
            free = last + 1
            yield heading


def _heading(scan: Scan, lines: list[_Line], main: _Line) -> Heading | None:
    position = min(main.roles, key=lambda cell: _is_firm(scan, cell))
    after = [cell for cell in main.cells if cell > position]
    # "Engineer, Payments, Acme" and "Engineer (Backend), Acme" have one title each.
    others = sum(not _is_place(scan, cell) for line in lines for cell in line.cells) - 1
    while after and others > 1 and _goes_on(scan, position, after[0]):
        end = after.pop(0)[1]
        end += scan.text.startswith((")", "）"), end)
        position, others = (position[0], end), others - 1
    elsewhere = sorted(
        (line for line in lines if line is not main), key=lambda line: abs(line.start - main.start)
    )
    cells = after + [cell for cell in main.cells if cell < position and cell[0] != position[0]]
    cells += [cell for line in elsewhere for cell in line.cells]
    # A description comes after both the title and the dates.
    end = max(line.end for line in lines if line is main or line.is_dated)
    told = [line for line in lines if line.start > end and _is_description(scan, line)]
    cells = [cell for cell in cells if not any(cell in line.cells for line in told)]
    cells = [cell for cell in cells if not _is_department(scan, cell)]
    company, places = _company_and_places(scan, cells)
    # In "Acme - Analyst - Payments", either side may be the employer.
    sides = {cell < position for cell in main.cells if cell in cells and cell not in places}
    if company and len(sides) > 1 and not _is_firm(scan, company):
        company = None
    # In "Social Sciences, Leeds University", the first name may be a part of the second.
    if company and not _is_firm(scan, company):
        beside = next(line.cells for line in lines if company in line.cells)
        rivals = [cell for cell in beside if cell in cells and cell not in (company, *places)]
        rivals = [cell for cell in rivals if not scan.within("area", *cell)]
        # So may that in "Fresh Produce, Acme". One word alone is more often a brand.
        if any(_is_firm(scan, cell) or " " in scan.at(company) for cell in rivals):
            company = None
    is_dated = any(line.is_dated for line in lines)
    # With no dates, what stands before a title is as likely a person's name.
    if not is_dated and not (company and (company in after or _is_firm(scan, company))):
        return None
    if not is_dated and company and scan.text[company[0]].islower():
        return None
    if not is_dated and sum(map(str.islower, scan.at(position).split())) > 3:
        return None
    # A headline lists titles: "Web Developer, Design Director".
    if not is_dated and company and scan.within("role", *company) and not _is_firm(scan, company):
        return None
    return Heading(lines[0].start, lines[-1].end, position, company, places)


def _goes_on(scan: Scan, position: Span, cell: Span) -> bool:
    joint = scan.text[position[1] : cell[0]].strip()
    is_part = scan.is_wholly("department", scan.at(cell)) or scan.within("role", *cell)
    return joint in (",", "(", "（", "-", "–") and bool(is_part) and not _is_firm(scan, cell)


def _by_layout(scan: Scan, lines: list[_Line]) -> Heading | None:
    """A position that no list has stands first on a shared line, or last under the dates."""
    cells = [cell for line in lines for cell in line.cells]
    names = [cell for cell in cells if not _is_place(scan, cell)]
    if len(lines) > 1 and not lines[-1].is_range and _is_description(scan, lines[-1]):
        return None
    if any(" " in (name := scan.at(cell)) and name.islower() for cell in names):
        return None
    if len(names) != 2 or scan.within("schooling", lines[0].start, lines[-1].end):
        return None
    position, company = names
    is_shared = "\n" not in scan.text[position[1] : company[0]]
    if _is_firm(scan, position) != _is_firm(scan, company):
        if _is_firm(scan, position):
            position, company = company, position
    elif not is_shared:
        if lines[0].cells:
            return None
        position, company = company, position
    places = [cell for cell in cells if cell not in names]
    firm = None if _is_department(scan, company) else company
    return Heading(lines[0].start, lines[-1].end, position, firm, places)


def _company_and_places(scan: Scan, cells: list[Span]) -> tuple[Span | None, list[Span]]:
    places = [cell for cell in cells if _is_place(scan, cell)]
    names = [cell for cell in cells if cell not in places]
    if len(names) > 1:
        # A town too small for the gazetteer is known by the state or country after it.
        for town, region in pairwise(cells):
            is_joined = scan.text[town[1] : region[0]] == ", "
            if is_joined and town in names[1:] and is_region(scan.at(region)):
                return names[0], [town, region]
    # "Orange, Paris" is a company and a city, though both are cities.
    cities = [cell for cell in places if is_city(scan.at(cell))]
    is_minor = len(places) == len(cities) == 1 and not is_major_city(scan.at(cities[0]))
    if not names and (len(cities) > 1 or is_minor):
        return cities[0], [cell for cell in places if cell != cities[0]]
    return (names[0] if names else None), places


def _is_description(scan: Scan, line: _Line) -> bool:
    """A name has capitals, unlike "Weekly reports for the board"."""
    if not line.cells:
        return False
    words = scan.at(line.cells[0]).split()
    if _is_firm(scan, line.cells[0]) and len(words) <= 3:
        return False
    small = [word for word in words[1:] if word.islower() and word.isalpha() and len(word) > 2]
    return any(not scan.is_wholly("and", f" {word} ") for word in small)


def _is_place(scan: Scan, cell: Span) -> bool:
    words = scan.at(cell).rstrip(".")
    city = _PROVINCE.fullmatch(words) and _BEFORE_COMMA.search(scan.text, cell[0] - 40, cell[0])
    return is_region(words) or is_city(city[1] if city else words)


def _is_department(scan: Scan, cell: Span) -> bool:
    words = scan.at(cell)
    return scan.is_wholly("only_a_department", words) or scan.is_wholly("department_of", words)


def _is_firm(scan: Scan, cell: Span) -> bool:
    return scan.within("firm", *cell) is not None
