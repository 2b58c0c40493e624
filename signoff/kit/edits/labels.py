"""Reading "field: value" text, for any form."""

import re
from collections.abc import Container, Mapping

from signoff.kit.form import Form
from signoff.kit.hooks import Reading
from signoff.kit.parsing.language import fold, is_wholly, languages, patterns
from signoff.kit.parsing.replies import any_of
from signoff.kit.values import parse, plain

_COLON = r"\*{0,2}[ \t]?[:=](?:\*\*)?"
# A line's end, or the label of something that the form does not have.
_END = re.compile(r"[\n;；]|[,.] (?=\w[\w ]{0,30}: )|[，。](?=\w{1,30}[:：])")


def read_labels(text: str, form: Form, stops: Container[int] = ()) -> Reading:
    """The fields that `text` labels. One that is given twice, differently, stays blank.

    A value also ends at a comma before one of `stops`, the offsets at which other facts begin.
    """
    # A label opens a line or a clause: "last name: Lee" does not give the name.
    names = spoken_names(form.names)
    label = rf"(?:^|[,;.，；。、])[ \t*•-]{{0,8}}({any_of(names)}){_COLON}"
    labels = list(re.finditer(label, fold(text), re.MULTILINE))
    limits = [match.start() for match in labels[1:]] + [len(text)]
    reading, disputed = Reading(), set()
    for match, limit in zip(labels, limits, strict=False):
        if not (name := names.get(match[1].lower())):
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


def spoken_names(names: Mapping[str, str]) -> dict[str, str]:
    """Fields by their names in plain letters, and by each language's words for common names."""
    translated = {
        word: names[english]
        for language in languages()
        for word, english in language.words("fields").items()
        if english in names
    }
    return translated | {plain(name): field for name, field in names.items()}


def stem(words: str) -> str:
    """Plain words without their endings, so that "цену" finds "цена" and "tag" finds "tags"."""
    for pattern in patterns("inflected"):
        words = pattern.sub(r"\g<stem>", words)
    return words


def _first_clause(words: str, offset: int, stops: Container[int]) -> str:
    words = _END.split(words, maxsplit=1)[0]
    commas = (
        comma.start() for comma in re.finditer(", |，", words) if offset + comma.end() in stops
    )
    return without_full_stop(words[: next(commas, None)])


def without_full_stop(words: str) -> str:
    return words.rstrip().rstrip(",，。").removesuffix(".")
