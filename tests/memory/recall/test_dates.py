from datetime import date

import pytest

from memory.recall import dates

WEDNESDAY = date(2023, 5, 24)


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("on 8 May 2023", "2023-05-08", "2023-05-08"),
        ("May 8th, 2023", "2023-05-08", "2023-05-08"),
        ("the 8th of may,2023", "2023-05-08", "2023-05-08"),
        ("2022-02-03", "2022-02-03", "2022-02-03"),
        ("in Feb. 2020", "2020-02-01", "2020-02-29"),
        ("in December", "2022-12-01", "2022-12-31"),
        ("in June", "2023-06-01", "2023-06-30"),
        ("last May", "2022-05-01", "2022-05-31"),
        ("next March", "2024-03-01", "2024-03-31"),
        ("during 2021", "2021-01-01", "2021-12-31"),
        ("Last week", "2023-05-15", "2023-05-21"),
        ("last weekend", "2023-05-20", "2023-05-21"),
        ("next month", "2023-06-01", "2023-06-30"),
        ("last Wednesday", "2023-05-17", "2023-05-17"),
        ("last Mon", "2023-05-22", "2023-05-22"),
        ("yesterday", "2023-05-23", "2023-05-23"),
        ("three days ago", "2023-05-21", "2023-05-21"),
        ("a year ago", "2022-01-01", "2022-12-31"),
        ("in the past 3 days", "2023-05-21", "2023-05-24"),
    ],
)
def test_named_periods(text, first, last):
    assert dates.find(text, today=WEDNESDAY) == [(date.fromisoformat(first), date.fromisoformat(last))]


@pytest.mark.parametrize("text", ["May I ask?", "order 2023", "we march on", "03/04/2026"])
def test_what_names_no_certain_date(text):
    assert dates.find(text, today=WEDNESDAY) == []
