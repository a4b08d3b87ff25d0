import pytest

from tests.memory.api.routes import populate


@pytest.fixture
def ids(workspace):
    """A real id for each route parameter, in a workspace with something of every kind."""
    return populate(workspace, "Biscuit")
