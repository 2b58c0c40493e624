"""Writes lines of signoff.toml. The standard library only reads TOML."""

import json
import math
import re
from typing import Any


def table(graph: str, lines: list[str]) -> str:
    return "\n".join([f"[graphs.{key(graph)}]", *lines])


def key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else value(name)


def value(plain: Any) -> str:
    """On one line. It must be a value that `can_write`."""
    if isinstance(plain, dict):
        entries = ", ".join(f"{key(name)} = {value(entry)}" for name, entry in plain.items())
        return f"{{ {entries} }}" if entries else "{}"
    if isinstance(plain, list):
        return f"[{', '.join(map(value, plain))}]"
    # JSON's escapes are TOML's too, but it leaves out some that TOML or a terminal needs.
    text = json.dumps(plain, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", text)


def can_write(plain: Any) -> bool:
    """Whether it would be read back as it is. TOML has no null, and an enum would be text."""
    if type(plain) is dict:
        return all(type(name) is str and can_write(entry) for name, entry in plain.items())
    if type(plain) is list:
        return all(map(can_write, plain))
    return type(plain) in (str, int, bool) or (type(plain) is float and math.isfinite(plain))
