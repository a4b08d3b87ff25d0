from django.test import Client
from pytest_django.asserts import assertContains, assertNotContains

from agents import agents, keys
from memory.models import Job


def counts(client):
    context = client.get("/").context
    return [context[name] for name in ("agent_count", "user_count", "conversation_count", "message_total")]


def test_an_empty_workspace_is_told_what_to_do_first(console):
    assertContains(console.get("/"), 'href="/agents/_new"')


def test_a_user_of_two_agents_counts_once_and_only_in_their_workspace(console, outsider, actor):
    _, secret = keys.create_key(actor=actor, name="App", scopes=["write"])
    app = Client(headers={"X-API-Key": secret})
    chat = {"user_id": "ada", "messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes?"}]}
    for slug in ("one", "two"):
        agents.create_agent(actor=actor, data={"id": slug})
        app.post(f"/api/v1/agents/{slug}/conversations/chat/messages", chat, content_type="application/json")
    assert counts(console) == [2, 1, 2, 4]
    assert counts(outsider) == [0, 0, 0, 0]


def test_what_holds_work_up_is_named(console, outsider, workspace):
    Job.objects.create(workspace=workspace, kind="extract", state="paused", backend="provider", error="Answered 401.")
    assertContains(console.get("/"), "Answered 401.")
    assertNotContains(outsider.get("/"), "Answered 401.")
