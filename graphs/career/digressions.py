"""The parts of a text that tell of someone else, or of what is only wished for."""

from itertools import islice

from .scan import Scan, Span

_MOST_DIGRESSIONS = 200
_LONGEST = 500
# What opens one, and what ends it. Talk of someone else goes on past a comma.
_KINDS = {"other_subject": "back_to_writer", "wish": "wish_end"}


def digressions(scan: Scan) -> list[Span]:
    """As "my brother is a chef at Ritz" and "I asked for 90k" are."""
    spans = []
    for opening, closing in _KINDS.items():
        for match in islice(scan.find(opening), _MOST_DIGRESSIONS):
            limit = min(match.end() + _LONGEST, len(scan.text))
            ends = (
                pattern.search(scan.text, match.end(), limit)
                for name in (closing, "sentence_end")
                for pattern in scan.language.patterns(name)
            )
            spans.append((match.start(), min((end.start() for end in ends if end), default=limit)))
    return spans


def without_digressions(text: str) -> str:
    """`text` with spaces in their place, so offsets hold."""
    letters = list(text)
    for start, end in digressions(Scan(text)):
        letters[start:end] = " " * (end - start)
    return "".join(letters)
