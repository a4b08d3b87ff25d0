"""Finding the JSON object in a model's reply, whatever it wrote around it."""

import json
import re
from typing import Any

_DECODER = json.JSONDecoder(strict=False)
_OBJECT_OR_THOUGHT = re.compile(r'\{\s*"|<think>')
# Each false start may be read to the end of the reply.
_MOST_TRIES = 20


def find_object(reply: str, key: str) -> dict[str, Any] | None:
    """The first object that has `key` and is outside a <think> block. Nothing inside its strings is touched."""
    at = 0
    for _ in range(_MOST_TRIES):
        if not (start := _OBJECT_OR_THOUGHT.search(reply, at)):
            return None
        if start[0] == "<think>":
            if (at := reply.find("</think>", start.end())) < 0:
                return None
            continue
        try:
            found, at = _DECODER.raw_decode(reply, start.start())
        except (ValueError, RecursionError):
            at = start.end()
            continue
        # Some chat templates open the <think> block themselves, so that the reply has only its end.
        if key in found and "</think>" not in reply[at:]:
            return dict(found)
    return None
