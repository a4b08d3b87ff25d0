"""Chat logs as spreadsheets save them."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import IO

from django.conf import settings

from memory.importers.formats import logs
from memory.importers.rows import Defaults, Row, Skipped, bad_file

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")
_IDS = ("user_id", "conversation_id", "id")


def read(text: IO[str], defaults: Defaults) -> Iterator[Row | Skipped]:
    """Rows have the numbers that a spreadsheet shows."""
    csv.field_size_limit(settings.MAX_REQUEST_BYTES)
    lines, log = logs.lines(text), logs.Log(defaults)
    number, separator, header = _find_header(lines)
    places = _places(header)
    if "user_id" not in places and not defaults.user_id:
        raise bad_file("The file has no `user_id` column. Add one, or say which user all of it belongs to.")
    try:
        for written in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
            number += 1
            cells = [cell.strip() for cell in written]
            if not any(cells) or cells[: len(header)] == header:
                continue
            padded = cells + [""] * (len(header) - len(cells))
            fields = {field: padded[place] for field, place in places.items()}
            if any(cells[len(header) :]):
                yield Skipped(number, "It has more cells than the header. Put text that holds the separator in quotes.")
            elif _holds_rows(fields["content"], separator, places["role"], len(header)):
                yield Skipped(number, "A quotation mark at the start of its text runs on into other rows. Double it.")
            elif any(_ROUNDED.fullmatch(fields.get(name, "")) for name in _IDS):
                yield Skipped(number, "A spreadsheet has rounded an id, as in 1.2E+15. Format that column as text.")
            else:
                yield log.of_fields(number, fields)
    except csv.Error:
        raise bad_file(
            f"Row {number + 1:,} has a quotation mark that is not closed, or text after a closing one. Put the cell in "
            "quotes, and double each quotation mark inside it."
        ) from None


def _holds_rows(text: str, separator: str, role: int, width: int) -> bool:
    inner = (line.split(separator) for line in text.splitlines()[1:])
    return any(role + 1 < len(cells) <= width and logs.is_role(cells[role]) for cells in inner)


def _find_header(lines: Iterator[str]) -> tuple[int, str, list[str]]:
    """The first line that some separator splits into a role, a text and whatever else."""
    for number, line in enumerate(islice(lines, _HEADER_WITHIN), 1):
        for separator in _SEPARATORS:
            cells = chain.from_iterable(csv.reader([line], delimiter=separator, skipinitialspace=True))
            header = [cell.strip() for cell in cells]
            if {"role", "content"} <= logs.columns(header).keys():
                while not header[-1]:
                    header.pop()
                return number, separator, header
    raise bad_file(
        f"The file is not JSON, and none of its first {_HEADER_WITHIN} lines is a header with the columns `role` and "
        "`content`. A chat log needs both, and usually has `user_id`, `conversation_id` and `created_at` too."
    )


def _places(header: Sequence[str]) -> dict[str, int]:
    names, columns = [logs.plain(name) for name in header], logs.columns(header)
    for field, name in columns.items():
        if names.count(logs.plain(name)) > 1:
            raise bad_file(f"The header has two columns for `{field}`. Remove or rename one.")
    return {field: header.index(name) for field, name in columns.items()}
