"""In a merge patch, null for the whole of `user` removes all of it that can be removed."""

import pytest

from tests.memory.api.tables import unchanged

ADA = "/agents/support/memory/users/ada"
USER = {"name": "Ada", "email": "ada@example.org", "plan": "pro", "timezone": "Europe/Lisbon", "language": "pt"}


@pytest.fixture
def before(api, agent):
    return api.patch(ADA, {"user": USER, "preferences": {"tone": "dry"}})


def test_the_id_the_date_and_the_other_parts_stay(api, before):
    assert USER.items() <= before["user"].items()
    assert api.patch(ADA, {"user": None}) == api.get(ADA) == before | {"user": before["user"] | dict.fromkeys(USER)}


def test_a_hold_refuses_it(api, before):
    api.put("/privacy/users/ada/hold")
    with unchanged():
        api.patch(ADA, {"user": None}, expect=409)
