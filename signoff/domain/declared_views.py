"""How a graph's listing, or signoff.toml, says that its proposals and records are laid out."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict
from pydantic_core import PydanticCustomError

SLOT = re.compile(r"\{([^{}:]+)(?::(,|[^\W\d]+))?\}")
"""A field in a phrase: {name}, {salary:,} with separators, or {weeks:week} with a noun."""


def _phrase(words: str) -> str:
    if not SLOT.search(words) or re.search("[{}]", SLOT.sub("", words)):
        said = "{words} should name fields in braces"
        raise PydanticCustomError("phrase", said, {"words": repr(words)})
    return words


Phrase = Annotated[str, AfterValidator(_phrase)]


class Declared(BaseModel):
    """A table of signoff.toml or of a listing. A misspelt key must not pass unnoticed."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class Badge(Declared):
    field: str
    value: str
    label: str
    tone: Literal["good", "warn", "bad", "info", "quiet"] = "quiet"
    closed: bool = False
    """A record with this badge comes last, and is never overdue."""


class Layout(Declared):
    """Of one record. The fields that it does not name are listed below the others."""

    title: list[Phrase] = []
    """The first whose fields are all filled is used."""
    facts: list[Phrase] = []
    """Each is used if its fields are all filled, and no earlier one has shown any of them."""
    badges: list[Badge] = []
    due: str | None = None
    """A date, by which saved records are sorted, and marked as overdue."""
    id: str | None = None


class Series(Layout):
    """A list of records on a timeline."""

    field: str
    label: str
    """What one of them is called, before its number."""
    after: str | None = None
    before: str | None = None
    """Fields that hold the `id` of a record of the first series, and so give this one its place."""


class View(Layout):
    timeline: list[Series] = []
    newest_first: bool = False
