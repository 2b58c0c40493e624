"""A language's words and patterns, read from its one data file."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

# Thai, Lao, kana and Han are written without spaces, so a word may start at any of their letters.
_LETTER = r"[^\W\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]"
# Not between two letters. The wide ranges are slow to compile, so they stand once, and keep case.
WORD_EDGE = rf"(?-i:(?<!(?={_LETTER}{{2}})\w))"
FOLDER = Path(__file__).with_name("languages")
_PART = re.compile(r"\{([a-z_]+)\}")
_MISTYPED = re.compile(r"\{~(\w+)\}")


class Language:
    """One language on one topic, with the tables `patterns`, `parts` and `words`.

    A pattern is a regular expression that ignores case and never starts or ends inside a word.
    In it a space stands for any white space, `'` for either apostrophe, and `{name}` for any
    entry of `parts.name` or any key of `words.name`. `{~word}` is that word, also with one slip of
    the fingers.
    """

    def __init__(self, code: str, tables: dict[str, Any]) -> None:
        self.code = code
        self._file = tables
        self._compiled: dict[str, list[re.Pattern[str]]] = {}

    def words(self, name: str) -> dict[str, Any]:
        """A table from lower-case words to what they mean."""
        table: dict[str, Any] = self._file.get("words", {}).get(name, {})
        return table

    def patterns(self, name: str) -> list[re.Pattern[str]]:
        if name not in self._compiled:
            self._compiled[name] = [
                re.compile(f"{WORD_EDGE}(?:{self._expand(source)}){WORD_EDGE}", re.I | re.S)
                for source in self._file.get("patterns", {}).get(name, [])
            ]
        return self._compiled[name]

    def _expand(self, source: str) -> str:
        source = source.replace(" ", r"\s++").replace("'", "['’]")
        source = _MISTYPED.sub(lambda word: _with_slips(word[1]), source)
        return _PART.sub(lambda part: f"(?:{self._choices(part[1])})", source)

    def _choices(self, name: str) -> str:
        if words := self.words(name):
            longest_first = sorted(words, key=len, reverse=True)
            return "|".join(re.escape(word) for word in longest_first)
        return "|".join(self._expand(source) for source in self._file["parts"][name])


def _with_slips(word: str) -> str:
    """A letter is doubled, dropped or swapped with the next. A wrong one may make another word."""
    inner = range(1, len(word) - 1)
    dropped = {word[:at] + word[at + 1 :] for at in inner}
    swapped = {word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in inner}
    doubled = "".join(f"{letter}{{1,2}}" for letter in word)
    return f"(?:{doubled}|{'|'.join(sorted(dropped | swapped))})"


@cache
def languages(topic: str = "replies") -> tuple[Language, ...]:
    """What each language has on one topic. A language is one file, named for its locale."""
    files = _files().items()
    return tuple(Language(code, _tables(file, topic)) for code, file in files if topic in file)


def _tables(file: dict[str, Any], topic: str) -> dict[str, Any]:
    """A topic's tables, with the words that the file has for all topics."""
    tables: dict[str, Any] = file[topic]
    own = tables.get("words", {})
    shared = {name: words | own.get(name, {}) for name, words in file.get("words", {}).items()}
    return tables | {"words": own | shared}


@cache
def _files() -> dict[str, dict[str, Any]]:
    paths = sorted(FOLDER.glob("*.toml"))
    return {path.stem: tomllib.loads(path.read_text(encoding="utf-8")) for path in paths}


def patterns(name: str) -> Iterator[re.Pattern[str]]:
    """The kit's patterns of that name. Languages are pooled, because people mix them."""
    for language in languages():
        yield from language.patterns(name)


@cache
def _plain_letters() -> dict[int, str]:
    return {
        ord(letter): plain
        for language in languages()
        for letters, plain_letters in language.words("spelling").items()
        for letter, plain in zip(letters, plain_letters, strict=True)
    }


def fold(text: str) -> str:
    """`text` in the plain letters of the kit's patterns, with every offset unchanged."""
    return text.translate(_plain_letters())


def look_up(table: str, word: str) -> Any:
    """What `word` means in the first language that has it in that table, or None."""
    meanings = (language.words(table).get(fold(word).lower()) for language in languages())
    return next((meaning for meaning in meanings if meaning is not None), None)


def starts_with(name: str, text: str) -> bool:
    text = fold(text)
    return any(pattern.match(text) for pattern in patterns(name))


def is_wholly(name: str, text: str) -> bool:
    text = fold(text)
    return any(pattern.fullmatch(text) for pattern in patterns(name))
