"""BM25 alone and embeddings alone, over "Name: text", with the product's stemmer and embedder."""

import math
from collections import Counter

import numpy as np

from memory.embedders.local import local_embedder
from memory.recall.terms import words


class Keywords:
    def __init__(self, texts):
        self._counts = [Counter(words(text)) for text in texts]
        self._lengths = np.array([counts.total() for counts in self._counts])

    def scores(self, query):
        total, damping = np.zeros(len(self._counts)), 1.2 * (0.25 + 0.75 * self._lengths / self._lengths.mean())
        for word in set(words(query)):
            times = np.array([counts[word] for counts in self._counts])
            total += math.log((len(times) + 1) / (np.count_nonzero(times) + 0.5)) * times / (times + damping)
        return total


class Embeddings:
    def __init__(self, texts):
        self._vectors = local_embedder().embed(texts)

    def scores(self, query):
        return self._vectors @ local_embedder().embed_query(query)
