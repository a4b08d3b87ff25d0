"""The days that an English text names: "8 May 2023", "in May", "last week", "three days ago"."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta


class Period(NamedTuple):
    first: date
    last: date

    def holds(self, iso_day: object) -> bool:
        return isinstance(iso_day, str) and self.first.isoformat() <= iso_day <= self.last.isoformat()


_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_NUMBERS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_SHIFTS = {"last": -1, "past": -1, "previous": -1, "this": 0, "next": 1}
_NAMED_DAYS = {"day before yesterday": -2, "yesterday": -1, "last night": -1, "tomorrow": 1}

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_SHIFT = r"(?P<shift>last|past|previous|this|next)"
_WEEKDAY = r"(?P<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|wed|thu(?:rs?)?|fri)"

Parts = dict[str, str]


def _span(unit: str, day: date) -> Period:
    """The day, week, weekend, month or year that `day` is in. Weeks start on Monday."""
    if unit in ("week", "weekend"):
        monday = day - timedelta(days=day.weekday())
        return Period(monday + timedelta(days=5 if unit == "weekend" else 0), monday + timedelta(days=6))
    if unit == "month":
        return Period(day.replace(day=1), day + relativedelta(day=31))
    return Period(date(day.year, 1, 1), date(day.year, 12, 31)) if unit == "year" else Period(day, day)


def _shifted(unit: str, today: date, steps: int) -> Period:
    days = {"day": 1, "week": 7, "weekend": 7}.get(unit, 0)
    months = {"month": 1, "year": 12}.get(unit, 0)
    return _span(unit, today + relativedelta(days=days * steps, months=months * steps))


def _calendar(parts: Parts, today: date) -> Period:
    unit = "day" if "day" in parts else "month" if "month" in parts else "year"
    name = parts.get("month", "1")
    month = int(name) if name.isdigit() else _MONTHS.index(name[:3]) + 1
    day = date(int(parts.get("year", today.year)), month, int(parts.get("day", 1)))
    if "year" not in parts:
        # With no year it is the latest such date, unless the text says otherwise or it is just ahead.
        ahead = day - today
        if parts.get("shift") == "next":
            day += relativedelta(years=int(ahead.days <= 0))
        elif parts.get("shift") != "this":
            day -= relativedelta(years=int(ahead.days > (-28 if "shift" in parts else 62)))
    return _span(unit, day)


def _ago(parts: Parts, today: date) -> Period:
    count = parts["count"]
    steps = int(count) if count.isdigit() else _NUMBERS.index(count) + 1 if count in _NUMBERS else 1
    return _shifted(parts["unit"], today, -{"a couple of": 2, "a few": 3}.get(count, steps))


def _recent(parts: Parts, today: date) -> Period:
    return Period(_ago(parts, today).first, today)


def _weekday(parts: Parts, today: date) -> Period:
    ahead = _WEEKDAYS.index(parts["weekday"][:3]) - today.weekday()
    steps = {-1: ahead % 7 - 7, 0: ahead, 1: ahead % 7 or 7}[_SHIFTS[parts["shift"]]]
    return _shifted("day", today, steps)


_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_NUMBERS)}|a couple of|a few|a)"
_UNIT = r"(?P<unit>day|weekend|week|month|year)"
# The more exact forms come first, and each takes its words out of the text.
_FORMS: list[tuple[re.Pattern[str], Callable[[Parts, date], Period]]] = [
    (re.compile(rf"\b{pattern}(?!\w)"), read)
    for pattern, read in [
        (rf"{_YEAR}[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)", _calendar),
        (rf"{_DAY} (?:of )?{_MONTH},? ?{_YEAR}", _calendar),
        (rf"{_MONTH} (?:the )?{_DAY},? ?{_YEAR}", _calendar),
        (rf"{_MONTH},? (?:of )?{_YEAR}", _calendar),
        (rf"(?:on|since|by|the) {_DAY} (?:of )?{_MONTH}", _calendar),
        (rf"{_MONTH} (?:the )?{_DAY}", _calendar),
        (rf"(?:in|during|since|of|early|late|mid|{_SHIFT}) {_MONTH}", _calendar),
        (rf"(?:in|during|since|of|early|late) {_YEAR}", _calendar),
        (rf"{_COUNT} {_UNIT}s? ago", _ago),
        (rf"(?:last|past) {_COUNT} {_UNIT}s", _recent),
        (rf"{_SHIFT} {_UNIT}", lambda parts, today: _shifted(parts["unit"], today, _SHIFTS[parts["shift"]])),
        (rf"{_SHIFT} {_WEEKDAY}", _weekday),
        (
            rf"(?P<name>{'|'.join(_NAMED_DAYS)}|today|tonight|this (?:morning|afternoon|evening))",
            lambda parts, today: _shifted("day", today, _NAMED_DAYS.get(parts["name"], 0)),
        ),
    ]
]
_ANY_FORM = re.compile(
    rf"\d[-./]\d|(?:19|20)\d\d|\b(?:{_MONTH}|ago|last|past|previous|this|next|yesterday|today|tonight|tomorrow)"
)
_NUMERIC = re.compile(r"\b(\d\d?)([-./])(\d\d?)\2((?:19|20)\d\d)\b")


def _as_iso(numeric: re.Match[str], every_reading: bool) -> str:
    """3.4.2023 has its day first, 25/4/2023 has one reading that is a date, and 3/4/2023 has two."""
    first, mark, second, year = numeric.groups()
    readings = {(second, first)} if mark == "." else {(second, first), (first, second)}
    dates = sorted(f"{year}-{month}-{day}" for month, day in readings if int(month) <= 12)
    return " ".join(dates) if every_reading or len(dates) == 1 else "·"


def find(text: str, *, today: date, latest: date | None = None) -> list[Period]:
    """`today` is the day on which the text was written, where it was written.

    A search gives `latest`, the last day of which anything is known. A date with no year is then read from that day,
    and one with two readings gives both.
    """
    rest = " ".join(text.lower().split())
    if not _ANY_FORM.search(rest):
        return []
    rest, periods = _NUMERIC.sub(lambda each: _as_iso(each, latest is not None), rest), []
    for pattern, read in _FORMS:
        if matches := list(pattern.finditer(rest)):
            rest = pattern.sub("·", rest)
        for match in matches:
            parts = {name: part for name, part in match.groupdict().items() if part}
            try:
                periods.append(read(parts, latest if latest and read is _calendar and "shift" not in parts else today))
            except ValueError:
                continue  # Such as 31 February.
    return periods
