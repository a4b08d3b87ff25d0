import pytest

from tests.tables import dump_text, stored_key, unchanged

SECRET = "sk-not-a-real-key"
LOCAL = {"id": "local", "base_url": "http://127.0.0.1:9/v1", "model": "small", "api_key": SECRET}


def test_the_key_is_never_returned_or_stored_in_the_clear(api):
    replies = [api.post("/providers", LOCAL), api.get("/providers"), api.patch("/providers/local", {"api_key": SECRET})]
    replies += [api.post("/providers", LOCAL, expect=409), api.post("/providers", LOCAL | {"model": 1}, expect=400)]
    assert stored_key() == SECRET
    assert SECRET not in str(replies) + dump_text()


@pytest.mark.parametrize(
    ("changes", "key"),
    [
        ({"model": "large"}, SECRET),
        ({"base_url": " http://127.0.0.1:9/v1/chat/completions/"}, SECRET),
        ({"base_url": "http://127.0.0.1:9/v2"}, None),
        ({"base_url": "http://127.0.0.1:9/v2", "api_key": "sk-other\n"}, "sk-other"),
        ({"api_key": None}, None),
    ],
)
def test_the_key_does_not_follow_a_changed_url(api, changes, key):
    api.post("/providers", LOCAL)
    assert api.patch("/providers/local", changes)["has_api_key"] == bool(key)
    assert stored_key() == key


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("base_url", "127.0.0.1:9"),
        ("base_url", "http://ada:secret@127.0.0.1:9"),
        ("base_url", "http://127.0.0.1:port"),
        ("base_url", "http://127.0.0.1:9/\0"),
        ("api_key", "two\nlines"),
        ("model", ""),
        ("context_window", 0),
    ],
)
def test_a_bad_value_is_named(api, field, value):
    with unchanged():
        assert list(api.post("/providers", LOCAL | {field: value}, expect=400)["error"]["fields"]) == [field]


def test_one_in_use_cannot_be_deleted(api, agent):
    api.post("/providers", LOCAL)
    api.patch("/agents/support", {"provider": "local"})
    assert "support" in api.delete("/providers/local", expect=409)["error"]["message"]
    api.patch("/agents/support", {"provider": None})
    api.delete("/providers/local")
    assert api.get("/providers")["results"] == []


def test_another_workspaces_provider_cannot_be_chosen(api, outsider_api):
    api.post("/providers", LOCAL)
    outsider_api.post("/agents", {"id": "sales", "provider": "local"}, expect=400)
