from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


class Embedder(Protocol):
    """Gives unit vectors, or raises a `Setback` that says why it cannot."""

    @property
    def name(self) -> str:
        """Differs whenever the vectors would, so that two models' vectors are never compared."""

    def embed(self, texts: Sequence[str]) -> Vectors: ...

    def embed_query(self, text: str) -> Vectors: ...


def unit(vectors: Vectors) -> Vectors:
    lengths: Vectors = np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    return (vectors / np.maximum(lengths, 1e-12)).astype(np.float32, copy=False)
