"""The images in a message's content. Only those that it holds: an address is never fetched."""

import hashlib
import re
from collections.abc import Iterator
from typing import Any

IN_TEXT = re.compile(r"data:image/(?:png|jpe?g|webp);base64,([A-Za-z0-9+/]{40,}+=*)", re.I)
_DATA_URL = re.compile(r"data:[^,]{0,200};base64,", re.I)
_TYPES = ("image", "image_url", "input_image")
_LONGEST_ADDRESS = 2000


def held_in(content: Any) -> Iterator[str]:
    """Each in base64. What it claims to be is not looked at: its reader goes by the bytes."""
    for block in content if isinstance(content, list) else [content]:
        text = block.get("text") if isinstance(block, dict) else block
        if isinstance(text, str):
            yield from IN_TEXT.findall(text)
        elif is_image(block) and (encoded := _encoded(block)):
            yield encoded


def digest(encoded: str) -> str:
    """What an item holds in an image's place."""
    return hashlib.sha256(encoded.encode(errors="replace")).hexdigest()[:32]


def is_image(block: Any) -> bool:
    return isinstance(block, dict) and block.get("type") in _TYPES


def in_words(block: dict[str, Any]) -> str:
    address = _address(block)
    if not address or address[:5].lower() == "data:":
        return "(image)"
    cut = "…" if len(address) > _LONGEST_ADDRESS else ""
    return f"(image at {address[:_LONGEST_ADDRESS]}{cut}, not fetched)"


def _encoded(block: dict[str, Any]) -> str | None:
    if address := _address(block):
        return address[start.end() :] if (start := _DATA_URL.match(address)) else None
    return _first_text(block, "base64", "data")


def _address(block: dict[str, Any]) -> str | None:
    return _first_text(block, "url", "image_url")


def _first_text(block: dict[str, Any], *names: str) -> str | None:
    """LangChain, OpenAI and Anthropic each keep it under another key."""
    holders = (
        h for h in (block, block.get("image_url"), block.get("source")) if isinstance(h, dict)
    )
    found = (holder.get(name) for holder in holders for name in names)
    return next((each for each in found if isinstance(each, str) and each), None)
