import shlex

import pytest
from pytest_django.asserts import assertContains, assertNotContains

from agents import agents, keys
from agents.errors import Unauthenticated


def test_a_key_is_shown_once_with_the_scopes_and_agents_that_were_ticked(console, agent):
    page = console.post("/keys/_new", {"name": "Shop", "scopes": ["read", "write"], "agents": [agent.slug]})
    secret = page.context["secret"]
    assertContains(page, secret, status_code=201)
    _, caller = keys.authenticate(secret)
    assert (caller.scopes, caller.agent_ids) == ({"read", "write"}, {agent.pk})
    assertContains(console.get("/keys"), "Shop")
    for url in ("/keys", "/audit"):
        assertNotContains(console.get(url), secret)


def test_the_suggested_call_works_as_shown(console, client, actor, agent):
    agents.create_agent(actor=actor, data={"id": "second"})
    page = console.post("/keys/_new", {"name": "Shop", "scopes": ["read"], "agents": ["second"]})
    _, url, _, header, *_, body = shlex.split(page.context["command"].replace("\\\n", ""))
    response = client.post(url, body, content_type="application/json", headers=dict([header.split(": ")]))
    assert response.status_code == 200


def test_a_key_needs_a_scope(console, actor):
    assertContains(console.post("/keys/_new", {"name": "Shop"}), "at least one scope", status_code=400)
    assert not keys.list_keys(actor).exists()


def test_only_a_post_from_its_own_workspace_revokes_a_key(console, outsider, actor):
    key, secret = keys.create_key(actor=actor, name="Shop", scopes=["read"])
    url = f"/keys/{key.pk}/revoke"
    assertContains(console.get(url), key.prefix)
    assert (outsider.get(url).status_code, outsider.post(url).status_code) == (404, 404)
    keys.authenticate(secret)

    assertContains(console.post(url, follow=True), "Revoked")
    with pytest.raises(Unauthenticated):
        keys.authenticate(secret)
