"""Finds the sentences in which a user says something about themselves."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memory.extraction.builtin.likeness import likeness
from memory.extraction.builtin.sentences import prose

Embed = Callable[[Sequence[str]], NDArray[np.float32]]


@dataclass(frozen=True)
class Statement:
    index: int
    text: str
    definition: str
    preference: bool
    confidence: float


def find_statements(texts: Sequence[str], examples: Mapping[str, Sequence[str]], embed: Embed) -> list[Statement]:
    found = [
        (i, s)
        for i, t in enumerate(texts)
        for s in list(prose(t))[:40]
        if re.search(r"(?i)\b(i|my)\b", s) and "?" not in s
    ]
    if not found or not examples:
        return []
    vectors = embed([s for _, s in found])
    scores = np.stack([likeness(vectors, e, embed) for e in examples.values()], axis=1)
    return [
        Statement(
            i,
            s,
            list(examples)[int(row.argmax())],
            bool(re.search(r"(?i)\bi (like|love|prefer|hate)", s)),
            min(1.0, float(row.max())),
        )
        for (i, s), row in zip(found, scores, strict=True)
        if row.max() >= 0.3
    ]
