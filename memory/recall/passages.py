"""Cutting a long text into passages that an embedder can take whole."""

# About 200 tokens of English. The default model was trained on up to 256.
LENGTH = 800
_STEP = 700
_MOST = 64


def split(text: str) -> list[str]:
    """Overlapping passages, the last of which ends where the text does.

    A text of more than 64 passages is sampled evenly. Keyword search still reads all of it.
    """
    # Scripts outside ASCII take more tokens for each character, up to one.
    scale = len(text) / len(text.encode()) if text else 1
    length, step = int(LENGTH * scale), int(_STEP * scale)
    if len(text) <= length:
        return [text]
    last = len(text) - length
    count = min(-(-last // step), _MOST - 1)
    return [text[start : start + length] for start in (last * index // count for index in range(count + 1))]
