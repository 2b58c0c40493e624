"""Which texts of a proposal are code, a change, a patch or a mail.

signoff.toml decides first, then the schema, and then the fields' names and values.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Literal, NamedTuple

from signoff.domain.schemas import Schema
from signoff.domain.show_as import LANGUAGES, UNDECLARED, ShowAs, language_named
from signoff.ui.fields import schemas
from signoff.ui.fields.building import MAX_DEPTH
from signoff.ui.fields.fields import Path

MAX_PASSAGES = 60
MAX_RECORDS = 500
"""Past either, texts are shown as any other."""
MAX_HIGHLIGHTED = 60_000
"""Characters of one proposal."""

_FILES = ("file_path", "filepath", "path", "file", "filename", "file_name", "target_file")
_CONTENTS = {"content", "contents", "file_text", "file_content", "text", "new_content", "source"}
_COMMANDS = {"command", "cmd", "command_line", "shell", "bash", "shell_command"}
_CODE = {"code", "script", "source_code", "snippet", "program"}
_QUERIES = {"query", "statement", "stmt", "migration"}
_PATCHES = {"patch", "diff"}
_BODIES = ("body", "content", "message", "text", "html", "html_body", "body_html")
_RECIPIENTS = ("to", "recipient", "recipients", "to_email", "to_address")
_HEADERS = ("from", "sender", *_RECIPIENTS, "cc", "bcc", "reply_to", "subject")
_OPPOSITES = {"old": ["new"], "before": ["after"], "search": ["replace"], "find": ["replace"]}
_OPPOSITES["original"] = ["new", "updated", "modified", "revised"]
_ALWAYS_TEXTS = {"string", "str", "text", "content", "code", "source", "sql"}
"""With these, a pair is a change however short it is."""
_SQL = re.compile(
    r"\s*+(?:--[^\n]*+\s*+)*+(?:select\s.*?\sfrom\s|insert\s+into\s|update\s+\S+\s+set\s"
    r"|delete\s+from\s|with\s+\w+\s+as\s*\(|truncate\s+table\s|begin;"
    r"|(?:create|alter|drop)\s+(?:table|index|view|database|schema)\s)",
    re.I | re.S,
)
_PATCH = re.compile(r"\s*+(?:diff --git |--- .*\n\+\+\+ .*\n@@|@@ -\d|\*\*\* Begin Patch)")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d")


class Member(NamedTuple):
    path: Path
    label: str
    value: Any


@dataclass(frozen=True)
class Passage:
    """Fields of one record that are read together, in a view of their own."""

    kind: Literal["code", "patch", "change", "mail"]
    main: Member
    """The code, the patch, the new text or the mail's body."""
    others: tuple[Member, ...] = ()
    """The old text, or the mail's headers."""
    language: str | None = None

    @property
    def members(self) -> tuple[Member, ...]:
        return (*self.others, self.main)


def find(
    value: Any, schema: Schema | None, show_as: ShowAs = UNDECLARED, tool: str | None = None
) -> list[Passage]:
    """No field is in two of them."""
    root = schema or {}
    records = islice(_records(value, root, root, (), "", tool), MAX_RECORDS)
    every = (each for record in records for each in record.passages(show_as.ways(record.tool)))
    found, room = [], MAX_HIGHLIGHTED
    for each in islice(every, MAX_PASSAGES):
        room -= len(each.main.value) if each.language else 0
        found.append(each if room >= 0 else replace(each, language=None))
    return found


def moved(found: Iterable[Passage], places: Mapping[str, Path]) -> list[Passage]:
    """Those of a payload that a form holds, with the form's paths. `places` is by field."""

    def in_form(member: Member) -> Member:
        for name, place in places.items():
            if member.path[: len(place)] == place:
                return member._replace(path=(name, *member.path[len(place) :]))
        return member._replace(path=())

    return [
        replace(each, main=main, others=tuple(map(in_form, each.others)))
        for each in found
        if (main := in_form(each.main)).path
    ]


def language_of_file(file: str) -> str | None:
    return language_named(re.split(r"[./\\]", file[-40:].strip())[-1])


def _records(
    value: Any, schema: Any, root: Schema, path: Path, dotted: str, tool: str | None
) -> Iterator["_Record"]:
    if len(path) >= MAX_DEPTH:
        return
    own = schemas.resolve(schema, root)[0]
    if isinstance(value, list):
        for index, entry in enumerate(value[:MAX_RECORDS]):
            if isinstance(entry, dict):
                yield from _records(entry, own.get("items"), root, (*path, index), dotted, tool)
    elif isinstance(value, dict):
        listed = own.get("properties")
        members = listed if isinstance(listed, dict) else {}
        yield _Record(value, members, root, path, dotted, tool)
        for key, entry in value.items():
            if isinstance(entry, dict | list):
                is_call = key == "args" and isinstance(value.get("name"), str)
                inside = ("", value["name"]) if is_call else (f"{dotted}{key}.", tool)
                yield from _records(entry, members.get(key), root, (*path, key), *inside)


@dataclass(frozen=True)
class _Record:
    values: Mapping[str, Any]
    properties: Mapping[str, Any]
    root: Schema
    path: Path
    dotted: str
    """What the names of its fields begin with in signoff.toml."""
    tool: str | None

    def passages(self, declared: Mapping[str, str]) -> Iterator[Passage]:
        texts = {key: value for key, value in self.values.items() if isinstance(value, str)}
        chosen = {key: way for key in texts if (way := declared.get(f"{self.dotted}{key}"))}
        ways = {key: way for key in texts if (way := self._of_schema(key))} | chosen
        names = {_snake(key): key for key in self.values}
        file = next((texts[names[n]] for n in _FILES if names.get(n) in texts), None)
        file = file if file and len(file) < 300 and "\n" not in file else None
        said = (texts.get(names.get(name, ""), "") for name in ("language", "lang"))
        language = next(filter(None, map(language_named, said)), language_of_file(file or ""))
        left = {key: value for key, value in texts.items() if ways.get(key) != "text"}
        count = len(left)

        for old, new in _pairs(left, ways, has_file=bool(file)):
            if old in left and new in left:
                own = (ways.get(key) or _of_name(key, left[key], self.tool) for key in (new, old))
                used = next((way for way in own if way in LANGUAGES), language)
                del left[old], left[new]
                yield Passage("change", self._member(new), (self._member(old),), used)
        taken = {key for key in texts if key not in left} | chosen.keys()
        headers = [names[n] for n in _HEADERS if n in names and names[n] not in taken]
        if body := self._body(left, ways, headers):
            headers = [key for key in headers if key != body]
            is_html = ways.get(body) == "html" or "html" in body.lower()
            left = {key: text for key, text in left.items() if key not in (body, *headers)}
            members = tuple(map(self._member, headers))
            yield Passage("mail", self._member(body), members, "html" if is_html else None)
        for key, text in left.items():
            way = ways.get(key) or _of_name(key, text, self.tool)
            name = _snake(key)
            if key not in ways and name in _COMMANDS and file and text.isidentifier():
                continue  # An editing tool's "create" or "str_replace".
            if way is None and file and name in _CONTENTS and (text or count > len(left)):
                way = "code"
            if way == "patch":
                yield Passage("patch", self._member(key), language=language)
            elif way:
                used = way if way in LANGUAGES else language or _of_tool(self.tool)
                yield Passage("code", self._member(key), language=used)

    def _body(
        self, texts: Mapping[str, str], ways: Mapping[str, str], headers: list[str]
    ) -> str | None:
        if declared := next((key for key in texts if ways.get(key) == "mail"), None):
            return declared
        to = [self.values[key] for key in headers if _snake(key) in _RECIPIENTS]
        if not (to and ("subject" in map(_snake, headers) or re.search(r"\w@\w", str(to)))):
            return None
        free = {_snake(key): key for key in texts if ways.get(key, "html") == "html"}
        return next((free[name] for name in _BODIES if name in free), None)

    def _schema(self, key: str) -> Schema:
        return schemas.resolve(self.properties.get(key), self.root)[0]

    def _member(self, key: str) -> Member:
        return Member((*self.path, key), schemas.title(key, self._schema(key)), self.values[key])

    def _of_schema(self, key: str) -> str | None:
        if key not in self.properties:
            return None
        schema = self._schema(key)
        if "enum" in schema or "const" in schema or "contentEncoding" in schema:
            return "text"
        media = str(schema.get("contentMediaType", "")).partition(";")[0].strip().lower()
        subtype = re.split(r"[/+.]", media)[-1].removeprefix("x-")
        for name in (subtype, str(schema.get("format", "")).lower()):
            if way := "patch" if name in _PATCHES else language_named(name):
                return way
            if name in ("code", "regex"):
                return "code"
        return "text" if schema.get("format") in ("date", "date-time", "time", "uri") else None


def _pairs(
    texts: Mapping[str, str], ways: Mapping[str, str], *, has_file: bool
) -> list[tuple[str, str]]:
    """The keys of each old text and its new one."""
    declared = {ways.get(key): key for key in texts}
    found = [(declared["old"], declared["new"])] if {"old", "new"} <= declared.keys() else []
    names = {_snake(key): key for key in texts if ways.get(key) not in ("mail", "patch")}
    for name, old in names.items():
        words = name.split("_")
        for at in {0, len(words) - 1}:
            for opposite in _OPPOSITES.get(words[at], ()):
                if not (new := names.get("_".join([*words[:at], opposite, *words[at + 1 :]]))):
                    continue
                # A search's `before` and `after` are two limits, and no change.
                is_prose = any(
                    re.search(r"\s", texts[key]) and not _MOMENT.match(texts[key])
                    for key in (old, new)
                )
                is_named = has_file or old in ways or new in ways
                if is_prose or is_named or _ALWAYS_TEXTS.intersection(words):
                    found.append((old, new))
    return found


def _of_name(key: str, text: str, tool: str | None) -> str | None:
    name, start = _snake(key), text[:2000]
    last = name.rpartition("_")[2]
    if _PATCH.match(start) or (last in _PATCHES and re.search(r"^[-+]", start, re.M)):
        return "patch"
    if name in _COMMANDS:
        return "powershell" if _of_tool(tool) == "powershell" else "shell"
    if "sql" in (last, name.partition("_")[0]) and (name == "sql" or " " in start):
        return "sql"
    if last in _QUERIES and (_of_tool(tool) == "sql" or _SQL.match(start)):
        return "sql"
    # A `code` is as often a voucher's or a country's.
    if (name in _CODE or last in _CODE) and re.search(r"\w\(|[=;{]|\n[ \t]|^#!|^import ", start):
        return language_named(name.partition("_")[0]) or "code"
    return "code" if name in _CODE and _of_tool(tool) else None


def _of_tool(tool: str | None) -> str | None:
    """As in `python_repl` or `sql_db_query`. A short word such as "go" is too often no language."""
    words = (word for word in _snake(tool or "").split("_") if len(word) > 2 and word != "node")
    return next(filter(None, map(language_named, words)), None)


def _snake(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[- ]", "_", name[:60]).lower()
