"""The records of a career."""

from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from uuid_utils import uuid7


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


Link = Annotated[str, AfterValidator(_web_address)]
Currency = Annotated[str, AfterValidator(_currency_code)]
_READ_ONLY: dict[str, Any] = {"readOnly": True}


class Trail(BaseModel):
    """The learning that leads from one job to the next."""

    model_config = ConfigDict(str_strip_whitespace=True, allow_inf_nan=False)

    trail_id: str = Field(title="Plan id", json_schema_extra=_READ_ONLY)
    from_context_id: str | None = Field(None, title="From job", json_schema_extra=_READ_ONLY)
    to_context_id: str | None = Field(None, title="To job", json_schema_extra=_READ_ONLY)
    skill: str = Field(
        max_length=100, json_schema_extra={"question": "Which skill is being learned?"}
    )
    platform: str = Field(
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
