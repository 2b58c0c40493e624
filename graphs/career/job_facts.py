"""Reading a job's pay, its industry and the holder's education."""

import re
from itertools import islice

from .scan import Scan

_AMOUNT = re.compile(
    r"(?<![\d.,])(?P<n>\d{1,3}(?:[ ,.\u00a0\u202f]\d{3}){1,3}(?!\d)|\d{1,9}(?:[.,]\d\d?)?(?!\d))"
)
# A salary has no period of its own, so only yearly ones can be compared or replace each other.
_SHORT_PERIOD = (
    r"(?:(?:\b(?:per|an?|each|every|par|la|de l['’]|в|за)|/)\s?"
    r"(?:month|mo|week|wk|day|hour|hr|h|mois|semaine|jour|heure|месяц|мес|неделю|день|час"
    r"|fortnight|quarter|trimestre|квартал)\b"
    r"|\b(?:(?:bi|semi)?(?:month|week)ly|fortnightly|quarterly|daily|hourly|pcm|p\.?[mwh]"
    r"|mensuel\w*|horaire|(?:еже)?месячн\w+)\b"
    r"|[月周日时]薪|(?:每|/|一个?)(?:月|周|天|小时))"
)
_PERIOD_AFTER = re.compile(rf"\.?\s?(?:\w{{1,7}}\s){{0,2}}?\(?{_SHORT_PERIOD}", re.I)
_PERIOD_BEFORE = re.compile(rf"{_SHORT_PERIOD}[^\d,.;，。；\n]{{0,30}}\Z", re.I)
# Whatever else an amount is divided or multiplied by, only a year is known to be a year.
_OTHER_RATE = re.compile(
    r"\s?(?:\w{1,7}\s){0,2}?(?:(?:\b(?:per|every|each|par)\s|/\s?)"
    r"(?!(?:years?|yr?|annum|an?|année|год|г)\b|年)[^\W\d]|(?:[x×*]\s?|\bsur\s)\d\d(?![\dk]))",
    re.I,
)
_MOST_AMOUNTS = 500
_DEGREES = {
    "doctorate": "Doctorate",
    "master": "Master's degree",
    "bachelor": "Bachelor's degree",
    "associate": "Associate degree",
    "high_school": "High school",
}


def read_salary(scan: Scan, *, is_asked: bool = False, is_over: bool = False) -> None:
    """An amount is pay after a word such as "salary" or before one such as "a year".

    What it "was" counts only for a job that `is_over`.
    """
    text = scan.rest
    for low in islice(_AMOUNT.finditer(text), _MOST_AMOUNTS):
        sign = scan.before("sign_before", low.start())
        start = sign.start() if sign else low.start()
        scale, code, end = _units(scan, low.end())
        joint = scan.after("amount_joint", end)
        high = _AMOUNT.match(text, joint.end()) if joint else None
        high_scale = scale
        if high:
            high_scale, high_code, end = _units(scan, high.end())
            code = code or high_code
        if sign and not code:
            code = scan.currency(sign["currency"])
        least, most = scan.number(low), scan.number(high or low)
        # In "80-100k" the scale is both amounts'.
        least *= scale if scale > 1 or least > most else high_scale
        most *= high_scale
        is_money = bool(code) or high_scale > 1
        if not _is_pay(scan, start, end, is_money=is_money, is_asked=is_asked) or most < 100:
            continue
        if not is_over and scan.before("past_pay", start):
            continue
        if is_for_less_than_a_year(scan, start, end) or _is_other_rate(scan, start, end):
            continue
        if high:
            scan.note("salary_min", round(least), (start, end))
            scan.note("salary_max", round(most), (start, end))
        else:
            scan.note("salary_exact", round(most), (start, end))
        if code:
            scan.note("currency", code, (start, end))
        scan.blank(start, end)
        return


def _is_pay(scan: Scan, start: int, end: int, *, is_money: bool, is_asked: bool) -> bool:
    if scan.is_denied(start) or scan.before("not_pay", start) or scan.after("counted", end):
        return False
    if scan.before("other_pay", start) or scan.after("not_yet_after", end):
        return False
    if is_asked or scan.before("pay", start):
        return is_money or not re.fullmatch(r"(19|20)\d\d", scan.text[start:end])
    stands_alone = scan.before("clause_start", start) and scan.after("clause_end", end)
    return is_money and bool(scan.after("pay_period", end) or stands_alone)


def is_for_less_than_a_year(scan: Scan, start: int, end: int) -> bool:
    before = _PERIOD_BEFORE.search(scan.text, max(0, start - 45), start)
    return bool(before or _PERIOD_AFTER.match(scan.text, end))


def _is_other_rate(scan: Scan, start: int, end: int) -> bool:
    """Whether an amount in that part of the text is per anything but a year."""
    amounts = _AMOUNT.finditer(scan.text, start, end)
    return any(_OTHER_RATE.match(scan.text, _units(scan, one.end())[2]) for one in amounts)


def names_a_short_period(words: str) -> bool:
    """As "paid monthly" does, with no number of its own."""
    return not _AMOUNT.search(words) and re.search(_SHORT_PERIOD, words, re.I) is not None


def _units(scan: Scan, end: int) -> tuple[float, str | None, int]:
    """The scale and the currency that follow an amount, and where they end."""
    scale, code = 1.0, None
    if match := scan.opening("scale_after", end):
        scale, end = scan.meaning("scale", match["scale"]) or 1, end + match.end()
        code = scan.currency(match.groupdict().get("currency"))
    if not code and (match := scan.opening("sign_after", end)):
        code, end = scan.currency(match["currency"]), end + match.end()
    return scale, code, end


def read_education(scan: Scan) -> None:
    """The highest degree that the text says is held."""
    for pattern, level in _DEGREES.items():
        for match in scan.take(pattern):
            scan.note("education_level", level, match.span())
            return


def read_industry(scan: Scan) -> None:
    for match in scan.take("industry"):
        words = match["name"]
        if not scan.is_wholly("plain_word", words):
            named = scan.language.words("industries")
            bases = (named[one] for one in scan.base_forms(words.lower()) if one in named)
            scan.note("industry", next(bases, words), match.span("name"))
            return
