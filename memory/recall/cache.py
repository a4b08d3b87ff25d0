"""This process's indexes: bounded in bytes, and checked against the space's row on every use."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.conf import settings

from memory.models import Entry, Space
from memory.recall.index import Index, Row


@dataclass
class _Cached:
    index: Index
    identity: tuple[object, ...]
    nbytes: int = 0


_lock = threading.Lock()
_cached: OrderedDict[int, _Cached] = OrderedDict()


@contextmanager
def index_of(space: Space, embedder: str) -> Iterator[Index]:
    """The space's index, at least as new as `space`, and the caller's alone until the block ends."""
    identity = (space.stored_at, space.generation, embedder)
    with _lock:
        cached = _cached.get(space.pk)
        if cached is None or cached.identity != identity:
            cached = _cached[space.pk] = _Cached(Index(embedder), identity)
        _cached.move_to_end(space.pk)
    with cached.index.lock:
        if cached.index.revision < space.revision:
            _catch_up(cached.index, space)
            cached.nbytes = cached.index.nbytes
            _evict()
        yield cached.index


def _catch_up(index: Index, space: Space) -> None:
    changed = Entry.objects.filter(space=space, revision__gt=index.revision)
    index.apply(sorted(map(Row._make, changed.values_list(*Row._fields))))
    index.revision = space.revision


def _evict() -> None:
    with _lock:
        total = sum(cached.nbytes for cached in _cached.values())
        while total > settings.INDEX_CACHE_BYTES:
            total -= _cached.popitem(last=False)[1].nbytes
