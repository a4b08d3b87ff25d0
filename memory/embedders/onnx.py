"""Loading and running a transformer from an ONNX file, by hub name or folder."""

import logging
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from django.conf import settings

from memory.embedders.protocol import Vectors
from memory.jobs.outcomes import Blocked

logger = logging.getLogger(__name__)

_MOST_TOKENS = 512
# A download may hang. Requests wait this long from its start, and then do without the model.
_PATIENCE_SECONDS = 30.0
_RETRY_SECONDS = 60.0


class ModelUnavailable(Blocked):
    pass


class Transformer:
    def __init__(self, model: str, file: str) -> None:
        # Commands and processes that run no model should not pay for these imports.
        import onnxruntime
        import tokenizers

        tokenizers.set_max_threads(1)
        tokenizer = tokenizers.Tokenizer.from_file(_path(model, "tokenizer.json"))
        tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(_MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(_path(model, file), options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._output = [self._session.get_outputs()[0].name]

    def run(self, text: str, second: str | None = None) -> Vectors:
        """One text or pair at a time.

        A quantised model's output depends on what else is in a batch, and on one thread, padding a batch costs more
        than batching saves.
        """
        encoded = self._tokenizer.encode(text if second is None else (text, second), encode_special_tokens=True)
        rows = np.array([[encoded.ids], [encoded.attention_mask], [encoded.type_ids]], np.int64)
        feed = {"input_ids": rows[0], "attention_mask": rows[1], "token_type_ids": rows[2]}
        output: Vectors = self._session.run(self._output, {name: feed[name] for name in self._inputs})[0][0]
        return output


def _path(model: str, file: str) -> str:
    if Path(model).is_dir():
        return str(Path(model, file))
    from huggingface_hub import hf_hub_download

    # A stored copy is never updated: a changed file would give other vectors under the same name.
    with suppress(FileNotFoundError):
        return str(hf_hub_download(model, file, cache_dir=settings.MODEL_DIR, local_files_only=True))
    return str(hf_hub_download(model, file, cache_dir=settings.MODEL_DIR))


class Loader:
    """Loads one model once for all threads, and tries again now and then if that fails."""

    def __init__(self, role: str, model: str, file: str) -> None:
        self.role, self.model, self.file = role, model, file
        self.problem = ""
        self._loaded: Transformer | None = None
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._started = 0.0

    def get(self) -> Transformer:
        if self._loaded is None:
            thread = self._start()
            if not self.problem:
                thread.join(max(0, self._started + _PATIENCE_SECONDS - time.monotonic()))
        if self._loaded is None:
            raise ModelUnavailable(self.problem or f"The {self.role} {self.model} is still loading.", backend=self.role)
        return self._loaded

    def _start(self) -> threading.Thread:
        with self._lock:
            due = time.monotonic() > self._started + _RETRY_SECONDS
            if self._thread is None or (due and not self._thread.is_alive()):
                self._started = time.monotonic()
                self._thread = threading.Thread(target=self._load, name=self.role, daemon=True)
                self._thread.start()
            return self._thread

    def _load(self) -> None:
        try:
            self._loaded, self.problem = Transformer(self.model, self.file), ""
        except Exception as error:
            self.problem = (
                f"The {self.role} {self.model} could not be loaded ({type(error).__name__}). "
                f"It must be a hub name or a folder, with tokenizer.json and {self.file}."
            )
            logger.warning("%s", self.problem)


@cache
def loader(role: str, model: str, file: str) -> Loader:
    return Loader(role, model, file)
