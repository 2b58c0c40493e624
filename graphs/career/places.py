"""Cities from GeoNames, and countries and spoken languages from CLDR."""

import gzip
import json
import re
import unicodedata
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from .scan import Scan, Span
from .vocabulary import Vocabulary, languages

GEONAMES = Path(__file__).parent / "geonames" / "places.json.gz"

_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\d_]++(?:[-'’][^\W\d_]++){0,3}+\.?")
_REGION = re.compile(r"\s?[,，(]\s?")
_MOST_CUES = 200


def country_code(name: str) -> str | None:
    return _countries().get(name_key(name))


def is_city(name: str) -> bool:
    return name_key(name) in _cities()


def is_major_city(name: str) -> bool:
    return bool(_cities().get(name_key(name)))


def is_region(name: str) -> bool:
    return name in _states() or country_code(name) is not None


def read_place(scan: Scan) -> None:
    """A city needs a cue before it, for "Nice" and "Reading" are cities too."""
    for cue in islice(scan.find("place_cue"), _MOST_CUES):
        if scan.has("city"):
            return
        if not scan.is_of_another(cue.start()) and not scan.before("elsewhere", cue.start()):
            note_place(scan, cue.end(), is_sure="sure" in cue.groupdict())


def note_place(scan: Scan, start: int, *, is_sure: bool = False, end: int | None = None) -> bool:
    """Notes the city or country that begins at `start`. A sure cue excuses a small letter."""
    if start >= len(scan.text) or scan.is_taken(start) or scan.is_denied(start):
        return False
    if scan.text[start].islower() and not is_sure and not scan.text.islower():
        return False
    for span in _names_at(scan.text, start, end):
        words = scan.at(span)
        if not is_sure and scan.is_wholly("not_a_place", words):
            continue
        for name in scan.base_forms(words):
            if (code := country_code(name)) and _cities().get(name_key(name)) != code:
                _note_country(scan, code, span)
                # "Germany, Berlin" and "中国上海" go on to the city.
                joint = _REGION.match(scan.text, span[1])
                if not is_sure or not scan.has("city"):
                    _note_city_after(scan, joint.end() if joint else span[1], code)
                return True
            if is_city(name) and (len(name) > 3 or not name.islower()):
                note_city(scan, scan.language.words("cities").get(name.lower(), name), span)
                return True
    return False


def _note_city_after(scan: Scan, start: int, code: str) -> None:
    for span in _names_at(scan.text, start, None):
        if _cities().get(name_key(name := scan.at(span))) == code and not name.islower():
            note_city(scan, name, span)
            return


def note_city(scan: Scan, name: str, span: Span) -> None:
    scan.claim("city", name.title() if name.islower() else name, span)
    if joint := _REGION.match(scan.text, span[1]):
        for region in _names_at(scan.text, joint.end(), None):
            words = scan.at(region)
            # "CA" is California after Fresno and Canada after Toronto.
            if words == _cities().get(name_key(name)):
                return _note_country(scan, words, region)
            if code := "US" if words in _states() else country_code(words):
                return _note_country(scan, code, region)
    if (code := _cities().get(name_key(name))) and not scan.has("country_code"):
        scan.note("country_code", code, span)
    return None


def _note_country(scan: Scan, code: str, span: Span) -> None:
    if not scan.has("country_code"):
        scan.note("country_code", code, span)
    scan.blank(*span)


def _names_at(text: str, start: int, end: int | None) -> list[Span]:
    """The runs of words that begin at `start`, longest first."""
    spans: list[Span] = []
    position = start
    while len(spans) < 5 and (word := _WORD.match(text, position, end or len(text))):
        spans.append((start, word.end() - word[0].endswith(".")))
        position = word.end() + text.startswith(" ", word.end())
    return [(first, last) for first, last in reversed(spans) if last - first > 1]


def name_key(name: str) -> str:
    """The same for "Saint-Étienne" and "saint etienne". After a change, build GEONAMES anew."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.casefold())))


@cache
def _cities() -> dict[str, str]:
    """From a city's name to its country, which is "" where the name leaves that in doubt."""
    cities = {key: code for code, keys in _geonames()["cities"].items() for key in keys}
    for language in languages():
        for short, name in language.words("cities").items():
            cities[name_key(short)] = cities.get(name_key(name), "")
    return cities


@cache
def _states() -> frozenset[str]:
    return frozenset(_geonames()["us_states"])


@cache
def _geonames() -> dict[str, Any]:
    return dict(json.loads(gzip.decompress(GEONAMES.read_bytes())))


@cache
def _countries() -> dict[str, str]:
    from babel import Locale

    iso = _geonames()["countries"]
    codes: dict[str, str] = {}
    for language in languages():
        names = Locale(language.code).territories
        codes |= {name_key(name): code for code, name in names.items() if code in iso}
        codes |= {name_key(name): code for name, code in language.words("countries").items()}
    return codes


@cache
def spoken_languages() -> Vocabulary:
    """From a language's name in any of ours to its English name."""
    from babel import Locale

    english = {code: name for code, name in Locale("en").languages.items() if len(code) == 2}
    aliases: dict[str, str] = {}
    for language in languages():
        names = Locale(language.code).languages
        for code in english.keys() & names.keys():
            aliases[names[code]] = english[code]
            for ending, others in language.words("adjective_endings").items():
                if names[code].endswith(ending):
                    stem = names[code].removesuffix(ending)
                    aliases |= {stem + other: english[code] for other in others}
        aliases |= language.words("spoken_languages")
    return Vocabulary(english.values(), aliases)
