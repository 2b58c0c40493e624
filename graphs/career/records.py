"""The records of a career."""

import re
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from uuid_utils import uuid7

Record = dict[str, Any]
"""A job or a trail as JSON values."""


def job_name(job: Record) -> str:
    return " at ".join(str(job[name]) for name in ("position", "company") if job.get(name))


def trail_name(trail: Record) -> str:
    return " on ".join(str(trail[name]) for name in ("skill", "platform") if trail.get(name))


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid7()}"


def _web_address(link: str) -> str:
    parts = urlsplit(link)
    if parts.scheme not in ("http", "https") or not parts.hostname or len(link.split()) > 1:
        raise ValueError("What is the course's web address? It should start with https://.")
    return link


def _currency_code(code: str) -> str:
    from babel.numbers import is_currency

    if not is_currency(code):
        raise ValueError("Which currency is that? Give its code, such as USD or EUR.")
    return code


def _country_code(code: str) -> str:
    from babel import Locale

    # Babel also names regions, and the codes that ISO 3166 reserves for other uses.
    reserved = ("AC", "CP", "CQ", "DG", "EA", "EU", "EZ", "IC", "QO", "TA", "UN", "XA", "XB", "ZZ")
    if not code.isalpha() or code in reserved or code not in Locale("en").territories:
        raise ValueError("Which country is that? Give its two-letter code, such as FR or US.")
    return code


def _month(text: str) -> str:
    if not re.fullmatch(r"(19|20)[0-9]{2}(-(0[1-9]|1[0-2]))?", text):
        raise ValueError("When was that? Give a month such as 2021-07, or just the year.")
    return text


def distinct(names: list[str]) -> list[str]:
    spellings: dict[str, str] = {}
    for name in filter(None, names):
        spellings.setdefault(name.casefold(), name)
    return list(spellings.values())


Link = Annotated[str, AfterValidator(_web_address)]
Currency = Annotated[str, AfterValidator(_currency_code)]
Country = Annotated[str, AfterValidator(_country_code)]
Month = Annotated[str, AfterValidator(_month)]
Names = Annotated[
    list[Annotated[str, Field(max_length=100)]],
    BeforeValidator(lambda names: [] if names is None else names),
    AfterValidator(distinct),
]
_READ_ONLY: dict[str, Any] = {"readOnly": True}
_TIDY = ConfigDict(str_strip_whitespace=True, allow_inf_nan=False)


class Job(BaseModel):
    """One job in a person's career."""

    model_config = _TIDY

    context_id: str = Field(title="Job id", json_schema_extra=_READ_ONLY)
    position: str = Field(
        min_length=1, max_length=200, json_schema_extra={"question": "What is the job's title?"}
    )
    company: str | None = Field(None, max_length=200)
    skills: Names = Field(default_factory=list)
    domains: Names = Field(default_factory=list, description="Areas of work, such as Backend.")
    industry: str | None = Field(None, max_length=100)
    city: str | None = Field(None, max_length=100)
    country_code: Country | None = Field(
        None, title="Country", description="A code such as FR or US."
    )
    start: Month | None = Field(None, description="YYYY-MM, or YYYY if no month is given.")
    end: Month | None = Field(None, description="YYYY-MM or YYYY; blank while it lasts.")
    languages: Names = Field(default_factory=list, description="Spoken ones, such as French.")
    education_level: str | None = Field(None, max_length=100)
    salary_exact: float | None = Field(None, title="Salary", ge=0, le=10**12)
    salary_min: float | None = Field(None, title="Salary from", ge=0, le=10**12)
    salary_max: float | None = Field(None, title="Salary up to", ge=0, le=10**12)
    currency: Currency | None = Field(None, description="A code such as USD or EUR.")

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        # The kit shows a sentence that names just one field at that field.
        if self.start and self.end and self.end < self.start[: len(self.end)]:
            raise ValueError("The end is before it began. Which is right?")
        low, high = self.salary_min, self.salary_max
        if self.salary_exact is not None and (low, high) != (None, None):
            raise ValueError("Is the salary one figure or a range? Clear the other.")
        if low is not None and high is not None and low > high:
            raise ValueError("“Salary from” is above the top of the range. Which is right?")
        return self


class Trail(BaseModel):
    """The learning that leads from one job to the next."""

    model_config = _TIDY

    trail_id: str = Field(title="Plan id", json_schema_extra=_READ_ONLY)
    from_context_id: str | None = Field(None, title="From job", json_schema_extra=_READ_ONLY)
    to_context_id: str | None = Field(None, title="To job", json_schema_extra=_READ_ONLY)
    skill: str = Field(
        min_length=1,
        max_length=100,
        json_schema_extra={"question": "Which skill is being learned?"},
    )
    platform: str = Field(
        min_length=1,
        max_length=100,
        description="A site, an app or a school.",
        json_schema_extra={"question": "Where is it being learned?"},
    )
    course_name: str | None = Field(None, max_length=200)
    course_link: Link | None = Field(None, max_length=2000, json_schema_extra={"format": "uri"})
    duration_weeks: int | None = Field(None, title="Duration in weeks", ge=1, le=520)
    sessions_per_week: int | None = Field(None, ge=1, le=21)
    hours_per_session: float | None = Field(None, gt=0, le=24)
    cost: float | None = Field(None, ge=0, le=100_000_000)
    currency: Currency | None = Field(None, description="A code such as USD or EUR.")
    rating: int | None = Field(None, ge=1, le=5, description="From 1 to 5.")
    feedback: str | None = Field(None, max_length=4000, json_schema_extra={"format": "multiline"})
