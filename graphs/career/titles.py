"""Finding a position and an employer in a sentence."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise

from .places import country_code, is_city
from .scan import Scan, Span

_NAME_WORD = re.compile(r"[^\W\u3400-\u9fff][\w&+]{0,40}+(?:[.'’/-]\w{1,30}+){0,3}+")
_QUOTED = re.compile(r'[«"“]([^«»"“”\n]{1,80})[»"”]')
_LAST_WORD = re.compile(r"\.?[^\W\u3400-\u9fff](?:[^\W\u3400-\u9fff]|[+#/.'’-]){0,30}+[ -]?\Z")
_CAPITALS = re.compile(r"(?:[A-Z][\w.]*+ )++")
_SHORT_WORD = re.compile(r"\b\w{1,3} \Z")
_DIGIT = re.compile(r" \d")
_MOST_WORDS = 6


def titles(scan: Scan, start: int, end: int) -> Iterator[Span]:
    """Each job title in that part of the text: a role such as "engineer" and the words on it."""
    for title, following in pairwise(chain(_titles(scan, start, end), [None])):
        if title and not (following and _was_left_for(scan, title, following)):
            yield title


def _was_left_for(scan: Scan, title: Span, following: Span) -> bool:
    """As in "from a developer to a manager"."""
    joint = scan.text[title[1] : following[0]]
    if len(joint) > 8 or not any(map(str.isalpha, joint)) or scan.after("and", title[1]):
        return False
    return _follows_from(scan, title[0])


def _follows_from(scan: Scan, title: int) -> bool:
    article = _SHORT_WORD.search(scan.text, max(0, title - 4), title)
    starts = (title, article.start() if article else title)
    return any(scan.before("date_lead", start) for start in starts)


def _titles(scan: Scan, start: int, end: int) -> Iterator[Span]:
    for first, last in sorted(match.span() for match in scan.all_within("role", start, end)):
        if first >= start:
            first, last = _title_start(scan, start, first), _title_end(scan, last, end)
            served = scan.after("title_served", last)
            if served and served.end() <= end and not _follows_from(scan, first):
                last = _title_end(scan, served.end(), end)
            start = last
            is_of_another = scan.before("someone_else", first) or scan.before("served", first)
            if not is_of_another and not scan.is_denied(first):
                yield first, last


def title_text(scan: Scan, span: Span) -> str:
    """The title as a CV would give it: "старшим инженером" is "старший инженер"."""
    title = scan.at(span)
    if not (inflected := scan.within("inflected_role", *span)):
        return title
    endings = scan.language.words("title_endings")

    def plain(word: re.Match[str]) -> str:
        ending = next((one for one in endings if word[0].endswith(one)), "")
        return word[0].removesuffix(ending) + str(endings.get(ending, ""))

    head = inflected.end() - span[0]
    return re.sub(r"\w{4,}", plain, title[:head]) + title[head:]


def _title_start(scan: Scan, limit: int, role: int) -> int:
    start = role
    for _ in range(_MOST_WORDS):
        lead = scan.before("title_lead", start)
        if not lead:
            lead = _LAST_WORD.search(scan.text, max(0, start - 32), start)
            if not lead or not scan.is_wholly("title_word", word := lead[0].rstrip(" -")):
                break
            if scan.is_wholly("plain_word", word):
                break
        if lead.start() < limit:
            break
        start = lead.start()
    # In "работаю в Google старшим инженером", Google is no part of the title.
    if scan.before("employer_first", start) and (name := _CAPITALS.match(scan.text, start, role)):
        return name.end()
    return start


def _title_end(scan: Scan, end: int, limit: int) -> int:
    for _ in range(_MOST_WORDS):
        tail = scan.after("title_tail", end)
        if not tail or tail.end() > limit or "\n" in tail[0]:
            break
        if (word := tail.groupdict().get("word")) and scan.is_wholly("plain_word", word):
            break
        end = tail.end()
    return end


def employer(scan: Scan, title: Span | None, start: int, end: int) -> Span | None:
    """The employer that follows the title, or else one after words such as "works at"."""
    if title and (cue := scan.after("title_to_employer", title[1])) and (name := _name(scan, cue)):
        return name
    for cue in scan.all_within("employer", start, end):
        name = _name(scan, cue)
        if name and title and name[0] < title[0] < name[1]:
            return name[0], name[0] + len(scan.text[name[0] : title[0]].rstrip())
        if name and not (title and title[0] <= name[0] < title[1]):
            return name
    return None


def employer_text(scan: Scan, span: Span) -> str:
    name, known = scan.at(span), scan.language.words("employers")
    return next((known[one] for one in scan.base_forms(name.lower()) if one in known), name)


def _name(scan: Scan, cue: re.Match[str]) -> Span | None:
    """The cue's group `name`, or the name after it. A group `sure` excuses small letters."""
    groups = cue.groupdict()
    if groups.get("name"):
        span: Span | None = cue.span("name")
    elif quoted := _QUOTED.match(scan.text, cue.end()):
        return quoted.span(1)
    else:
        span = _proper_name(scan, cue.end(), any_case="sure" in groups)
    if not span or scan.is_denied(cue.start()) or scan.is_denied(span[0]):
        return None
    words = scan.at(span)
    if scan.is_wholly("not_an_employer", words) or scan.is_wholly("only_a_department", words):
        return None
    return None if "unless_place" in groups and _is_place(scan, words) else span


def _is_place(scan: Scan, words: str) -> bool:
    return any(country_code(one) or is_city(one) for one in scan.base_forms(words))


def _proper_name(scan: Scan, start: int, *, any_case: bool) -> Span | None:
    text, end, position = scan.text, start, start
    is_small = any_case and text[start : start + 12].split(" ")[0].islower()
    for count in range(3 if is_small else _MOST_WORDS + 2):
        word = _NAME_WORD.match(text, position)
        if not word or (word[0].isdigit() and (count or len(word[0]) == 4)):
            break
        if count and scan.is_wholly("date_lead", word[0]) and _DIGIT.match(text, word.end()):
            break
        is_plain = scan.is_wholly("plain_word", word[0])
        if is_small:
            if is_plain or (count and not word[0].islower()):
                break
        elif (word[0].islower() and "." not in word[0]) or (
            count and scan.is_wholly("person", word[0])
        ):
            break
        end = word.end()
        if suffix := scan.after("legal_form", end):
            return start, suffix.end()
        if joint := None if is_small else scan.after("name_joint", end):
            position = joint.end()
        elif text.startswith(" ", end):
            position = end + 1
        else:
            break
    if scan.before("possessive", end) and scan.after("possessed", end):
        end -= 2
    return (start, end) if end > start else None
