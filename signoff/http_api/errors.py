"""Every error as a status, one sentence and the faulty fields."""

import json
import logging
from collections.abc import Mapping
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from signoff.domain.words import one_line
from signoff.errors import Conflict, Forbidden, InvalidInput, NotFound, StorageError, Unavailable

MOST_FIELDS = 50
_STATUSES = {NotFound: 404, InvalidInput: 422, Conflict: 409, Forbidden: 403}
_LATER = {"Retry-After": "5"}

log = logging.getLogger("signoff")


class Json(Response):
    media_type = "application/json"

    def __init__(self, text: str, status_code: int = 200, headers: Mapping[str, str] | None = None):
        super().__init__(text, status_code, {"Cache-Control": "no-store", **(headers or {})})


def refusal(
    status: int,
    sentence: str,
    fields: Mapping[str, str] | None = None,
    headers: Mapping[str, str] | None = None,
) -> Json:
    return Json(json.dumps({"error": sentence, "fields": fields or {}}), status, headers)


def response_to(error: Exception) -> Json:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail, headers=error.headers)
    if isinstance(error, RequestValidationError):
        fields = dict(map(_field, error.errors()[:MOST_FIELDS]))
        said = " ".join(f"{name}: {fault}" if name else fault for name, fault in fields.items())
        return refusal(
            422, f"The request is not valid ({one_line(said, 500).rstrip('.')}).", fields
        )
    for kind, status in _STATUSES.items():
        if isinstance(error, kind):
            return refusal(status, str(error), getattr(error, "fields", None))
    # These two may quote an address or a graph's own error, which is the operator's affair.
    if isinstance(error, Unavailable):
        said = "The graph cannot be loaded, or its server cannot be asked: the pages say why."
        return refusal(503, said, headers=_LATER)
    log.error("A request failed", exc_info=error)  # Not by Uvicorn, which would quote its message.
    if isinstance(error, StorageError):
        return refusal(503, "The database cannot be used just now.", headers=_LATER)
    return refusal(500, f"Signoff met an unexpected {type(error).__name__}: see its log.")


def _field(fault: Mapping[str, Any]) -> tuple[str, str]:
    """Only the first step of its path, since Pydantic names a union's members after that."""
    name = str(fault["loc"][1]) if len(fault["loc"]) > 1 else ""
    own = {"missing": "This is required.", "extra_forbidden": "There is no such field."}
    if not name:
        return "", "The body should be a JSON object."
    said = fault["msg"].removeprefix("Value error, ").replace("Input should", "This should")
    return one_line(name), own.get(fault["type"], f"{said.rstrip('.')}.")
