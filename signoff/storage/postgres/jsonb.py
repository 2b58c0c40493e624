"""Which of a state's values can stay in a checkpoint's JSONB, and which need a blob."""

import math
import re
from typing import Any

_REFUSED = re.compile("[\0\ud800-\udfff]")


def is_primitive(value: Any) -> bool:
    """LangGraph keeps these in the JSONB."""
    return value is None or isinstance(value, str | int | float)


def fits(value: Any) -> bool:
    """JSONB refuses NUL and NaN, makes an integer of 1e16, and drops the sign of -0.0."""
    if isinstance(value, str):
        return not _REFUSED.search(value)
    if isinstance(value, float):
        return abs(value) < 1e16 and (value != 0 or math.copysign(1, value) > 0)
    return is_primitive(value)
