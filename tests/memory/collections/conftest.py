"""`backend` runs a test on each back end. pgvector needs PostgreSQL, and Qdrant runs in this process."""

import warnings
from contextlib import contextmanager

import pytest
from django.db import connection

from agents.models import Store
from memory.collections.backends import pgvector, qdrant
from tests.service import free_port


class Backend:
    def __init__(self, name, settings):
        self.name, self._settings = name, settings

    @contextmanager
    def stopped(self):
        """Its address leads to a loopback port on which nothing listens. `builtin` can lose only its embedder."""
        closed = f"127.0.0.1:{free_port()}"
        setting, value = {
            "builtin": ("EMBEDDING_MODEL", str(self._settings.DATA_DIR)),
            "pgvector": ("PGVECTOR_URL", f"postgresql://{closed}/vectors"),
            "qdrant": ("QDRANT_URL", f"http://{closed}"),
        }[self.name]
        usual = getattr(self._settings, setting)
        setattr(self._settings, setting, value)
        yield
        setattr(self._settings, setting, usual)

    def vectors(self):
        """How many it holds in all, asked of the back end itself."""
        if self.name == "qdrant":
            client = qdrant.client_for(self._settings.QDRANT_URL, self._settings.QDRANT_API_KEY)
            return sum(client.count(each.name).count for each in client.get_collections().collections)
        if self.name == "builtin":
            return sum(store.vectors.count() for store in Store.objects.all())
        with pgvector._connected() as database:
            tables = database.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'memory_vectors'").fetchall()
            return sum(
                database.execute(f"SELECT count(*) FROM memory_vectors.{name}").fetchone()[0] for (name,) in tables
            )


@pytest.fixture
def outside(db, settings):
    """The back ends that can be used, empty."""
    warnings.filterwarnings("ignore", "Payload indexes have no effect|Local mode is not recommended")
    settings.QDRANT_URL = ":memory:"
    qdrant.client_for.cache_clear()
    on_postgres = connection.vendor == "postgresql"
    yield {name: Backend(name, settings) for name in ("builtin", "qdrant", *["pgvector"] * on_postgres)}
    if on_postgres:
        settings.PGVECTOR_URL = ""
        with pgvector._connected() as database:
            database.execute("DROP SCHEMA IF EXISTS memory_vectors CASCADE")
        pgvector.close()


@pytest.fixture(params=["builtin", "pgvector", "qdrant"])
def backend(request, api, outside):
    """With the collection `docs` in it."""
    if request.param not in outside:
        pytest.skip("pgvector is tested when the tests run on PostgreSQL.")
    api.post("/collections", {"id": "docs", "backend": request.param})
    return outside[request.param]
