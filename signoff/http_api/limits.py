"""How many requests a token may make."""

import math
import time
from collections import Counter

from starlette.exceptions import HTTPException


class RateLimit:
    """For each token, in windows of a minute. Only the event loop uses it."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._began, self._used = dict[str, float](), Counter[str]()

    def count(self, name: str) -> None:
        now = time.monotonic()
        if now >= self._began.get(name, -math.inf) + 60:
            self._began[name], self._used[name] = now, 0
        self._used[name] += 1
        if self._used[name] > self._per_minute:
            left = math.ceil(self._began[name] + 60 - now)
            said = f"This token has made its {self._per_minute:,} requests a minute: wait {left} s."
            raise HTTPException(429, said, {"Retry-After": str(left)})
