"""Where vectors are kept."""

from importlib import import_module

from agents.collections import unavailable
from agents.models import Store
from memory.collections.backends.protocol import Backend
from memory.jobs.outcomes import Blocked


def of(store: Store) -> Backend:
    if store.backend != "builtin" and (problem := unavailable(store.backend)):
        raise Blocked(problem, backend=store.backend)
    # Imported when first used: Qdrant's client is optional, and large.
    backend: Backend = import_module(f"{__name__}.{store.backend}").backend
    return backend
