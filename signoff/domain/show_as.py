"""The ways to show a field's text, and those that signoff.toml chooses for a graph."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import AfterValidator
from pydantic_core import PydanticCustomError

from signoff.domain.declared_views import Declared
from signoff.domain.words import nearest

LANGUAGES = {
    "c": "c h",
    "cpp": "cc cxx hpp c++",
    "csharp": "cs",
    "css": "",
    "dockerfile": "",
    "go": "golang",
    "html": "htm",
    "ini": "cfg",
    "java": "",
    "javascript": "js jsx mjs cjs node",
    "json": "",
    "php": "",
    "powershell": "ps1",
    "python": "py pyi python3",
    "ruby": "rb",
    "rust": "rs",
    "shell": "sh bash zsh shellscript",
    "sql": "",
    "terraform": "tf hcl",
    "toml": "",
    "typescript": "ts tsx",
    "xml": "svg",
    "yaml": "yml",
}
"""By Pygments's name for each that is highlighted: its other names and file extensions."""
KINDS = ("text", "code", "patch", "old", "new", "mail")


def _known(way: str) -> str:
    if way in KINDS or way in LANGUAGES:
        return way
    meant = language_named(way) or nearest(way, [*KINDS, *LANGUAGES])
    known = f"did you mean {meant}?" if meant else f"known: {', '.join([*KINDS, *LANGUAGES])}"
    said = f"{way!r} is no way to show a field ({known})"
    raise PydanticCustomError("show_as", "{said}", {"said": said})


def _paired(ways: dict[str, str]) -> dict[str, str]:
    if malformed := [name for name in ways if not all(name.split(".")) or "[" in name]:
        said = f'{malformed[0]!r} should be a field, such as "query" or "edits.find"'
        raise PydanticCustomError("show_as", "{said}", {"said": said})
    olds, news = (
        sorted(name.rpartition(".")[0] for name, way in ways.items() if way == side)
        for side in ("old", "new")
    )
    if olds != news or len(set(olds)) < len(olds):
        raise PydanticCustomError("show_as", 'a record takes one "old" and one "new", or neither')
    return ways


Ways = Annotated[dict[str, Annotated[str, AfterValidator(_known)]], AfterValidator(_paired)]
"""By a field's dotted path without positions in lists: one of `KINDS` or `LANGUAGES`."""


class ToolConfig(Declared):
    show_as: Ways = {}  # noqa: RUF012 - Pydantic copies a default for each instance.


@dataclass(frozen=True)
class ShowAs:
    of_graph: Mapping[str, str] = field(default_factory=dict)
    tools: Mapping[str, ToolConfig] = field(default_factory=dict)

    def ways(self, tool: str | None) -> Mapping[str, str]:
        own = self.tools.get(tool or "")
        return {**self.of_graph, **own.show_as} if own else self.of_graph


UNDECLARED = ShowAs()
_BY_NAME = {name: key for key, others in LANGUAGES.items() for name in (key, *others.split())}


def language_named(name: str) -> str | None:
    return _BY_NAME.get(name.lower())
