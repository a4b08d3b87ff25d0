"""The sentence encoder that runs in this process."""

import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from django.conf import settings

from memory.embedders import onnx
from memory.embedders.protocol import Vectors, unit


class LocalEmbedder:
    """It loads its model when first used."""

    def __init__(self, model: str, file: str, pooling: str, query_prefix: str, text_prefix: str) -> None:
        self.loader = onnx.loader("embedder", model, file)
        self._pooling, self._query_prefix, self._text_prefix = pooling, query_prefix, text_prefix
        # A folder can be moved, or filled with another model, so it goes by its contents.
        label, weights = model[-200:], file
        if (path := Path(model, file)).is_file():
            with path.open("rb") as stream:
                label, weights = "folder", hashlib.file_digest(stream, "sha256").hexdigest()
        self.name = f"{label}#{hashlib.sha256(repr((weights, pooling, text_prefix)).encode()).hexdigest()[:8]}"

    def embed(self, texts: Sequence[str]) -> Vectors:
        return unit(np.array([self._pooled(self._text_prefix, text) for text in texts], np.float32))

    def embed_query(self, text: str) -> Vectors:
        return unit(self._pooled(self._query_prefix, text))

    def _pooled(self, prefix: str, text: str) -> Vectors:
        tokens = self.loader.get().run(f"{prefix} {text}" if prefix else text)
        # The sum points where the mean does.
        pooled: Vectors = tokens if tokens.ndim == 1 else tokens[0] if self._pooling == "cls" else tokens.sum(axis=0)
        return pooled


_made = cache(LocalEmbedder)


def local_embedder() -> LocalEmbedder:
    prefixes = settings.EMBEDDING_QUERY_PREFIX, settings.EMBEDDING_TEXT_PREFIX
    return _made(settings.EMBEDDING_MODEL, settings.EMBEDDING_FILE, settings.EMBEDDING_POOLING, *prefixes)
