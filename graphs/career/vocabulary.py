"""The usual spelling of skills and platforms."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from pathlib import Path

from signoff import kit
from signoff.kit import Language

# Each Han character counts as a word, since Chinese has no spaces.
_WORD = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]++[+#]{0,2}")
_WITHIN_A_NAME = ("", " ", "-", ".", "/", " & ")
_MOST_WORDS = 5


def languages() -> tuple[Language, ...]:
    return kit.languages("career")


def _key(name: str) -> str:
    """The same for "Node.js", "node js" and "NodeJS"."""
    return "".join(_WORD.findall(name.casefold()))


class Vocabulary:
    def __init__(self, names: Iterable[str], aliases: Mapping[str, str]) -> None:
        self._names = {_key(name): name for name in names}
        self._names |= {_key(alias): name for alias, name in aliases.items()}

    def exact(self, words: str) -> str | None:
        return self._names.get(_key(words) or " ")

    def match(self, words: str) -> str | None:
        """The name that `words` mean, allowing for one slip of the keyboard."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        key = _key(words)
        if (name := self.exact(words)) or not 5 <= len(key) <= 40:
            return name
        near = process.extract(key, list(self._names), scorer=OSA.distance, score_cutoff=1)
        names = {self._names[known] for known, _, _ in near if _is_slip(key, known)}
        return names.pop() if len(names) == 1 else None

    def mentions(self, text: str) -> Iterator[tuple[str, int, int]]:
        """Each name in `text`, spelt right, with its offsets. The longest wins."""
        words = list(_WORD.finditer(text))
        taken = 0
        for index, first in enumerate(words):
            if first.start() < taken:
                continue
            key, end, name = "", first.start(), None
            for word in words[index : index + _MOST_WORDS]:
                if text[end : word.start()] not in _WITHIN_A_NAME:
                    break
                key, end = key + word[0].casefold(), word.end()
                if key in self._names:
                    name, taken = self._names[key], end
            if name:
                yield name, first.start(), taken


def _is_slip(typed: str, known: str) -> bool:
    """One letter off is often another word: "cooking" and "booking", "Scala" and "scale"."""
    if typed[0] != known[0] or len(known) < 5 or re.sub(r"\D", "", typed + known):
        return False
    one_letter_replaced = len(typed) == len(known) and sorted(typed) != sorted(known)
    return len(known) >= 9 or not one_letter_replaced


def skills(saved: Iterable[str] = ()) -> Vocabulary:
    """The known skills and an owner's `saved` ones, whose spelling wins."""
    return _skills(tuple(dict.fromkeys(saved)))


@lru_cache(maxsize=8)
def _skills(saved: tuple[str, ...]) -> Vocabulary:
    return Vocabulary([*_names("skills"), *saved], words_of("skills"))


def currency_code(words: str) -> str:
    codes = (language.words("currency").get(words.strip().lower()) for language in languages())
    return next(filter(None, codes), words.strip().upper())


@cache
def platforms() -> Vocabulary:
    return Vocabulary(_names("platforms"), words_of("platforms"))


@cache
def _names(kind: str) -> list[str]:
    text = Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")
    names: list[str] = tomllib.loads(text)[kind]
    return names


def words_of(kind: str) -> dict[str, str]:
    """That table of words, from all languages."""
    return {word: name for one in languages() for word, name in one.words(kind).items()}
