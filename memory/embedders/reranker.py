"""The cross-encoder, which reads a query and a text together."""

from collections.abc import Sequence

from django.conf import settings

from memory.embedders import onnx


def logits(query: str, texts: Sequence[str]) -> list[float]:
    model = onnx.loader("reranker", settings.RERANKER_MODEL, settings.RERANKER_FILE).get()
    return [float(model.run(query, text).flat[-1]) for text in texts]
