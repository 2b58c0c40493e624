"""Reading changes to a job, such as "add Rust, drop PHP, salary is now 90k"."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from signoff.kit import Case, Reading

from .job_facts import is_for_less_than_a_year, names_a_short_period, read_education, read_salary
from .job_reading import entries, read_job
from .layout import digressions, without_digressions
from .periods import read_moment
from .places import country_code, note_place, spoken_languages
from .scan import Scan, Span
from .story import Story
from .titles import titles
from .vocabulary import currency_code, skills

_STOP = re.compile(r"[;\n；。，！]|[.!,](?=\s|\Z)")
_LISTS = ("skills", "domains", "languages")
_SALARY = ("salary_exact", "salary_min", "salary_max")
_CUES = (
    *("place_cue", "using", "skilled_in", "speaks", "hired", "employer", "held", "pay"),
    *("since", "until", "skills_label", "domains_label", "industry"),
    *("plain_word", "person", "past"),
)
# Another job, or one that is yet to come, is no change to this one.
_NOT_THIS_JOB = re.compile(
    r"\b(?:will|next (?:year|month)|(?:new|another|second) job|nouve\w+ (?:travail|emploi)"
    r"|нов\w+ работ\w+)\b|新工作|[?？]",
    re.I,
)
_MOST_CLAUSES = 200
_LONGEST_CLAUSE = 1000


def read_changes(text: str, case: Case) -> Reading:
    """The new values of the fields that `text` changes in `case.data`, with lists merged."""
    whole = Scan(text)
    changes, last = Reading(), ""
    clauses, elsewhere = _clauses(whole), digressions(whole)
    for start, end in islice(clauses, _MOST_CLAUSES):
        words = text[start:end]
        found = Reading()
        if any(first < end and start < stop for first, stop in elsewhere):
            last = ""
        elif len(words) <= _LONGEST_CLAUSE:
            so_far = replace(case, data=case.data | changes.values)
            found, last = _read_clause(Scan(words, whole.language), so_far, last)
        changes.values.update(found.values)
        for field in found.values:
            spans = found.spans.get(field) or [[0, len(words)]]
            changes.spans.setdefault(field, []).extend([start + a, start + b] for a, b in spans)
        if not found.values and not whole.is_wholly("small_talk", words):
            changes.unread.append(words)
    if any(map(names_a_short_period, changes.unread)):
        pay = [name for name in (*_SALARY, "currency") if name in changes.values]
        said = {text[start:end] for name in pay for start, end in changes.spans.pop(name)}
        changes.unread[:0] = sorted(said, key=len)[-1:]
        for name in pay:
            del changes.values[name]
    if left := next(clauses, None):
        changes.unread.append(text[left[0] :])
    for field in [name for name, value in changes.values.items() if value == case.data.get(name)]:
        del changes.values[field], changes.spans[field]
    return changes


def other_employer(text: str, case: Case) -> str | None:
    """The employer that `text` tells of, unless it is the job's own or is given as a correction."""
    text = without_digressions(text)
    whole, own = Scan(text), case.data.get("company")
    for start, end in islice(_clauses(whole), _MOST_CLAUSES if own else 0):
        scan = Scan(text[start : min(end, start + _LONGEST_CLAUSE)], whole.language)
        setting = scan.whole("set_field")
        if setting and _field(scan, setting["field"]) == "company":
            continue
        company: str = _read_clause(scan, case, "")[0].values.get("company", "")
        if company and not _is_same_name(company, str(own)):
            return company
    return None


def _is_same_name(one: str, other: str) -> bool:
    """As "Acme" and "ACME Ltd" are."""
    words = (re.findall(r"\w+", name.casefold()) for name in (one, other))
    return all(mine == theirs for mine, theirs in zip(*words, strict=False))


def read_field(words: str, field: str, case: Case) -> Reading:
    """The value that `words` give a field, where it takes more than copying them."""
    scan = Scan(words)
    if field in _SALARY:
        if scan.is_difference():
            return Reading()
        read_salary(scan, is_asked=True)
        values = scan.reading().values
        if field != "salary_exact" and "salary_exact" in values:
            values[field] = values.pop("salary_exact")
            return Reading(values | {"salary_exact": None})
        return Reading(dict.fromkeys(_SALARY) | values if values else {})
    if field == "end" and scan.is_wholly("present", words):
        return Reading({field: None})
    if field in ("start", "end") and (moment := read_moment(scan, case.today)):
        return Reading({field: moment})
    if field == "country_code" and (code := country_code(words)):
        return Reading({field: code})
    if field == "currency":
        return Reading({field: currency_code(words)})
    if field == "education_level":
        read_education(scan)
    elif field == "city":
        note_place(scan, 0, is_sure=True)
        if scan.rest.strip("\0 ,"):
            return Reading()
    elif field == "position":
        values = read_job(scan, case).values
        return Reading(values if values.keys() >= {"position", "company"} else {})
    else:
        return Reading()
    return Reading(scan.reading().values if scan.has(field) else {})


def _clauses(scan: Scan) -> Iterator[Span]:
    cuts = [stop.span() for stop in _STOP.finditer(scan.text)]
    cuts += [joint.span() for joint in scan.find("next_change")]
    end = len(scan.text)
    cuts = [
        cut for cut in cuts if not (cut[0] < cut[1] < end and scan.before("abbreviation", cut[1]))
    ]
    return scan.between(cuts, 0, end, "change_lead")


def _read_clause(scan: Scan, case: Case, last: str) -> tuple[Reading, str]:
    """The clause's changes, and its verb, which goes on in "add Rust, Go and Zig"."""
    if scan.after("leave_as_is", 0) or scan.is_difference():
        return Reading(), ""
    if swap := scan.whole("swap"):
        dropped = _change_lists(scan, case, "drop", swap.span("old"), None)
        if field := next(iter(dropped.values), None):
            rest = replace(case, data=case.data | dropped.values)
            added = _change_lists(scan, rest, "add", swap.span("new"), field)
            return Reading(dropped.values | added.values, spans=added.spans), ""
        if skills().exact(swap["old"]):
            return Reading(), ""
    if (setting := scan.whole("set_field")) and (field := _field(scan, setting["field"])):
        if not _is_so_now(scan, case, field, setting):
            return Reading(), ""
        verb = "add" if field in _LISTS else ""
        return _set(scan, case, field, setting.span("value")), verb
    for verb in ("drop", "add"):
        if command := scan.whole(verb):
            if verb == "drop" and (field := _field(scan, command["items"])):
                cleared = dict.fromkeys(_SALARY if field in _SALARY else [field])
                return Reading({field: []} if field in _LISTS else cleared), ""
            field = _field(scan, command.groupdict().get("field") or "")
            if (found := _change_lists(scan, case, verb, command.span("items"), field)).values:
                return found, verb
            if verb == "drop":
                if not scan.text.startswith("-"):
                    return found, verb
                # With nothing to drop, the dash is a bullet.
                return _merged(scan, read_job(scan, case), case), ""
    found = read_job(scan, case)
    has_verb = scan.within("using") or scan.within("speaks")
    if last and not has_verb and found.values.keys() <= set(_LISTS):
        if last == "add" and not _is_list_of_names(scan, case):
            return Reading(), ""
        return _change_lists(scan, case, last, (0, len(scan.text)), None), last
    return _merged(scan, found, case), ""


def _is_so_now(scan: Scan, case: Case, field: str, setting: re.Match[str]) -> bool:
    """Unlike "the title was analyst", of a job that goes on, and "salary is 90k if I stay"."""
    start, end = setting.span("value")
    if field in _SALARY and scan.within("not_yet", start, end):
        return False
    is_past = scan.before("was", start) and not scan.after("was_changed", start)
    return not is_past or field in ("start", "end") or bool(case.data.get("end"))


def _merged(scan: Scan, found: Reading, case: Case) -> Reading:
    if not _is_plain_statement(scan, found, case):
        return Reading()
    values = dict(found.values)
    # A name in passing, as in "I hate Java", adds no skill.
    if not any(scan.within(cue) for cue in ("using", "skilled_in")):
        values.pop("skills", None)
    for field in values.keys() & set(_LISTS):
        values[field] = _with(case.data.get(field) or [], values[field])
    if values.keys() & set(_SALARY):
        values = dict.fromkeys(_SALARY) | values
    # "Promoted in March" dates the promotion and not the job.
    if "position" in values and "company" not in values and case.data.get("start"):
        values.pop("start", None)
    if "city" in values:
        values.setdefault("country_code", None)
    return Reading(values, spans=found.spans)


def _is_plain_statement(scan: Scan, found: Reading, case: Case) -> bool:
    """Whether the facts are said of this job as it is now, and not denied or said of another."""
    starts = [start for spans in found.spans.values() for start, _ in spans]
    if not starts:
        return True
    first, end = min(starts), len(scan.text)
    if scan.within("denial", 0, max(starts)) or len(list(titles(scan, 0, end))) > 1:
        return False
    if _NOT_THIS_JOB.search(scan.text) and "company" not in found.values:
        return False
    # "Visited" and "closed" tell of something else that happened, unlike "moved" and "promoted".
    if any(scan.find("other_event")):
        return False
    # "I was promoted" tells of a beginning, and "I left" of an end.
    if (past := scan.within("past", 0, first)) and not case.data.get("end"):
        begun = scan.before("since", first) or scan.within("held", past.end(), first)
        if not begun and not found.values.keys() <= {"start", "end"}:
            return False
    # Any other word that leads up to a fact may change its sense: "my sister", "hoping to".
    lead = list(scan.text[:first])
    for cue in _CUES:
        for match in scan.all_within(cue, 0, first):
            lead[match.start() : match.end()] = " " * len(match[0])
    if re.search(r"[^\W\d]{2}", "".join(lead)):
        return False
    return "company" in found.values or not _is_qualified(scan, found)


def _is_qualified(scan: Scan, found: Reading) -> bool:
    """Whether words follow that may change the sense, as in "in London for a conference"."""
    if found.values.keys() & set(_SALARY):
        return False  # An amount is read together with the words after it.
    spans = [span for spans in found.spans.values() for span in spans]
    first, rest = min(spans)[1], list(scan.text)
    # A cue that ends in `$` would take all the words that are left.
    cues = ("plain_word", "using", "speaks", "ago", "recent_year", "recent_month", "and", "aside")
    matches = (match for cue in cues for match in scan.all_within(cue, first))
    for start, end in [*spans, *(match.span() for match in matches)]:
        rest[start:end] = " " * (end - start)
    words = re.findall(r"[^\W\d]{2,}", "".join(rest[first:]).lower())
    is_denied = scan.within("denial", first, len(scan.text))
    return bool(is_denied or set(words) - scan.language.words("weeks").keys())


def _set(scan: Scan, case: Case, field: str, span: Span) -> Reading:
    words = scan.at(span).strip(' "“”«»')
    if field in _SALARY and is_for_less_than_a_year(scan, *span):
        return Reading()
    if field in _LISTS:
        return _change_lists(scan, replace(case, data=case.data | {field: []}), "add", span, field)
    values = read_field(words, field, case).values
    if not values and field in ("position", "company", "city", "industry"):
        values = {} if scan.is_wholly("plain_word", words.split(" ")[0]) else {field: words}
    return Reading(values, spans={name: [list(span)] for name in values})


def _change_lists(scan: Scan, case: Case, verb: str, span: Span, field: str | None) -> Reading:
    known = skills([*Story.load(case).skills, *(case.data.get("skills") or [])])
    changes = Reading()
    for start, end in entries(scan, *span):
        words = scan.text[start:end]
        spoken, skill = spoken_languages().exact(words), known.match(words)
        skill = skill or next(filter(None, map(known.exact, scan.base_forms(words))), None)
        data = case.data | changes.values
        if verb == "drop":
            unwanted = {name.casefold() for name in (words, spoken, skill) if name}
            for name in [field] if field in _LISTS else _LISTS:
                old = data.get(name) or []
                if len(kept := [one for one in old if one.casefold() not in unwanted]) < len(old):
                    changes.values[name] = kept
                    changes.spans.setdefault(name, []).append([start, end])
        elif spoken or skill or _could_be_a_name(scan, start, end):
            name = field if field in _LISTS else "languages" if spoken else "skills"
            if name == "languages" and skill and not spoken:
                name = "skills"
            entry = {"skills": skill, "languages": spoken}.get(name) or words
            changes.values[name] = _with(data.get(name) or [], [entry])
            changes.spans.setdefault(name, []).append([start, end])
    return changes


def _is_list_of_names(scan: Scan, case: Case) -> bool:
    """With no verb of its own, a clause may as well be a remark: "add Rust, love it"."""
    known = skills(Story.load(case).skills)
    return all(
        known.match(words)
        or spoken_languages().exact(words)
        or all(word[0].isupper() for word in words.split())
        or (words.isascii() and " " not in words)
        for words in (scan.text[start:end] for start, end in entries(scan, 0, len(scan.text)))
    )


def _could_be_a_name(scan: Scan, start: int, end: int) -> bool:
    words = scan.text[start:end].split()
    if len(words) > 3 or end - start > 40 or words[0][0].isdigit() or _field(scan, words[0]):
        return False
    is_plain = any(scan.is_wholly("plain_word", word) for word in (words[0], words[-1]))
    return not is_plain and not scan.is_wholly("small_talk", scan.text[start:end])


def _with(old: list[Any], new: list[str]) -> list[Any]:
    present = {str(entry).casefold() for entry in old}
    return old + [entry for entry in new if entry.casefold() not in present]


def _field(scan: Scan, words: str) -> str | None:
    if lead := Scan(words, scan.language).after("entry_lead", 0):
        words = words[lead.end() :]
    fields: dict[str, str] = scan.language.words("job_fields")
    return next((fields[one] for one in scan.base_forms(words.lower()) if one in fields), None)
