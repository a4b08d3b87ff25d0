import pytest

from tests.memory.importers.steps import run  # noqa: F401  tests/releases/test_releases.py imports it from here.


@pytest.fixture(autouse=True)
def _own_ledger(own_ledger):
    pass
