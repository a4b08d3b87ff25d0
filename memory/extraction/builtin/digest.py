"""The names, identifiers and decisions in a run of messages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from memory.extraction.builtin.sentences import prose
from memory.extraction.builtin.summary import Line


@dataclass(frozen=True)
class Digest:
    entities: list[str]
    decisions: list[str]


def digest(lines: Sequence[Line]) -> Digest:
    said = [s for line in lines for s in prose(line.text)]
    names = dict.fromkeys(n for s in said for n in re.findall(r"(?<= )[A-Z][\w-]+", s))
    return Digest(list(names), [s for s in said if re.search(r"(?i)\b(decided|agreed|i will)\b", s)])
