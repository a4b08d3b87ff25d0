"""Scoring every item of a space against one query."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]
Slots = NDArray[np.intp]
DAY = 86_400.0

# Meaning finds paraphrases; keywords find the names and numbers that an embedding blurs.
KEYWORDS, MEANING = 0.3, 0.7
# An answer often shares no word with the query, while the question just before it does.
PREVIOUS = 0.6
# A topic runs over several turns.
NEARBY = 0.2
# A conversation that holds one good match is likely to hold the rest.
CONVERSATION = 0.8
# People mostly speak of themselves, so a query that names one speaker is about what that speaker said.
SPEAKER = 3.0
# A named date narrows the search more than any word. People tell of a thing in the days after it, seldom before.
DATE, DAYS_TO_HALVE_BEFORE, DAYS_TO_HALVE_AFTER = 6.0, 1.0, 3.0
# Longer messages carry the facts; short ones acknowledge them.
LENGTH = 1.5
# A fact was chosen as worth keeping, and says in fewer tokens what its message does.
FACT = 1.5
# Beyond this, more words make an item dearer and no more likely to be the answer.
LONGEST = 60


class Kind(IntEnum):
    MESSAGE = 0
    FACT = 1
    SUMMARY = 2
    EXTRACT = 3


@dataclass(frozen=True)
class Items:
    """One value for each item. A link to no item is -1."""

    kind: NDArray[np.uint8]
    thread: Slots
    """Its conversation, numbered from 0."""
    previous: Slots
    following: Slots
    source: Slots
    """The message that a fact or extract came from."""
    at: NDArray[np.float64]
    words: Floats


@dataclass(frozen=True)
class Matches:
    """How each item matches the query."""

    keywords: Floats
    cosine: Floats
    embedded: Flags
    counted: Flags
    """Whether the item takes part at all."""
    named: Flags | None
    """Whether the query names its speaker, and no other."""
    periods: Sequence[tuple[float, float]]


def signals(items: Items, matches: Matches) -> dict[str, Floats]:
    """Each signal's part of the score. The score is their sum."""
    parts = {
        "keywords": KEYWORDS * _z(matches.keywords, matches.counted),
        "meaning": MEANING * _z(matches.cosine, matches.counted & matches.embedded),
    }
    own = parts["keywords"] + parts["meaning"]
    # The extra zero is what a link of -1 reads.
    base = np.append(own, np.float32(0))
    before, after = base[items.previous], base[items.following]
    two_before, two_after = np.append(before, 0)[items.previous], np.append(after, 0)[items.following]
    neighbours = (PREVIOUS * before + NEARBY * (two_before + after + two_after)).astype(np.float32)
    derived = np.flatnonzero(items.kind != Kind.MESSAGE)
    sources = items.source[derived]
    # An item that is not a message has no neighbours, and stands in the place of the message that it came from.
    neighbours[derived] = np.where(sources >= 0, neighbours[sources], PREVIOUS * own[derived])
    parts["neighbours"] = neighbours

    best = np.zeros(items.thread.max(initial=0) + 1, np.float32)
    np.maximum.at(best, items.thread, own)
    parts["conversation"] = CONVERSATION * best[items.thread]
    parts["length"] = LENGTH * np.log1p(np.minimum(items.words, LONGEST))
    parts["kind"] = np.float32(FACT) * (items.kind == Kind.FACT)
    if matches.named is not None:
        named = matches.named.copy()
        named[derived] = (sources >= 0) & named[sources]
        parts["speaker"] = np.float32(SPEAKER) * named
    if matches.periods:
        parts["date"] = DATE * np.max([_nearness(items.at, *period) for period in matches.periods], axis=0)
    return parts


def _z(values: Floats, among: Flags) -> Floats:
    sample = values[among]
    spread = sample.std() if len(sample) > 1 else 0
    return ((values - sample.mean()) / spread * among).astype(np.float32) if spread > 1e-9 else np.zeros_like(values)


def _nearness(at: NDArray[np.float64], start: float, end: float) -> Floats:
    halvings = np.maximum((start - at) / DAYS_TO_HALVE_BEFORE, (at - end) / DAYS_TO_HALVE_AFTER) / DAY
    return np.exp2(-np.clip(halvings, 0, 30)).astype(np.float32)
