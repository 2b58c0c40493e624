"""Which of a model's values a text bears out. Today is Wednesday 2026-03-11."""

from datetime import date

import pytest

from signoff.kit.model.evidence import Source


def quoted(text, value):
    shape = {"type": "string", "description": "YYYY-MM or YYYY"}
    spans = Source(text, date(2026, 3, 11)).spans({"it": value}, {"it": shape})
    return next((text[start:end] for start, end in spans.get("it", [])), None)


@pytest.mark.parametrize(
    ("text", "value", "words"),
    [
        ("écrire à ÉLODIE  Roux", "Elodie Roux", "ÉLODIE  Roux"),
        ("C, C# and C++", "C++", "C++"),
        ("我在腾讯学Python", "腾讯", "腾讯"),
        ("pour 29,99 €", 29.99, "29,99"),
        ("pour 29,99 €", "EUR", "€"),
        ("paid 90k", 90000, "90k"),
        ("paid 90,000.00", 90000, "90,000.00"),
        ("платят 250 000 в месяц", 250000, "250 000"),
        ("年薪30万", 300000, "30万"),
        ("six weeks", 6, "six"),
        ("it is in Germany", "DE", "Germany"),
        ("it is in Milan, IT", "IT", "IT"),
        ("since Mar 2021", "2021-03", "Mar 2021"),
        ("с марта 2021 года", "2021-03", "марта 2021"),
        ("2021年7月至今", "2021-07", "2021年7月"),
        ("2019-2021", "2021", "2021"),
        ("by the 15th of April", "2026-04-15", "15th of April"),
        ("le 1er mai", "2026-05-01", "1er mai"),
        ("4月15日交", "2026-04-15", "4月15日"),
        ("on Friday", "2026-03-13", "Friday"),
        ("in 3 weeks", "2026-04-01", "in 3 weeks"),
        ("после обеда послезавтра", "2026-03-13", "послезавтра"),
        ("tomorrow at 9:30", "2026-03-12T09:30:00", "tomorrow"),
    ],
)
def test_a_value_is_found_however_it_is_written(text, value, words):
    assert quoted(text, value) == words


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("JavaScript", "Java"),
        ("C++", "C"),
        ("anything", "?!"),
        ("29,99 €", 99),
        ("29,99 €", 29.991),
        ("29,99 €", "USD"),
        ("90k", 90),
        ("90 000", 90),
        ("16 weeks", 6),
        ("5 stars", -5),
        ("1 true", True),
        ("it is far", "IT"),
        ("since 2021", "2021-01"),
        ("the day after tomorrow", "2026-03-12"),
        ("après-demain", "2026-03-12"),
        ("April 15, 2027", "2026-04-15"),
        ("April 15", "2031-04-15"),
        ("April 15", "5500-04-15"),
        ("due 5500-04-15", "5500-04-15"),
        ("paid 5500", "5500"),
        ("2026-02-31", "2026-02-31"),
        ("tomorrow", "2026-03-12T09:30:00"),
    ],
)
def test_a_value_that_only_resembles_the_text_is_not(text, value):
    assert quoted(text, value) is None


def test_a_changed_list_answers_only_for_what_came_and_went():
    fields = {"skills": {"type": "array", "items": {"type": "string"}}}
    source, before = Source("add Rust, drop PHP", date(2026, 3, 11)), {"skills": ["Go", "PHP"]}
    assert source.spans({"skills": ["Go", "Rust"]}, fields, before) == {
        "skills": [[4, 8], [15, 18]]
    }
    assert source.spans({"skills": ["Rust"]}, fields, before) == {}


def test_one_number_does_not_bear_out_two_fields():
    fields = {"weeks": {"type": "integer"}, "hours": {"type": "number"}}
    values, today = {"weeks": 6, "hours": 6.0}, date(2026, 3, 11)
    assert Source("for 6 weeks", today).spans(values, fields) == {}
    assert Source("six hours for 6 weeks", today).spans(values, fields).keys() == fields.keys()
