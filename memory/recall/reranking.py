"""A second look at the best items, by a model that reads each beside the query."""

from memory.embedders import reranker
from memory.recall import passages
from memory.recall.results import Result

DEPTH = 20
# The cross-encoder sees one text alone, so it adds to the score that knows the conversation, and does not replace it.
WEIGHT = 0.3


def rerank(query: str, best: list[Result]) -> list[Result]:
    head, tail = best[:DEPTH], best[DEPTH:]
    logits = reranker.logits(query, [_shown(result) for result in head])
    for result, logit in zip(head, logits, strict=True):
        # From the lowest, so that none falls below the items that were not read.
        result.signals["reranker"] = WEIGHT * (logit - min(logits))
        result.score = round(result.score + result.signals["reranker"], 4)
    return sorted(head, key=lambda result: -result.score) + tail


def _shown(result: Result) -> str:
    text = result.excerpt or result.text[: 2 * passages.LENGTH]
    return f"{result.speaker}: {text}" if result.speaker else text
