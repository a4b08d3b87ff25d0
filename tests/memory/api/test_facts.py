import pytest

from tests.api import work
from tests.tables import dump_text, unchanged

FACTS = "/agents/support/memory/users/ada/facts"

pytestmark = pytest.mark.usefixtures("agent")


def test_an_added_fact_is_listed_read_and_recalled(api):
    sent = {"text": "Keeps bees.", "metadata": {"from": "crm"}, "confidence": 0.5, "expires_at": "2999-01-01T00:00:00Z"}
    fact = api.post(FACTS, sent)
    assert (sent | {"origin": "api", "evidence": [], "superseded_by": None}).items() <= fact.items()
    assert api.facts() == [fact] == [api.get(f"{FACTS}/{fact['id']}")]
    assert [(each["kind"], each["id"]) for each in api.recall("bees")] == [("fact", fact["id"])]


def test_a_fact_added_twice_is_one(api):
    assert api.post(FACTS, {"text": "Keeps bees."})["id"] == api.post(FACTS, {"text": " keeps bees "})["id"]
    assert len(api.facts()) == 1


def test_an_expired_fact_is_hidden(api):
    api.post(FACTS, {"text": "Keeps bees.", "expires_at": "2001-01-01"})
    assert api.facts() == api.recall("bees") == []


@pytest.mark.parametrize(
    ("field", "value"), [("text", " "), ("text", None), ("confidence", 1.5), ("category", "x"), ("expires_at", "soon")]
)
def test_a_bad_value_is_named(api, field, value):
    fact = api.post(FACTS, {"text": "Keeps bees."})
    with unchanged():
        assert list(api.post(FACTS, {"text": "Sings.", field: value}, expect=400)["error"]["fields"]) == [field]
        assert list(api.patch(f"{FACTS}/{fact['id']}", {field: value}, expect=400)["error"]["fields"]) == [field]


def test_a_correction_keeps_the_id_and_moves_the_old_wording_to_the_history(api):
    [stored] = api.say("I have a greyhound called Biscuit.", flush=True)
    work()
    [fact] = api.facts()
    assert [(each["conversation_id"], each["message_id"]) for each in fact["evidence"]] == [("c1", stored["id"])]
    api.patch(f"{FACTS}/{fact['id']}", {"text": "Has a whippet."})
    assert [(each["id"], each["text"]) for each in api.facts()] == [(fact["id"], "Has a whippet.")]
    [old] = [each for each in api.facts(superseded=True) if each["valid_until"]]
    assert (old["text"], old["superseded_by"]) == (fact["text"], fact["id"])
    api.patch(f"{FACTS}/{old['id']}", {"text": "Has a cat."}, expect=409)
    api.post(f"{FACTS}/{fact['id']}/restore", expect=409)


def test_a_patch_leaves_the_other_fields(api):
    fact = api.post(FACTS, {"text": "Keeps bees.", "metadata": {"a": 1}, "expires_at": "2999-01-01"})
    changes = {"confidence": 0.25, "expires_at": None}
    assert api.patch(f"{FACTS}/{fact['id']}", changes) == fact | changes


def test_a_forgotten_fact_takes_its_earlier_wordings(api):
    path = f"{FACTS}/{api.post(FACTS, {'text': 'Keeps bees.'})['id']}"
    api.patch(path, {"text": "Keeps wasps."})
    assert "Keeps bees" in dump_text()
    api.delete(path)
    api.get(path, expect=404)
    assert "Keeps" not in dump_text()


def test_a_fact_is_reached_only_through_its_own_user(api):
    fact = api.post(FACTS, {"text": "Keeps bees."})
    api.say("Hello", user="bo")
    with unchanged():
        for method in ("GET", "PATCH", "DELETE"):
            api.request(method, f"/agents/support/memory/users/bo/facts/{fact['id']}", expect=404)


def test_having_and_being_are_two_facts(api, agent):
    for text in ("I am a teacher", "I have a teacher", "The user has a teacher."):
        api.post("/agents/support/memory/users/ada/facts", {"text": text})
    assert [fact["text"] for fact in api.facts()] == ["I am a teacher", "I have a teacher"]


def test_a_fact_does_not_expire_under_a_hold(api, agent):
    path = "/agents/support/memory/users/ada/facts"
    fact = api.post(path, {"text": "Keeps bees."})
    api.put("/privacy/users/ada/hold")
    api.patch(f"{path}/{fact['id']}", {"expires_at": "2000-01-01"})
    assert (len(api.facts()), len(api.recall("bees"))) == (1, 1)
    api.delete("/privacy/users/ada/hold")
    assert (api.facts(), api.recall("bees")) == ([], [])
