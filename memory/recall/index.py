"""One space's entries in memory, as arrays with a slot for each. It holds no text."""

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.recall import terms
from memory.recall.keywords import Postings
from memory.recall.ranking import Flags, Floats, Items, Kind


class Row(NamedTuple):
    """An entry, as the database has it."""

    id: int
    live: bool
    kind: int
    thread: int
    position: int
    at: float
    from_agent: bool
    speaker: bytes
    terms: bytes
    embedder: str
    passages: int
    vectors: bytes


_COLUMNS: dict[str, Any] = {
    "id": np.int64,
    "live": np.bool_,
    "kind": np.uint8,
    "thread": np.intp,
    "position": np.int64,
    "at": np.float64,
    "from_agent": np.bool_,
    "speaker": np.int32,
    "words": np.float32,
    "previous": np.intp,
    "following": np.intp,
    "source": np.intp,
    "embedded": np.bool_,
}
_BYTES_IN_A_DICT_ITEM = 120


class Index:
    """Hold `lock` while reading or updating it."""

    def __init__(self, embedder: str) -> None:
        self.embedder = embedder
        self.lock = threading.Lock()
        self.revision = -1
        self.size = 0
        self.postings = Postings()
        self.threads: dict[int, int] = {}
        self._columns: dict[str, NDArray[Any]] = {name: np.zeros(0, kind) for name, kind in _COLUMNS.items()}
        self._vectors = np.zeros((0, 0), np.float32)
        # The second and later passages of long texts, and whose they are.
        self._more_vectors = np.zeros((0, 0), np.float32)
        self._more_slots = np.zeros(0, np.intp)
        self._speakers: dict[bytes, int] = {b"": 0}
        self._newest_in_thread: dict[int, int] = {}

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column][: self.size]

    @property
    def nbytes(self) -> int:
        arrays = [*self._columns.values(), self._vectors, self._more_vectors, self._more_slots]
        lookups = 2 * len(self.threads) + len(self._speakers) + 50
        return sum(array.nbytes for array in arrays) + self.postings.nbytes + _BYTES_IN_A_DICT_ITEM * lookups

    @property
    def items(self) -> Items:
        return Items(**{name: self[name] for name in Items.__dataclass_fields__})

    def apply(self, rows: Sequence[Row]) -> None:
        """Take in new and changed entries, in the order of their ids."""
        newest = self["id"][-1] if self.size else 0
        if new := [row for row in rows if row.id > newest and row.live]:
            self._append(new)
        slots = self["id"].searchsorted([row.id for row in rows])
        embedded = []
        for slot, row in zip(slots.tolist(), rows, strict=True):
            if slot == self.size or self._columns["id"][slot] != row.id:
                continue
            if not row.live:
                self._columns["live"][slot] = False
            elif row.embedder == self.embedder and not self._columns["embedded"][slot]:
                embedded.append((slot, row))
        if embedded:
            self._embed(embedded)

    def cosines(self, query: Floats | None) -> tuple[Floats, Flags]:
        """The best cosine of each item's passages, and which items have one."""
        if query is None or not self._vectors.size:
            return np.zeros(self.size, np.float32), np.zeros(self.size, np.bool_)
        cosine = self._vectors[: self.size] @ query
        if len(self._more_slots):
            np.maximum.at(cosine, self._more_slots, self._more_vectors @ query)
        return cosine, self["embedded"]

    def named_by(self, query: terms.Terms) -> Flags | None:
        """Which items were said by the one speaker that the query names, if there is just one."""
        asked = set(query.tolist())
        named = [code for name, code in self._speakers.items() if name and terms.from_bytes(name)[0] in asked]
        return self["speaker"] == named[0] if len(named) == 1 else None

    def _append(self, rows: Sequence[Row]) -> None:
        first, self.size = self.size, self.size + len(rows)
        if self.size > len(self._columns["id"]):
            self._grow(self.size + self.size // 8 + 16)
        hashed = [terms.from_bytes(row.terms) for row in rows]
        values = {name: [getattr(row, name) for row in rows] for name in ("id", "kind", "position", "at", "from_agent")}
        values["thread"] = [self.threads.setdefault(row.thread, len(self.threads)) for row in rows]
        values["speaker"] = [self._speakers.setdefault(bytes(row.speaker), len(self._speakers)) for row in rows]
        values["words"] = [len(each) for each in hashed]
        for name, value in (values | {"live": True, "previous": -1, "following": -1, "source": -1}).items():
            self[name][first:] = value
        self.postings.add(first, hashed)
        self._link(first, rows)

    def _link(self, first: int, rows: Sequence[Row]) -> None:
        previous, following = self["previous"], self["following"]
        derived = []
        for slot, row in enumerate(rows, first):
            if row.kind == Kind.MESSAGE:
                before = self._newest_in_thread.get(row.thread, -1)
                self._newest_in_thread[row.thread], previous[slot] = slot, before
                if before >= 0:
                    following[before] = slot
            elif row.position:
                derived.append(slot)
        if derived:
            address = self["thread"].astype(np.int64) << 32 | self["position"]
            messages = np.flatnonzero(self["kind"] == Kind.MESSAGE)
            messages = np.append(messages[np.argsort(address[messages])], -1)
            found = messages[address[messages[:-1]].searchsorted(address[derived])]
            self["source"][derived] = np.where((found >= 0) & (address[found] == address[derived]), found, -1)

    def _embed(self, embedded: Sequence[tuple[int, Row]]) -> None:
        slots = np.array([slot for slot, _ in embedded])
        counts = np.array([row.passages for _, row in embedded])
        flat = np.frombuffer(b"".join(row.vectors for _, row in embedded), np.float16)
        matrix = flat.reshape(counts.sum(), -1).astype(np.float32)
        if not self._vectors.size:
            self._vectors = np.zeros((len(self._columns["id"]), matrix.shape[1]), np.float32)
            self._more_vectors = np.zeros((0, matrix.shape[1]), np.float32)
        firsts = np.cumsum(counts) - counts
        self._vectors[slots] = matrix[firsts]
        self["embedded"][slots] = True
        if len(matrix) > len(slots):
            self._more_vectors = np.concatenate([self._more_vectors, np.delete(matrix, firsts, axis=0)])
            self._more_slots = np.concatenate([self._more_slots, np.repeat(slots, counts - 1)])

    def _grow(self, capacity: int) -> None:
        for name, column in self._columns.items():
            self._columns[name] = np.pad(column, (0, capacity - len(column)))
        if self._vectors.size:
            self._vectors = np.pad(self._vectors, ((0, capacity - len(self._vectors)), (0, 0)))
