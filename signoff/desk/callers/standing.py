"""What a caller is told of a thread, over MCP and HTTP alike."""

from typing import Any
from urllib.parse import urlencode

from pydantic import BaseModel, Field

from signoff.domain.decisions import Account
from signoff.domain.threads import Status


class ThreadStanding(BaseModel):
    status: Status
    graph: str
    owner: str | None
    answer: Any = Field(description="Once it has ended: its result, last words or state.")
    error: str | None
    account: Account | None = Field(description="What came of the last decision.")
    thread_url: str = Field(description="Its page.")


def thread_url(site: str, thread_id: str) -> str:
    return f"{site.rstrip('/')}/threads?{urlencode({'thread': thread_id})}"


def review_url(site: str, item_id: str) -> str:
    return f"{site.rstrip('/')}/review?{urlencode({'item': item_id})}"
