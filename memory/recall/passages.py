"""Cutting a long text into passages that an embedder can take whole."""

from collections import Counter

from memory.recall import terms

# About 200 tokens of English. The default model was trained on up to 256.
LENGTH = 800
_STEP = 700
_MOST = 64
_MOST_STEMS = 12


def split(text: str, most: int = _MOST) -> list[str]:
    """Overlapping passages, the last of which ends where the text does.

    A text of more than 64 passages is sampled evenly. Keyword search still reads all of it.
    """
    # Scripts outside ASCII take more tokens for each character, up to one.
    scale = len(text) / len(text.encode()) if text else 1
    length, step = int(LENGTH * scale), int(_STEP * scale)
    if len(text) <= length:
        return [text]
    last = len(text) - length
    count = min(-(-last // step), most - 1)
    return [text[start : start + length] for start in (last * index // count for index in range(count + 1))]


def clipped(query: str) -> str:
    """A long input is usually pasted material with the question before or after it."""
    return query if len(query) <= LENGTH else f"{query[: LENGTH // 2]} {query[-LENGTH // 2 :]}"


def excerpt(text: str, query: str, nearest: int) -> str:
    """The passage with the query's rarest words, else passage `nearest`. An ellipsis marks what is left out."""
    chosen = split(text)[nearest]
    # Stems are looked for as they are, since stemming a megabyte would take longer than the rest of the search.
    stems = {
        word for word, term in zip(terms.words(query), terms.hashes(query), strict=True) if term not in terms.FUNCTION
    }
    lower = text.lower()
    stems = set(sorted((stem for stem in stems if stem in lower), key=lower.count)[:_MOST_STEMS])
    if stems:
        every = [chosen, *split(text, len(text))]
        held = [[stem for stem in stems if stem in passage] for passage in map(str.lower, every)]
        uses = Counter(stem for each in held[1:] for stem in each)
        worth = [sum(1 / max(uses[stem], 1) for stem in each) for each in held]
        chosen = every[worth.index(max(worth))]
    return f"{'' if text.startswith(chosen) else '…'}{chosen}{'' if text.endswith(chosen) else '…'}"
