"""Replies about the entries of a list: "drop job 2", "course 1: 8 weeks", "reopen Acme"."""

import re
from dataclasses import dataclass, replace

from signoff.kit import Case, Reading, languages, read_reply

from .. import job_rules, trail_rules
from ..records import Record, job_name, trail_name
from .cards import JOBS, TRAILS, Kind

_LONGEST = 5000
_SPACED_LETTER = r"[^\W\u0e00-\u9fff]"  # In the other scripts a word may start anywhere.
_EDGES = " \t\n.,;:!。，：；！"


@dataclass(frozen=True)
class _Mention:
    """Where some words name an entry."""

    index: int
    before: str
    after: str

    @property
    def is_all(self) -> bool:
        """A button's reply goes on with the entry's name, after a colon."""
        return not self.before.strip(_EDGES) and (
            not self.after.strip(_EDGES) or self.after.lstrip()[0] in ":："
        )


def buttons(verb: str, kind: Kind, data: Record) -> list[str]:
    noun, name = kind.noun, job_name if kind is JOBS else trail_name
    entries = enumerate(data[kind.field], 1)
    return [f"{verb} {noun} {n}: {name(entry)[:80]}".removesuffix(": ") for n, entry in entries]


def job_to_reopen(words: str, story: Record) -> str | None:
    rest = _after("reopen", words)
    mention = _mention(words if rest is None else rest, JOBS, story["contexts"])
    # A bare "job 2" can mean nothing else, but "job 2: start is 2019" is a correction.
    if mention and mention.is_all and (rest is not None or not mention.after.strip(_EDGES)):
        context_id: str | None = story["contexts"][mention.index]["context_id"]
        return context_id
    return None


def leaves_job_out(words: str) -> bool:
    """Only if they name the job: "drop it" may be about a course, and "drop Java" a skill."""
    return _says("this_job", _after("drop", words) or "")


def refuses_job(words: str) -> bool:
    """As "skip it" and "not this one" do on a job's card."""
    return _says("not_this", words)


def cancels_import(words: str) -> bool:
    return _says("cancel_all", words)


def _says(name: str, words: str) -> bool:
    return any(pattern.fullmatch(words.strip(_EDGES)) for pattern in _patterns(name))


def edit_jobs(words: str, case: Case) -> Reading | None:
    """What `words` do to the plan or the whole story, or None if they are about no one entry."""
    jobs = case.data["contexts"]
    if "trails" in case.data and _is_about("course", words):
        return _edit(words, TRAILS, case)
    if edit := _edit(words, JOBS, case):
        return edit
    rest = _after("add", words)
    if rest and job_rules.extract(rest, JOBS.blank(case)).values.get("position"):
        return _added(rest, JOBS, case)
    named = _named(words, jobs, ("company", "position"))
    if named or len(jobs) == 1:
        edit = _corrected(words, named.index if named else 0, JOBS, case)
        return edit if edit.values else None
    return None


def edit_courses(words: str, case: Case, *, names_job_field: bool) -> Reading | None:
    """What `words` do to a job's trails, or None if they are about the job itself."""
    if edit := _edit(words, TRAILS, case):
        return edit
    trails = case.data["trails"]
    if names_job_field or not trails or job_rules.edit(words, None, case).values:
        return None
    for index, trail in enumerate(trails):
        if TRAILS.clerk.draft(replace(case, data=trail))["errors"]:  # The card asks about this one.
            edit = _corrected(words, index, TRAILS, case)
            return edit if edit.values else None
    is_about_course = (
        read_reply(words, TRAILS.clerk.form.names).edit_target
        or trail_rules.edit(words, None, replace(case, data=trails[0])).values
    )
    return _corrected(words, 0, TRAILS, case) if is_about_course and len(trails) == 1 else None


def _edit(words: str, kind: Kind, case: Case) -> Reading | None:
    entries = case.data[kind.field]
    if (rest := _after(f"add_{kind.noun}", words)) is not None:
        return _added(rest, kind, case)
    if (rest := _after("drop", words)) and (one := _mention(rest, kind, entries)) and one.is_all:
        return Reading({kind.field: entries[: one.index] + entries[one.index + 1 :]})
    if one := _numbered(words, kind, entries):
        rest = f"{one.before.strip(_EDGES)} {one.after.lstrip(_EDGES)}".strip()
        return _corrected(rest, one.index, kind, case) if rest else Reading(unread=[words])
    return Reading(unread=[words]) if _is_about(kind.noun, words) else None


def _added(words: str, kind: Kind, case: Case) -> Reading:
    reading = kind.clerk.read(words, kind.blank(case))
    if not reading.values:
        return Reading(unread=[words or "add"])
    return _as_list([*case.data[kind.field], reading.values], reading, kind)


def _corrected(words: str, index: int, kind: Kind, case: Case) -> Reading:
    entries = list(case.data[kind.field])
    draft = kind.clerk.draft(replace(case, data=entries[index]))
    edit = kind.clerk.read_edit(words, replace(case, data=draft["data"]), draft["errors"])
    if not edit.values.keys() <= entries[index].keys():  # The plan has only some of the fields.
        return Reading(unread=[words])
    entries[index] = entries[index] | edit.values
    return _as_list(entries, edit, kind) if edit.values else Reading(unread=[words])


def _as_list(entries: list[Record], change: Reading, kind: Kind) -> Reading:
    is_supported = change.values.keys() <= change.spans.keys()
    return replace(
        change, values={kind.field: entries}, spans={kind.field: []} if is_supported else {}
    )


def _mention(words: str, kind: Kind, entries: list[Record]) -> _Mention | None:
    if numbered := _numbered(words, kind, entries):
        return numbered
    # A course's skill is no name for it: "drop Python" is about the job's skills.
    named = _named(words, entries, ("company", "position") if kind is JOBS else ("course_name",))
    if named and all(_is_filler(part) for part in (named.before, named.after)):
        return _Mention(named.index, "", "")
    return None


def _numbered(words: str, kind: Kind, entries: list[Record]) -> _Mention | None:
    for language in languages("story"):
        for pattern in language.patterns(kind.noun):
            if match := pattern.search(words[:_LONGEST]):
                said = match["n"].lower()
                n = int(said) if said.isdecimal() else language.words("ordinal").get(said, 0)
                if n == -1 and entries:
                    n = len(entries)
                if 1 <= n <= len(entries):
                    return _Mention(n - 1, words[: match.start()], words[match.end() :])
    return None


def _named(words: str, entries: list[Record], fields: tuple[str, ...]) -> _Mention | None:
    """The one entry that has a value which `words` quote."""
    for field in fields:
        found = [
            _Mention(index, words[: match.start()], words[match.end() :])
            for index, entry in enumerate(entries)
            if (name := str(entry.get(field) or ""))
            and (match := re.search(_whole(name), words[:_LONGEST], re.IGNORECASE))
        ]
        if len(found) == 1:
            return found[0]
    return None


def _whole(name: str) -> str:
    return f"(?<!{_SPACED_LETTER}){re.escape(name)}(?!{_SPACED_LETTER})"


def _is_filler(words: str) -> bool:
    return not words.strip(_EDGES) or _says("filler", words)


def _is_about(noun: str, words: str) -> bool:
    is_named = any(pattern.search(words[:_LONGEST]) for pattern in _patterns(noun))
    return is_named or _after(f"add_{noun}", words) is not None


def _after(verb: str, words: str) -> str | None:
    """The rest of the words, if they open with that verb."""
    ends = [match.end() for pattern in _patterns(verb) if (match := pattern.match(words))]
    return words[max(ends) :].lstrip(_EDGES) if ends else None


def _patterns(name: str) -> list[re.Pattern[str]]:
    return [pattern for language in languages("story") for pattern in language.patterns(name)]
