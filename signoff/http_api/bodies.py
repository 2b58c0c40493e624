"""Reads a request's body within its limit: JSON, or a form with a file."""

import asyncio
import json
from collections import Counter
from collections.abc import AsyncIterator
from decimal import Decimal
from typing import Any, NamedTuple

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from signoff.domain.limits import MAX_BYTES
from signoff.domain.words import one_line
from signoff.errors import InvalidInput
from signoff.files.documents import MAX_FILE_BYTES

MAX_FORM_BYTES = MAX_FILE_BYTES + MAX_BYTES
READ_SECONDS = 60


class Body(NamedTuple):
    value: Any = None
    """None if it is empty."""
    document: tuple[str, bytes] | None = None


async def read(request: Request, *, takes_file: bool) -> Body:
    """Anything but a form is JSON, whatever it is called: `curl -d` gives it another type."""
    is_form = request.headers.get("content-type", "").lower().startswith("multipart/form-data")
    try:
        async with asyncio.timeout(READ_SECONDS):
            if is_form and takes_file:
                return await _form(request)
            content = b"".join([chunk async for chunk in _within(MAX_BYTES, request)])
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, f"The body did not arrive within {READ_SECONDS} s.") from None
    return Body(_json(content, "The body") if content.strip() else None)


async def _within(limit: int, request: Request) -> AsyncIterator[bytes]:
    too_large = HTTPException(413, f"The body is larger than the limit of {limit // 10**6} MB.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    async for chunk in request.stream():
        if (limit := limit - len(chunk)) < 0:
            raise too_large
        yield chunk


async def _form(request: Request) -> Body:
    """`input` and `context` are JSON there, as in `-F 'input={"title": "Rent"}'`."""
    chunks: Any = _within(MAX_FORM_BYTES, request)
    try:
        form = await MultiPartParser(request.headers, chunks, max_files=1, max_fields=10).parse()
    except (MultiPartException, ValueError) as error:
        raise InvalidInput(f"The form cannot be read ({one_line(str(error))}).") from None
    try:
        values, document = dict[str, Any](), None
        for name, part in each_once(form.multi_items()).items():
            if isinstance(part, UploadFile) != (name == "document"):
                said = "Only `document` is a file, as in -F document=@invoice.pdf."
                raise InvalidInput(said, {one_line(name): said})
            if isinstance(part, UploadFile):
                document = (part.filename or "", await part.read())
            else:
                values[name] = _json(part, f"`{name}`") if name in ("input", "context") else part
    finally:
        await form.close()
    if document and len(document[1]) > MAX_FILE_BYTES:
        raise HTTPException(413, f"The file is larger than {MAX_FILE_BYTES // 10**6} MB.")
    return Body(values, document)


def _json(content: bytes | str, what: str) -> Any:
    try:
        return json.loads(
            content, object_pairs_hook=each_once, parse_float=_float, parse_constant=_float
        )
    except InvalidInput:
        raise
    except UnicodeDecodeError:
        raise InvalidInput(f"{what} is not UTF-8.") from None
    except RecursionError:
        raise InvalidInput(f"{what} is nested too deeply.") from None
    except (ValueError, ArithmeticError) as error:
        raise InvalidInput(f"{what} is not JSON ({one_line(str(error))}).") from None


def each_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Of two values for one name, the caller's own checks may have seen the other."""
    if len(found := dict(pairs)) < len(pairs):
        name = one_line(Counter(name for name, _ in pairs).most_common(1)[0][0])
        raise InvalidInput(f"{name!r} is given twice.", {name: "This is given twice."})
    return found


def _float(text: str) -> float:
    exact, number = Decimal(text), float(text)
    # A program prints a float with its fewest digits, or with all 17.
    if not exact.is_finite() or exact not in (Decimal(repr(number)), Decimal(f"{number:.17g}")):
        raise InvalidInput(f"The number {one_line(text, 40)} cannot be kept: give it as a text.")
    return number
