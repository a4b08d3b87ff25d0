"""Recall: the items of one space that best answer a query."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta

import numpy as np
from django.conf import settings
from django.utils import timezone

from memory.degraded import Degraded
from memory.models import Space
from memory.recall import cache, dates, embedders, passages, ranking, results, terms
from memory.recall.index import Index
from memory.recall.ranking import Flags, Floats, Kind
from memory.recall.results import Result


@dataclass(frozen=True)
class Search:
    query: str
    """With no query, the newest items come first."""
    top_k: int
    kinds: Collection[Kind] = tuple(Kind)
    since: datetime | None = None
    until: datetime | None = None
    thread: int = 0
    """The row id of the conversation that the search is for. Its summary is left out, and so is its window."""
    window_after: int = 0
    """The position after which that conversation's messages are in the window."""
    only_own_messages: bool = False
    """Leave out the other conversations' messages and summaries."""
    shown: Sequence[str] = ()
    """Texts that the caller has already. An item that one of them contains is passed over."""


@dataclass
class Found:
    results: list[Result] = field(default_factory=list)
    degraded: list[Degraded] = field(default_factory=list)


def search(space: Space, wanted: Search) -> Found:
    found = Found()
    query = _clipped(wanted.query.strip())
    vector = None
    if query:
        try:
            vector = embedders.local_embedder().embed([query])[0]
        except embedders.EmbedderUnavailable as problem:
            found.degraded.append(Degraded(backend=problem.backend, reason=str(problem)))
    with cache.index_of(space, settings.EMBEDDING_MODEL) as index:
        ids = index["id"]
        parts, eligible = _score(space, index, wanted, query, vector)
    scores = np.where(eligible, sum(parts.values()), -np.inf)

    shown = list(wanted.shown)
    for slots in _best_first(scores, int(eligible.sum()), wanted.top_k):
        loaded = results.load(space, ids[slots].tolist())
        for slot in slots:
            result = loaded.get(int(ids[slot]))
            if result and not _repeats(result, shown):
                result.score = round(float(scores[slot]), 4)
                result.signals = {name: round(float(part[slot]), 4) for name, part in parts.items()}
                found.results.append(result)
                if result.kind != "summary":
                    shown.append(result.text)
                if len(found.results) == wanted.top_k:
                    return found
    return found


def _clipped(query: str) -> str:
    """A long input is usually pasted material with the question before or after it."""
    half = passages.LENGTH // 2
    return query if len(query) <= passages.LENGTH else f"{query[:half]} {query[-half:]}"


def _score(
    space: Space, index: Index, wanted: Search, query: str, vector: Floats | None
) -> tuple[dict[str, Floats], Flags]:
    counted = index["live"] if space.agent.config.include_agent_messages else index["live"] & ~index["from_agent"]
    eligible = counted & _within(index, wanted)
    if not query:
        rank = np.argsort(np.argsort(index["at"], kind="stable"))
        return {"recency": (rank / max(index.size, 1)).astype(np.float32)}, eligible
    asked = terms.of(query)
    keywords = index.postings.scores(asked, index["words"], counted)
    cosine, embedded = index.cosines(vector)
    matches = ranking.Matches(keywords, cosine, embedded, counted, index.named_by(asked), _periods(space, query))
    if vector is None:
        eligible &= keywords > 0
    return ranking.signals(index.items, matches), eligible


def _within(index: Index, wanted: Search) -> Flags:
    kind = index["kind"]
    within = np.isin(kind, list(wanted.kinds))
    if wanted.since:
        within &= index["at"] >= wanted.since.timestamp()
    if wanted.until:
        within &= index["at"] <= wanted.until.timestamp()
    own = index["thread"] == (index.threads.get(wanted.thread, -1) if wanted.thread else -1)
    in_window = (kind == Kind.MESSAGE) & (index["position"] > wanted.window_after)
    within &= ~(own & (in_window | (kind == Kind.SUMMARY)))
    if wanted.only_own_messages:
        within &= own | (kind == Kind.FACT)
    return within


def _periods(space: Space, query: str) -> list[tuple[float, float]]:
    zone = space.zone
    return [
        (
            datetime.combine(period.first, time(), zone).timestamp(),
            datetime.combine(period.last + timedelta(days=1), time(), zone).timestamp(),
        )
        for period in dates.find(query, today=timezone.now().astimezone(zone).date())[:4]
    ]


def _best_first(scores: Floats, eligible: int, top_k: int) -> Iterator[list[int]]:
    """Slots by falling score, in growing pages: some turn out to be gone, due or repeats."""
    start, end = 0, top_k + 3
    while start < eligible:
        end = min(end, eligible)
        threshold = np.partition(scores, -end)[-end]
        top = np.flatnonzero(scores >= threshold)[::-1]
        yield top[np.argsort(-scores[top], kind="stable")][start:end].tolist()
        start, end = end, end + min(end, 900)


def _repeats(result: Result, shown: Sequence[str]) -> bool:
    # A short message such as "yes" is inside many texts and repeats none of them.
    return result.text in shown if result.kind == "message" else any(result.text in text for text in shown)
