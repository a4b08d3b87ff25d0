"""Sharing tokens between the parts of a context. A share that one part does not need goes to the others."""

from collections.abc import Sequence
from typing import NamedTuple


class Claim(NamedTuple):
    costs: Sequence[int]
    """The part's items, the most important first."""
    share: int
    unbroken: bool = False
    """Whether it can keep an item only with all the ones before it, as a history must."""


def allot(room: int, claims: Sequence[Claim]) -> list[list[int]]:
    """Which items each claim keeps. Every claim first gets its share; then they take what is left, in order."""
    kept: list[list[int]] = [[] for _ in claims]
    for claim, taken in zip(claims, kept, strict=True):
        share = min(claim.share, room)
        for index, cost in enumerate(claim.costs):
            if cost > share:
                break
            taken.append(index)
            share, room = share - cost, room - cost
    for claim, taken in zip(claims, kept, strict=True):
        for index in range(len(taken), len(claim.costs)):
            if claim.costs[index] <= room:
                taken.append(index)
                room -= claim.costs[index]
            elif claim.unbroken:
                break
    return kept
