"""Turning text into unit vectors."""

import logging
import threading
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from memory.jobs.outcomes import Blocked

logger = logging.getLogger(__name__)

# A download may hang. Requests wait this long from its start, and then answer from keywords.
_PATIENCE_SECONDS = 30.0
_RETRY_SECONDS = 60.0


class EmbedderUnavailable(Blocked):
    def __init__(self, reason: str) -> None:
        super().__init__(reason, backend="embedder")


class LocalEmbedder:
    """An ONNX sentence encoder with mean pooling, by hub name or folder."""

    def __init__(self, model: str, file: str) -> None:
        # Importing fastembed takes about a second, which commands that embed nothing should not pay.
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType

        self.name = model
        alias = f"local/{model}/{file}"
        if all(known["model"] != alias for known in TextEmbedding.list_supported_models()):
            # fastembed wants a size here and does not use it: the model's output decides.
            TextEmbedding.add_custom_model(alias, PoolingType.MEAN, True, ModelSource(hf=model), 0, model_file=file)
        folder = model if Path(model).is_dir() else None
        self._model = TextEmbedding(alias, str(settings.MODEL_DIR), threads=1, specific_model_path=folder)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        # One text at a time: a quantised model's output depends on what else is in the batch, and on one
        # thread, padding a batch costs more than batching saves.
        return np.array(list(self._model.embed(texts, batch_size=1)), dtype=np.float32)


class _Loader:
    """Loads one model once for all threads, and tries again now and then if that fails."""

    def __init__(self, model: str, file: str) -> None:
        self.model, self.file = model, file
        self.embedder: LocalEmbedder | None = None
        self.problem = ""
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._started = 0.0

    def get(self) -> LocalEmbedder:
        if self.embedder is None:
            thread = self._start()
            if not self.problem:
                thread.join(max(0, self._started + _PATIENCE_SECONDS - time.monotonic()))
        if self.embedder is None:
            raise EmbedderUnavailable(self.problem or f"The embedding model {self.model} is still loading.")
        return self.embedder

    def _start(self) -> threading.Thread:
        with self._lock:
            due = time.monotonic() > self._started + _RETRY_SECONDS
            if self._thread is None or (due and not self._thread.is_alive()):
                self._started = time.monotonic()
                self._thread = threading.Thread(target=self._load, name="embedder", daemon=True)
                self._thread.start()
            return self._thread

    def _load(self) -> None:
        try:
            self.embedder, self.problem = LocalEmbedder(self.model, self.file), ""
        except Exception as error:
            self.problem = f"The embedding model {self.model} could not be loaded ({type(error).__name__})."
            logger.warning("%s Recall runs on keywords.", self.problem)


@cache
def _loader(model: str, file: str) -> _Loader:
    return _Loader(model, file)


def local_embedder() -> LocalEmbedder:
    return _loader(settings.EMBEDDING_MODEL, settings.EMBEDDING_FILE).get()


def known_problem() -> str:
    """Why this process could not load the embedder, if it has tried and failed."""
    return _loader(settings.EMBEDDING_MODEL, settings.EMBEDDING_FILE).problem
