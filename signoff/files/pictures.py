"""Pictures of pages, drawn when they are first asked for, and kept within a fixed size."""

import threading
from array import array
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass

from signoff.errors import InvalidInput
from signoff.files import pdf

MAX_KEPT_BYTES = 16_000_000
_SMALLEST_BYTES = 10_000
"""What any entry counts for, so that refusals and tiny pictures are bounded too."""

Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""


@dataclass(frozen=True)
class Picture:
    url: str
    """A data: URL of a JPEG that Signoff made."""
    width: int
    height: int
    letters: "array[int]"
    """The box of each character of the page's text, in pixels."""

    def boxes(self, start: int, end: int) -> list[Box]:
        """Around these characters, one for each line, as parts of the picture's size."""
        runs: list[Box] = []
        for at in range(max(start, 0), min(end, len(self.letters) // 4)):
            left, top, right, bottom = self.letters[4 * at : 4 * at + 4]
            if right <= left or bottom <= top:
                continue
            if runs and _continues(run := runs[-1], (left, top, right, bottom)):
                runs[-1] = (
                    min(run[0], left),
                    min(run[1], top),
                    max(run[2], right),
                    max(run[3], bottom),
                )
            else:
                runs.append((left, top, right, bottom))
        wide, high = self.width, self.height
        return [(x0 / wide, y0 / high, x1 / wide, y1 / high) for x0, y0, x1, y1 in runs]


def _continues(run: Box, letter: Box) -> bool:
    """Whether the letter is on the run's line, and near. On a turned page, lines are upright."""
    size = max(letter[2] - letter[0], letter[3] - letter[1])
    for along, across in ((0, 1), (1, 0)):
        is_level = all(abs(run[side] - letter[side]) < size / 3 for side in (across, across + 2))
        gap = max(letter[along] - run[along + 2], run[along] - letter[along + 2])
        if is_level and gap < 2 * size:
            return True
    return False


class Pictures:
    """Those who ask for one page at once share one drawing of it. It checks no permissions."""

    def __init__(self, max_bytes: int = MAX_KEPT_BYTES) -> None:
        self._max_bytes, self._lock = max_bytes, threading.Lock()
        self._kept: OrderedDict[tuple[str, int], Future[Picture | str]] = OrderedDict()

    def get(
        self, sha256: str, content: Callable[[], bytes], *, is_pdf: bool, index: int, text: str
    ) -> Picture:
        key, ours = (sha256, index), Future[Picture | str]()
        with self._lock:
            drawing = self._kept.setdefault(key, ours)
            self._kept.move_to_end(key)
        if drawing is ours:
            try:
                ours.set_result(_draw(content(), is_pdf, index, text))
            except BaseException as error:  # Such as a database that is away: it may pass.
                with self._lock:
                    del self._kept[key]
                ours.set_exception(error)
            self._trim()
        if isinstance(drawn := drawing.result(), str):
            raise InvalidInput(f"This {'page' if is_pdf else 'image'} {drawn}.")
        return drawn

    def _trim(self) -> None:
        with self._lock:
            sizes = {key: _size(each.result()) for key, each in self._kept.items() if each.done()}
            total = sum(sizes.values())
            for key, size in sizes.items():
                if total > self._max_bytes:
                    del self._kept[key]
                    total -= size


def _draw(content: bytes, is_pdf: bool, index: int, text: str) -> Picture | str:
    """A refusal is kept too, or each look at such a page would take seconds."""
    try:
        drawn = pdf.draw(content, is_pdf=is_pdf, index=index, text=text)
    except pdf.Unreadable as error:
        return str(error)
    width, height = drawn["size"]
    url = f"data:image/jpeg;base64,{drawn['jpeg']}"
    return Picture(url, width, height, array("H", drawn["boxes"]))


def _size(drawn: Picture | str) -> int:
    size = 0 if isinstance(drawn, str) else len(drawn.url) + 2 * len(drawn.letters)
    return max(size, _SMALLEST_BYTES)


PICTURES = Pictures()
"""One for the process, so that the demo's visitors share its bound."""
