"""Where vectors are kept."""

from functools import cache
from importlib import import_module

from agents.collections import unavailable
from agents.models import Store
from memory.collections.backends.protocol import Backend
from memory.jobs.outcomes import Blocked


def of(store: Store) -> Backend:
    if store.backend != "builtin" and (problem := unavailable(store.backend)):
        raise Blocked(problem, backend=store.backend)
    return _named(store.backend)


@cache
def _named(name: str) -> Backend:
    # Imported when first used: Qdrant's client is optional, and large.
    backend: Backend = import_module(f"{__name__}.{name}").backend
    return backend
