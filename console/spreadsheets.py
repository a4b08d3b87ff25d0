"""CSV downloads. Every one goes through here, so that no cell can run as a formula."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from django.http import StreamingHttpResponse

from memory.api.downloads import saved_as

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def download(name: str, rows: Iterable[Sequence[object]]) -> StreamingHttpResponse:
    return StreamingHttpResponse(_chunks(iter(rows)), content_type="text/csv; charset=utf-8", headers=saved_as(name))


def _chunks(rows: Iterator[Sequence[object]]) -> Iterator[str]:
    # Without the mark, Excel reads the file in the system's own encoding.
    yield "\ufeff"
    while chunk := list(islice(rows, 500)):
        text = io.StringIO()
        # Quoted, so that a spreadsheet that splits at semicolons finds no new cell inside one.
        csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(_as_text, row) for row in chunk)
        yield text.getvalue()


def _as_text(value: object) -> str:
    text = "" if value is None else str(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("\t", "\r")) else text
