"""What a format's reader yields."""

from datetime import tzinfo
from typing import Any, NamedTuple

from agents.errors import Invalid
from memory.importers.times import Reading


class Skip(Exception):
    """A row cannot be used. The message goes into the report, so it holds nothing from the file."""


class Skipped(NamedTuple):
    number: int
    cause: str


class Row(NamedTuple):
    number: int
    kind: str
    """A key of `records.MODELS`."""
    user_id: Any
    data: Any
    agent: str = ""
    time: Reading | None = None
    """Of a logged message."""
    step: int = 0
    """1 or -1 if its time is after or before that of its conversation's previous row."""


class Defaults(NamedTuple):
    """What the person who uploads says about the file."""

    user_id: str
    zone: tzinfo


def bad_file(problem: str) -> Invalid:
    """Like a `Skip`, for what spoils the whole file."""
    return Invalid(problem, {"file": [problem]})
