"""Each limit takes what is just inside it, and refuses what is just past it with its number."""

import json

import pytest
import time_machine

from tests.api import Api
from tests.tables import unchanged

MESSAGES = "/agents/support/conversations/c1/messages"
USER = "/agents/support/memory/users/ada"

pytestmark = pytest.mark.usefixtures("agent")


def refusal(api, method, path, body, status):
    with unchanged():
        return api.request(method, path, body, expect=status)["error"]["message"]


def test_a_request_holds_10_mib(api):
    body = json.dumps({"user_id": "ada", "messages": [{"role": "user", "content": "Hi"}]}).encode().ljust(10 * 2**20)
    assert "10,485,760" in refusal(api, "POST", MESSAGES, body + b" ", 413)
    api.post(MESSAGES, body)


@pytest.mark.parametrize(
    "message",
    [
        {"content": "a" * (2**20 + 1)},
        {"content": "é" * (2**19 + 1)},
        {"content": [{"type": "text", "text": "a" * 2**20}]},
        {"content": "Hi", "metadata": {"note": "a" * 2**20}},
    ],
)
def test_a_message_past_1_mib_is_refused(api, message):
    body = {"user_id": "ada", "messages": [{"role": "user", "content": "Hi"}, {"role": "user", **message}]}
    assert refusal(api, "POST", MESSAGES, body, 413) == "messages.1: A message may hold at most 1,048,576 bytes."


def test_a_message_of_1_mib_is_kept_whole(api):
    text = "the dog " * 2**17
    api.say(text)
    assert api.get(MESSAGES)["results"][0]["content"] == text


def test_a_request_holds_1000_messages(api):
    messages = [{"id": n, "role": "user", "content": f"Note {n}"} for n in range(1001)]
    assert "1,000" in refusal(api, "POST", MESSAGES, {"user_id": "ada", "messages": messages}, 413)
    assert api.say(*messages[:1000])[-1]["position"] == 1000


def test_json_nests_64_deep(api):
    def nested(depth):
        return b'{"preferences":' * depth + b"1" + b"}" * depth

    for depth in (65, 100_000):
        assert "64" in refusal(api, "PATCH", USER, nested(depth), 400)
    assert api.patch(USER, nested(64))["preferences"] == json.loads(nested(63))
    api.say("Brackets in text are not nesting: " + "[{" * 100)


def test_patches_cannot_grow_a_profile_without_end(api, settings):
    settings.MAX_MESSAGE_BYTES = 1500
    api.patch(USER, {"preferences": {"a": "x" * 1000}})
    assert "1,500" in refusal(api, "PATCH", USER, {"preferences": {"b": "x" * 1000}}, 413)


def test_each_key_has_its_own_requests_a_minute(api, workspace, settings):
    settings.RATE_LIMIT = 2
    with time_machine.travel("2031-01-01 10:00:45+00:00", tick=False) as clock:
        api.get("/key")
        api.get("/key")
        assert "2 requests a minute" in refusal(api, "POST", "/agents", {"id": "sales"}, 429)
        assert api.request("GET", "/key")["Retry-After"] == "15"
        Api(workspace).get("/key")
        clock.shift(15)
        api.get("/key")
