"""Reading "field: value" text, for any form."""

import re
from collections.abc import Container

from signoff.kit.form import Form
from signoff.kit.hooks import Reading
from signoff.kit.language import is_wholly
from signoff.kit.replies import any_of
from signoff.kit.values import parse

_COLON = r"[ \t]?[:=：]"
# A line's end, or the label of something that the form does not have.
_END = re.compile(r"[\n;；]|[,.] (?=\w[\w ]{0,30}: )")


def read_labels(text: str, form: Form, stops: Container[int] = ()) -> Reading:
    """The fields that `text` labels. One that is given twice, differently, stays blank.

    A value also ends at a comma before one of `stops`, the offsets at which other facts begin.
    """
    # A label opens a line or a clause: "last name: Lee" does not give the name.
    label = rf"(?:^|[,;.，；。])[ \t*•-]{{0,8}}({any_of(form.names)}){_COLON}"
    labels = list(re.finditer(label, text, re.MULTILINE))
    limits = [match.start() for match in labels[1:]] + [len(text)]
    reading, disputed = Reading(), set()
    for match, limit in zip(labels, limits, strict=False):
        if not (name := form.names.get(match[1].lower())):
            continue
        shape, words = form.shapes[name], text[match.end() : limit]
        if shape.get("format") != "multiline":
            words = _first_clause(words, match.end(), stops)
        start = match.end() + len(words) - len(words.lstrip())
        words = words.strip()
        value = None if is_wholly("blank", words) and "enum" not in shape else parse(words, shape)
        if value is not None:
            if reading.values.setdefault(name, value) != value:
                disputed.add(name)
            reading.spans.setdefault(name, [[start, start + len(words)]])
    for name in disputed:
        del reading.values[name], reading.spans[name]
    return reading


def _first_clause(words: str, offset: int, stops: Container[int]) -> str:
    words = _END.split(words, maxsplit=1)[0]
    commas = (comma.start() for comma in re.finditer(", ", words) if offset + comma.end() in stops)
    return without_full_stop(words[: next(commas, None)])


def without_full_stop(words: str) -> str:
    return words.rstrip().rstrip(",，。").removesuffix(".")
