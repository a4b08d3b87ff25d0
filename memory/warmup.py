import contextlib

from agents.configuration import Configuration
from memory.context import tokens
from memory.recall import embedders


def warm_up() -> None:
    """Load what the first request would otherwise wait for."""
    tokens.count("warm", Configuration().encoding)
    with contextlib.suppress(embedders.EmbedderUnavailable):
        embedders.local_embedder().embed(["warm"])
