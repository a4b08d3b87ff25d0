"""Telling when two facts are the same words."""

import re
import unicodedata

from memory.conversations.messages import fingerprint as hash_of

_SUBJECT = re.compile(r"^(?:i|(?:the )?user)(?:'m| am| is|'ve| have| has)?(?= )|^(?:my|(?:the )?user's)(?= )")
_HAVING = re.compile(r"(?:i|(?:the )?user)(?:'ve| have| has) ")
_PUNCTUATION = ".,;:!\"'“”()。、！"


def predicate(text: str) -> str:
    """What is said of the user: "I like tea." and "The user likes tea" are both "like tea"."""
    plain = _plain(text)
    words = [word.strip(_PUNCTUATION) for word in _SUBJECT.sub("", plain).split()]
    if words and plain.startswith(("user ", "the user ")):
        words[0] = words[0].removesuffix("s")
    return " ".join(filter(None, words)) or plain


def fingerprint(text: str) -> int:
    first, _, rest = predicate(text).partition(" ")
    # "I have a teacher" and "I am a teacher" have one predicate.
    return hash_of("have" if _HAVING.match(_plain(text)) else "", first.rstrip("s"), rest)


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())
