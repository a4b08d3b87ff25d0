"""Opening a file: telling its format, and streaming its rows."""

import io
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import PurePosixPath
from typing import IO
from zipfile import BadZipFile, ZipFile, ZipInfo

import ijson
from django.conf import settings

from agents.errors import TooLarge
from memory.importers.formats import chatgpt, exports, logs, mem0, tables
from memory.importers.formats.json_stream import NumberGuard
from memory.importers.rows import Defaults, Row, Skipped, bad_file
from memory.models import Import

Format = Import.Format
_READERS: dict[str, Callable[[IO[str], Defaults], Iterator[Row | Skipped]]] = {
    Format.EXPORT: exports.read,
    Format.CSV: tables.read,
    Format.JSONL: logs.of_lines,
    Format.JSON: logs.of_list,
    Format.CHATGPT: chatgpt.read,
    Format.MEM0: mem0.read,
}
_IN_A_ZIP = re.compile(r"data\.json|conversations(-\d+)?\.json")
_HEAD_CHARACTERS = 256 * 1024


class File:
    """A plain file, or the files that we know in a ZIP archive. `size` is that of their text."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._passed = file, 0
        self._current: IO[bytes] | None = None
        file.seek(0)
        with _explained():
            self._zip = ZipFile(file) if file.read(4) == b"PK\x03\x04" else None
        self._members = _members(self._zip) if self._zip else []
        self.size = sum(each.file_size for each in self._members) if self._zip else file.seek(0, io.SEEK_END)
        if self.size > settings.MAX_UPLOAD_BYTES:
            raise TooLarge(f"An upload may hold at most {settings.MAX_UPLOAD_BYTES:,} bytes, once it is unpacked.")

    @property
    def position(self) -> int:
        return self._passed + (self._current.tell() if self._current else 0)

    def format(self) -> Format:
        with _explained(), self._text(self._members[0] if self._members else None) as text:
            return _format_of(text.read(_HEAD_CHARACTERS).lstrip())

    def rows(self, format: str, defaults: Defaults) -> Iterator[Row | Skipped]:
        """Numbers run on from one file of an archive to the next."""
        self._passed = before = last = 0
        members: list[ZipInfo | None] = [*self._members] or [None]
        for member in members:
            with _explained(lambda: last), self._text(member) as text:  # noqa: B023
                for row in _READERS[format](text, defaults):
                    last = before + row.number
                    yield row._replace(number=last)
            before, self._passed = last, self._passed + (member.file_size if member else self.size)

    @contextmanager
    def _text(self, member: ZipInfo | None) -> Iterator[IO[str]]:
        self._file.seek(0)
        self._current = self._zip.open(member) if self._zip and member else self._file
        text = io.TextIOWrapper(self._current, encoding="utf-8-sig")
        try:
            yield text
        finally:
            # Or the wrapper would close the file under it.
            text.detach()
            self._current = None


def _members(zipped: ZipFile) -> list[ZipInfo]:
    known = [each for each in zipped.infolist() if _IN_A_ZIP.fullmatch(PurePosixPath(each.filename).name)]
    if not known:
        raise bad_file("The ZIP file holds neither data.json nor conversations.json. Save a spreadsheet as CSV first.")
    if any(each.flag_bits & 1 for each in known):
        raise bad_file("The ZIP file has a password. Unpack it, and import the file inside.")
    return sorted(known, key=lambda each: each.filename)


def _format_of(head: str) -> Format:
    if not head:
        raise bad_file("The file is empty.")
    if not re.match(r'\{\s*["}]|\[\s*[]{]', head):
        return Format.CSV
    keys = _first_keys(head)
    if head[0] == "[":
        return Format.CHATGPT if "mapping" in keys else Format.MEM0 if "memory" in keys else Format.JSON
    if "format_version" in keys:
        return Format.EXPORT
    if not keys.isdisjoint(mem0.LISTS) and not logs.columns(keys).keys() & {"role", "messages"}:
        return Format.MEM0
    first, *others = head.split("\n", 2)
    if others and not first.rstrip().endswith("}") and not others[0].startswith("{"):
        raise bad_file(
            "The JSON is damaged near its start, or is of no format that can be imported. A chat log has one object "
            "on each line, or is a list of them."
        )
    return Format.JSONL


def _first_keys(head: str) -> set[str]:
    """Those of the first object, as far as the head goes."""
    keys, depth = set(), 0
    with suppress(ijson.JSONError, ValueError, ArithmeticError):
        for event, value in ijson.basic_parse(NumberGuard().checked(head.encode())):
            depth += (event == "start_map") - (event == "end_map")
            if event == "map_key" and depth == 1:
                keys.add(value)
            elif event == "end_map" and not depth:
                break
    return keys


@contextmanager
def _explained(last_row: Callable[[], int] = int) -> Iterator[None]:
    """The libraries' own messages quote the file."""
    try:
        yield
    except UnicodeDecodeError:
        raise bad_file("The file is not UTF-8 text. Save it again as UTF-8: in Excel, choose “CSV UTF-8”.") from None
    except ijson.JSONError:
        where = f"after row {last_row():,}" if last_row() else "before the end of its first row"
        raise bad_file(f"The JSON is cut off or damaged {where}.") from None
    except (BadZipFile, zlib.error, EOFError, NotImplementedError):
        raise bad_file("The ZIP file is damaged, or packed in a way that cannot be read.") from None
