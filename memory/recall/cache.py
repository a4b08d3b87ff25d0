"""This process's indexes: bounded in bytes, and checked against the space's row on every use."""

import threading
from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db.models import QuerySet

from agents.prepared import Param, prepared
from memory.models import Entry, Space
from memory.recall.index import Index, Row

# Entries are read a page at a time, which keeps each read short and bounds what is held beside the index.
_PAGE = 5000


@dataclass
class _Cached:
    index: Index
    identity: tuple[object, ...]
    nbytes: int = 0


class _Cache:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._cached: OrderedDict[int, _Cached] = OrderedDict()
        self.nbytes = 0

    def index_of(self, space: Space, embedder: str) -> Index:
        """The space's index, at least as new as `space`."""
        identity = (space.stored_at, space.generation, embedder)
        with self._lock:
            cached = self._cached.get(space.pk)
            if cached is None or cached.identity != identity:
                self._remove(space.pk)
                cached = self._cached[space.pk] = _Cached(Index(embedder), identity)
            self._cached.move_to_end(space.pk)
        with cached.index.lock:
            if cached.index.revision < space.revision:
                _catch_up(cached.index, space)
                self._weigh(space.pk, cached)
        return cached.index

    def drop_stale(self) -> None:
        """Let go of the indexes of spaces that have since been erased, or have had something taken out."""
        with self._lock:
            held = {pk: cached.identity[:2] for pk, cached in self._cached.items()}
        ids = list(held)
        for start in range(0, len(ids), _PAGE):
            page = ids[start : start + _PAGE]
            rows = Space.objects.filter(pk__in=page).values_list("pk", "stored_at", "generation")
            current = {pk for pk, *identity in rows if tuple(identity) == held[pk]}
            with self._lock:
                for pk in set(page) - current:
                    if pk in self._cached and self._cached[pk].identity[:2] == held[pk]:
                        self._remove(pk)

    def _weigh(self, space_id: int, cached: _Cached) -> None:
        nbytes = cached.index.nbytes
        with self._lock:
            if self._cached.get(space_id) is cached:
                self.nbytes, cached.nbytes = self.nbytes + nbytes - cached.nbytes, nbytes
            # The last one stays even if it is too large: it has to be in memory for each of its searches anyway.
            while self.nbytes > settings.INDEX_CACHE_BYTES and len(self._cached) > 1:
                self._remove(next(iter(self._cached)))

    def _remove(self, space_id: int) -> None:
        if cached := self._cached.pop(space_id, None):
            self.nbytes -= cached.nbytes


indexes = _Cache()


def _catch_up(index: Index, space: Space) -> None:
    rows = _changed().rows(space=space.pk, revision=index.revision)
    if len(rows) < _PAGE:
        index.apply(sorted(map(Row._make, rows)))
    else:
        index.reserve(Entry.objects.filter(space=space).count())
        after = 0
        while rows := _page().rows(space=space.pk, after=after):
            index.apply(list(map(Row._make, rows)))
            after = rows[-1][0]
    index.revision = space.revision


@prepared
def _changed() -> QuerySet[Entry, Any]:
    return Entry.objects.filter(space=Param("space"), revision__gt=Param("revision")).values_list(*Row._fields)[:_PAGE]


@prepared
def _page() -> QuerySet[Entry, Any]:
    found = Entry.objects.filter(space=Param("space"), id__gt=Param("after"))
    return found.order_by("id").values_list(*Row._fields)[:_PAGE]
