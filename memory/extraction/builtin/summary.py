"""Rolls a summary forward by selecting sentences."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from memory.extraction.builtin.likeness import Embed
from memory.extraction.builtin.sentences import prose


@dataclass(frozen=True)
class Line:
    speaker: str
    text: str
    from_user: bool


def summarize(
    previous: str,
    lines: Sequence[Line],
    *,
    examples: Sequence[str],
    max_tokens: int,
    count: Callable[[str], int],
    embed: Embed,
) -> str:
    rows = previous.splitlines() + [f"{x.speaker}: {s}" for x in lines for s in prose(x.text) if len(s) > 15]
    while rows and count("\n".join(rows)) > max_tokens:
        del rows[len(rows) // 2]
    return "\n".join(rows)
