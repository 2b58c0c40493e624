"""Characters that a browser drops, draws as nothing, or obeys by reordering the others."""

import re
from collections.abc import Iterator
from typing import Any

_UNSEEN = (
    r"\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    r"\u200b-\u200f\u2028-\u202e\u2060-\u206f\u3164\ud800-\udfff\ufe00-\ufe0f\ufeff\uffa0"
    r"\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
"""Controls, and Unicode's default ignorable code points."""
_EMOJI = r"\xa9\xae\u203c\u2049\u2122-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff"
_JOINING = (
    r"\u0620-\u06ff\u0700-\u07ff\u0840-\u0dff\u1000-\u109f\u1780-\u17b3\u17b6-\u17ff"
    r"\u1820-\u18af\ufb50-\ufdff\ufe70-\ufefc"
)
"""Arabic, Syriac, the Indic scripts and others that are spelt with joiners."""
_IDEOGRAPHS = r"\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_FLAGS = [
    "\U0001f3f4" + "".join(chr(0xE0000 + ord(letter)) for letter in region) + "\U000e007f"
    for region in ("gbeng", "gbsct", "gbwls")
]
"""The only emoji that are made of tag characters. Any other run of those is a hidden text."""
_ORDINARY = (
    r"\r\n",
    rf"(?<=[{_JOINING}])[\u200c\u200d](?![0-9A-Za-z])",
    rf"(?<=[{_EMOJI}\ufe0f])\u200d[{_EMOJI}]",
    rf"(?<=[{_EMOJI}])[\ufe0e\ufe0f]",
    r"(?<=[0-9#*])\ufe0f\u20e3",
    rf"(?<=[{_IDEOGRAPHS}])[\ufe00-\ufe02\U000e0100-\U000e01ef]",
    r"(?<=[\u1820-\u18af])[\u180b-\u180f]",
)
"""Where one of them is part of ordinary writing."""
_ANYWHERE = re.compile(f"[{_UNSEEN}]")
_OUT_OF_PLACE = re.compile(f"{'|'.join(_FLAGS)}|(?=[{_UNSEEN}])(?!{'|'.join(_ORDINARY)})(.)", re.S)
IN_JAVASCRIPT = re.sub(r"\\U([0-9a-f]{8})", r"\\u{\1}", _OUT_OF_PLACE.pattern)
"""The same pattern, for what is typed into a box. Its one group is the character."""


def positions(words: str) -> Iterator[int]:
    if _ANYWHERE.search(words):  # Nearly no text has one, and this search is much quicker.
        yield from (found.start() for found in _OUT_OF_PLACE.finditer(words) if found[1])


def code(character: str) -> str:
    return f"U+{ord(character):04X}"


def spelt(words: str) -> str:
    """With each one's code in its place, for where there can be no markup."""
    if not _ANYWHERE.search(words):
        return words
    return _OUT_OF_PLACE.sub(lambda found: f"⟨{code(found[1])}⟩" if found[1] else found[0], words)


def spelt_in(value: Any) -> Any:
    """The same for each text and key of a JSON value."""
    if isinstance(value, dict):
        return {spelt_in(key): spelt_in(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return [spelt_in(entry) for entry in value]
    return spelt(value) if isinstance(value, str) else value
