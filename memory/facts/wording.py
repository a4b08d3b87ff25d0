"""Telling when two facts are the same words."""

import re
import unicodedata

from memory.conversations.messages import fingerprint as hash_of

_SUBJECT = re.compile(r"^(?:i|(?:the )?user)(?:'m| am| is|'ve| have| has)?(?= )|^(?:my|(?:the )?user's)(?= )")
_PUNCTUATION = ".,;:!\"'“”()。、！"


def predicate(text: str) -> str:
    """What is said of the user: "I like tea." and "The user likes tea" are both "like tea"."""
    plain = " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())
    words = [word.strip(_PUNCTUATION) for word in _SUBJECT.sub("", plain).split()]
    if words and plain.startswith(("user ", "the user ")):
        words[0] = words[0].removesuffix("s")
    return " ".join(filter(None, words)) or plain


def fingerprint(text: str) -> int:
    first, _, rest = predicate(text).partition(" ")
    return hash_of(first.rstrip("s"), rest)
