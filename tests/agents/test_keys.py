import pytest

from agents import audit, keys
from agents.actors import Actor
from agents.errors import Invalid, NotFound


@pytest.mark.parametrize(
    ("name", "scopes", "field"), [(" ", ["read"], "name"), ("app", [], "scopes"), ("app", ["root"], "scopes.0")]
)
def test_a_key_needs_a_name_and_known_scopes(actor, name, scopes, field):
    with pytest.raises(Invalid) as refusal:
        keys.create_key(actor=actor, name=name, scopes=scopes)
    assert list(refusal.value.fields) == [field]


def test_another_workspace_can_neither_revoke_a_key_nor_name_its_agents(api, agent, other_workspace):
    outsider = Actor.system(other_workspace.pk)
    with pytest.raises(NotFound):
        keys.revoke_key(actor=outsider, key_id=api.key.pk)
    with pytest.raises(NotFound):
        keys.create_key(actor=outsider, name="app", scopes=["read"], agents=["support"])


def test_revoking_twice_is_recorded_once(api, actor):
    for _ in range(2):
        keys.revoke_key(actor=actor, key_id=api.key.pk)
    assert audit.entries(actor).filter(action="key.revoke", target=api.key.prefix).count() == 1
