"""The log: a JSON object a line, on stderr, with ids and never an item's content."""

import logging
import traceback
from typing import Any

import structlog
from structlog.typing import EventDict

# These log what a node or a page raised, and an error's message often quotes what it was given.
_LOGGERS = ("signoff", "langgraph", "procrastinate", "psycopg", "asyncio", "apprise")


def configure(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processors=[
                structlog.stdlib.add_log_level,
                structlog.stdlib.add_logger_name,
                structlog.processors.TimeStamper(fmt="iso"),
                _only_safe_parts,
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                structlog.processors.JSONRenderer(default=str),
            ]
        )
    )
    for name in _LOGGERS:
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(level.upper() if name == "signoff" else logging.WARNING)


def _only_safe_parts(_: Any, __: str, line: EventDict) -> EventDict:
    record: logging.LogRecord = line["_record"]
    if record.name == "signoff":
        line.update(getattr(record, "facts", {}))
    else:  # Others' arguments may be anything, so only the file and line are kept.
        line["event"] = f"Reported at {record.module}.py:{record.lineno}"
    if error := (line.pop("exc_info", None) or [None, None])[1]:
        frames = traceback.extract_tb(error.__traceback__)
        line["error"] = type(error).__name__
        line["trace"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
    return line
