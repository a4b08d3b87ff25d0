from typing_extensions import TypedDict


class Degraded(TypedDict):
    """Something that is down, and that an answer had to do without."""

    backend: str
    reason: str
