import contextlib

from agents.configuration import Configuration
from memory.context import tokens
from memory.embedders.local import local_embedder
from memory.embedders.onnx import ModelUnavailable


def warm_up() -> None:
    """Load what the first request would otherwise wait for."""
    tokens.count("warm", Configuration().encoding)
    with contextlib.suppress(ModelUnavailable):
        local_embedder().embed(["warm"])
