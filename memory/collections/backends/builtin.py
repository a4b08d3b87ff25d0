"""Vectors in the main database, searched exactly in each process's memory."""

from collections.abc import Sequence

import numpy as np
from django.db import transaction

from agents.models import Collection, Store
from memory.collections import stores
from memory.collections.backends.protocol import Filter, Point, Scores
from memory.collections.cache import index_of
from memory.embedders.protocol import Vectors
from memory.models import Vector


class Builtin:
    """Its rows go with their chunk or their store, so it has nothing to create, remove or drop."""

    def create(self, store: Store, width: int) -> None:
        return

    def remove(self, store: Store, documents: Sequence[int]) -> None:
        return

    def drop(self, store: Store) -> None:
        return

    @transaction.atomic
    def put(self, store: Store, points: Sequence[Point]) -> None:
        present = stores.lock_present(store, [point.chunk for point in points])
        rows = [
            Vector(store=store, chunk_id=point.chunk, data=point.vector.astype(np.float16).tobytes())
            for point in points
            if point.chunk in present
        ]
        Vector.objects.bulk_create(rows, ignore_conflicts=True)

    def nearest(self, collection: Collection, vector: Vectors, among: Filter, limit: int) -> Scores:
        return index_of(collection).nearest(vector, among, limit)

    def by_keywords(self, collection: Collection, words: Sequence[int], among: Filter, limit: int) -> None:
        return None


backend = Builtin()
