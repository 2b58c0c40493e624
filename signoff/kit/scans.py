"""How a model gets to see a scan, which is in no message and so in no checkpoint."""

from collections.abc import Callable
from contextvars import ContextVar

MAX_PAGES = 10
"""A longer scan is not shown to a model: a reading of its first pages would look complete."""

scanned_pages: ContextVar[Callable[[], list[str]]] = ContextVar("scanned_pages", default=list)
"""Gives a data: URL for each page of the running thread's document. A desk sets it."""
