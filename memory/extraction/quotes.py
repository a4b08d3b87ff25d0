"""Checking that a quote is really in a message."""

# Models change these as they copy, without changing what was said.
_LOOK_ALIKES = str.maketrans("’‘`“”„«»–—", '\'\'\'"""""--')
_EDGES = " \"'.,;:…"


class Quotable:
    """A text to look quotes up in, letter case, spacing and typography aside."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._folded, self._offsets = _fold(text)

    def locate(self, quote: str) -> str | None:
        """The text's own words that `quote` copies."""
        whole = _fold(quote)[0].strip()
        for wanted in (whole, whole.strip(_EDGES)) if whole.strip(_EDGES) else ():
            start = self._folded.find(wanted)
            while start >= 0:
                end = start + len(wanted)
                if not self._splits_a_word(start) and not self._splits_a_word(end):
                    return self._text[self._offsets[start] : self._offsets[end - 1] + 1]
                start = self._folded.find(wanted, start + 1)
        return None

    def _splits_a_word(self, at: int) -> bool:
        around = self._folded[max(at - 1, 0) : at + 1]
        return len(around) == 2 and at > 0 and around.isascii() and around.isalnum()


def _fold(text: str) -> tuple[str, list[int]]:
    """The comparable form, and where each of its characters is in `text`."""
    folded: list[str] = []
    offsets: list[int] = []
    for offset, character in enumerate(text.translate(_LOOK_ALIKES)):
        if not character.isspace():
            lower = character.casefold()
            folded += lower
            offsets += [offset] * len(lower)
        elif folded and folded[-1] != " ":
            folded.append(" ")
            offsets.append(offset)
    return "".join(folded), offsets
