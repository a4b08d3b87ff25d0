"""The ids that an app chooses."""

from urllib.parse import quote

import pytest

from tests.tables import unchanged

CONVERSATIONS = "/agents/support/conversations"
USERS = "/agents/support/memory/users"
HELLO = {"role": "user", "content": "Hello"}
AWKWARD = ["Ada Byrne", " a ", "100%", "%2F", "a?b=c&d", "a#b", "a+b@example.org", "a;b\\c", "北京🐕", "...", "é" * 255]
BAD = [("x" * 256, "255"), (".", "“.”"), ("..", "“..”"), *((f"a{each}", "control") for each in "\0\n\t\x7f\x85")]

pytestmark = pytest.mark.usefixtures("agent")


@pytest.mark.parametrize("name", AWKWARD, ids=lambda name: ascii(name[:16]))
def test_an_id_is_opaque_in_bodies_paths_and_links(api, name):
    segment = quote(name, safe="")
    api.say(HELLO | {"id": name}, "Hi", conversation=name, user=name)
    api.say("Again", conversation="second", user=name)
    for text in ("Keeps bees.", "Plays chess."):
        api.post(f"{USERS}/{segment}/facts", {"text": text})

    conversation = api.get(f"{CONVERSATIONS}/{segment}?limit=1")
    assert (conversation["id"], conversation["user_id"], conversation["messages"][0]["id"]) == (name, name, name)
    assert api.get(conversation["next"])["results"][0]["content"] == "Hi"
    user = api.get(f"{USERS}/{segment}?limit=1")
    assert user["user"]["id"] == name
    assert api.get(user["facts_next"])["results"][0]["text"] == "Plays chess."
    assert api.get(api.get(f"{CONVERSATIONS}?limit=1&user_id={segment}")["next"])["results"][0]["id"] == "second"
    api.delete(f"{CONVERSATIONS}/{segment}/messages/{segment}")


def test_ids_that_look_alike_are_different(api):
    names = ["ada", "Ada", "ada ", "caf\u00e9", "cafe\u0301"]
    for name in names:
        api.say(name, conversation=name, user=name)
    assert [user["id"] for user in api.get(USERS)["results"]] == names
    assert [each["id"] for each in api.get(f"{CONVERSATIONS}?user_id=Ada")["results"]] == ["Ada"]


@pytest.mark.parametrize("number", [0, 42, -7, 2**70])
def test_an_integer_is_its_digits(api, number):
    assert api.say(HELLO | {"id": number}, user=number) == api.say(HELLO | {"id": str(number)}, user=str(number))
    assert api.get(f"{USERS}/{number}")["user"]["id"] == str(number)


@pytest.mark.parametrize(
    ("name", "cause"),
    [*BAD, ("", "255"), ("a/b", "slash"), ("a\ud83d", "An id"), (True, "integer"), (1.5, "integer"), ([], "integer")],
    ids=lambda value: ascii(value)[:16],
)
def test_a_bad_id_in_a_body_is_refused(api, name, cause):
    with unchanged():
        for path, body, field in [
            (f"{CONVERSATIONS}/c1/messages", {"user_id": name, "messages": [HELLO]}, "user_id"),
            (f"{CONVERSATIONS}/c1/messages", {"user_id": "ada", "messages": [HELLO | {"id": name}]}, "messages.0.id"),
            ("/agents/support/context", {"conversation_id": name}, "conversation_id"),
        ]:
            assert cause in api.post(path, body, expect=400)["error"]["fields"][field][0]


@pytest.mark.parametrize(("name", "cause"), BAD, ids=lambda value: ascii(value)[:16])
def test_a_bad_id_in_a_path_is_refused(api, name, cause):
    api.say("Hello")
    segment = quote(name, safe="")
    with unchanged():
        for method, path, body, field in [
            ("POST", f"{CONVERSATIONS}/{segment}/messages", {"user_id": "ada", "messages": [HELLO]}, "conversation_id"),
            ("GET", f"{CONVERSATIONS}/{segment}", None, "conversation_id"),
            ("DELETE", f"{CONVERSATIONS}/{segment}", None, "conversation_id"),
            ("DELETE", f"{CONVERSATIONS}/c1/messages/{segment}", None, "message_id"),
            ("GET", f"{CONVERSATIONS}?user_id={segment}", None, "user_id"),
            ("PATCH", f"{USERS}/{segment}", {}, "user_id"),
            ("DELETE", f"{USERS}/{segment}", None, "user_id"),
            ("POST", f"{USERS}/{segment}/facts", {"text": "Keeps bees."}, "user_id"),
        ]:
            assert cause in api.request(method, path, body, expect=400)["error"]["fields"][field][0]


@pytest.mark.parametrize(
    "path",
    ["/agents/%00", "/definitions/%00", "/providers/é", f"{USERS}/", f"{USERS}/a%2Fb", f"{USERS}/ada/facts/%00"],
)
def test_what_can_name_nothing_is_not_found(api, path):
    api.say("Hello")
    with unchanged():
        assert api.delete(path, expect=404)["error"]["code"] == "NotFound"
