"""BM25 over one space."""

from collections.abc import Sequence

import numpy as np

from memory.recall.ranking import Flags, Floats
from memory.recall.terms import Terms

_SATURATION, _LENGTH_NORM = 1.2, 0.75
# New postings wait in a small second list, so that adding one message does not sort them all again.
_LONGEST_TAIL = 20_000


class Postings:
    """Each use of a term by an item, as one sorted number: the term in the high half, the slot in the low half."""

    def __init__(self) -> None:
        self._main = np.empty(0, np.uint64)
        self._tail = np.empty(0, np.uint64)

    @property
    def nbytes(self) -> int:
        return self._main.nbytes + self._tail.nbytes

    def add(self, first_slot: int, items: Sequence[Terms]) -> None:
        slots = np.repeat(np.arange(first_slot, first_slot + len(items), dtype=np.uint64), [len(t) for t in items])
        self._tail = np.sort(np.concatenate([self._tail, np.concatenate(items).astype(np.uint64) << 32 | slots]))
        if len(self._tail) > _LONGEST_TAIL:
            self._main, self._tail = np.sort(np.concatenate([self._main, self._tail])), self._tail[:0].copy()

    def scores(self, query: Terms, lengths: Floats, counted: Flags) -> Floats:
        scores = np.zeros(len(lengths), np.float32)
        total = int(counted.sum())
        mean_length = max(float(lengths[counted].mean()), 1.0) if total else 1.0
        for term in np.unique(query).astype(np.uint64):
            bounds = np.array([term << 32, term << 32 | 0xFFFFFFFF], np.uint64)
            uses = np.concatenate([part[slice(*part.searchsorted(bounds))] for part in (self._main, self._tail)])
            slots, times = np.unique((uses & 0xFFFFFFFF).astype(np.intp), return_counts=True)
            slots, times = slots[counted[slots]], times[counted[slots]]
            rarity = np.log1p((total - len(slots) + 0.5) / (len(slots) + 0.5))
            damping = _SATURATION * (1 - _LENGTH_NORM + _LENGTH_NORM * lengths[slots] / mean_length)
            scores[slots] += rarity * times * (_SATURATION + 1) / (times + damping)
        return scores
