"""This process's indexes of collections: bounded in bytes, and checked against the collection's row on every use."""

import threading
from collections import OrderedDict
from typing import Any

from django.conf import settings
from django.db.models import QuerySet

from agents.models import Collection
from agents.prepared import Param, prepared
from memory.collections.index import Index
from memory.models import Chunk, Document, Vector

_PAGE = 10_000
_lock = threading.Lock()
cached: OrderedDict[int, tuple[tuple[object, ...], Index]] = OrderedDict()


def index_of(collection: Collection) -> Index:
    """At least as new as `collection`."""
    identity = collection.created_at, collection.generation, collection.serving_id
    with _lock:
        known, index = cached.get(collection.pk, (None, None))
        if index is None or known != identity:
            cached[collection.pk] = identity, (index := Index())
        cached.move_to_end(collection.pk)
    store = collection.serving
    cursor = store.cursor if store and store.backend == "builtin" else 0
    with index.lock:
        if (
            index.last_chunk < collection.last_chunk
            or index.last_vector < cursor
            or index.deletions < collection.deletions
        ):
            _catch_up(index, collection, cursor)
            _trim(collection.pk if index.mostly_deleted else None)
    return index


def drop_stale() -> None:
    """Let go of those that an erasure or a deletion has touched, without waiting for their next search."""
    with _lock:
        held = {pk: identity for pk, (identity, _) in cached.items()}
    rows = Collection.objects.filter(pk__in=held, deleted_at=None).values_list(
        "pk", "created_at", "generation", "serving"
    )
    for pk in held.keys() - {pk for pk, *identity in rows if tuple(identity) == held[pk]}:
        _trim(pk)


def _catch_up(index: Index, collection: Collection, cursor: int) -> None:
    had_some = len(index)
    while rows := _chunks().rows(collection=collection.pk, after=index.last_chunk):
        index.add(rows)
        index.last_chunk = rows[-1][0]
    index.last_chunk = max(index.last_chunk, collection.last_chunk)
    while index.last_vector < cursor:
        rows = _vectors().rows(store=collection.serving_id or 0, after=index.last_vector, until=cursor)
        index.add_vectors(rows)
        index.last_vector = rows[-1][0] if len(rows) == _PAGE else cursor
    if had_some and index.deletions < collection.deletions:
        index.keep_only(list(Document.objects.filter(collection=collection.pk).values_list("pk", flat=True)))
    index.deletions = max(index.deletions, collection.deletions)


def _trim(unwanted: int | None) -> None:
    with _lock:
        cached.pop(unwanted or 0, None)
        # The last one stays even if it is too large: it has to be in memory for each of its searches anyway.
        while len(cached) > 1 and sum(index.nbytes for _, index in cached.values()) > settings.COLLECTION_CACHE_BYTES:
            cached.popitem(last=False)


@prepared
def _chunks() -> QuerySet[Chunk, Any]:
    found = Chunk.objects.filter(collection=Param("collection"), id__gt=Param("after")).order_by("id")
    return found.values_list("id", "document", "document__space", "document__tags", "terms")[:_PAGE]


@prepared
def _vectors() -> QuerySet[Vector, Any]:
    found = Vector.objects.filter(store=Param("store"), chunk__gt=Param("after"), chunk__lte=Param("until"))
    return found.order_by("chunk_id").values_list("chunk", "data")[:_PAGE]
