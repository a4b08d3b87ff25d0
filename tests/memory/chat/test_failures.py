"""Errors have OpenAI's form, and a failed turn stores nothing."""

import json

import pytest

from tests.api import Api
from tests.model_server import Raw, Stream, chunk
from tests.service import free_port

HALF = [chunk(role="assistant"), chunk(content="Half a")]


def error_of(response):
    error = response.json()["error"]
    assert {"message", "type", "param", "code"} <= set(error)
    return error


@pytest.mark.parametrize(
    ("request_", "status", "cause"),
    [
        ({"headers": {"X-API-Key": "mc_wrong"}}, 401, "unknown"),
        ({"messages": []}, 400, "messages"),
        ({"messages": [{"role": "robot"}]}, 400, "messages.0.role"),
        ({"messages": [{"role": "tool", "tool_call_id": "a", "content": "4"}]}, 400, "each result its call"),
        ({"messages": [{"role": "user", "content": "word " * 9000}]}, 400, "do not fit"),
        ({"messages": [{"role": "user", "content": "Hi"}] * 1001}, 413, "1,000"),
        ({"stream": "yes"}, 400, "stream"),
        ({"user": "a/b"}, 400, "slash"),
        ({"headers": {"X-User-Id": "bo"}}, 400, "different users"),
        ({"headers": {"X-Conversation-Id": ""}}, 400, "X-Conversation-Id"),
        ({"headers": {"X-Run-Id": "none"}}, 404, "no such run"),
        ({"headers": {"X-Conversation-Id": "bos"}}, 409, "does not belong"),
        ({"headers": {"X-Conversation-Id": "ended"}}, 409, "ended"),
    ],
)
def test_a_bad_request_is_refused_before_the_model_is_called(chats, request_, status, cause):
    chats.api.say("Mine", conversation="bos", user="bo")
    chats.api.say("Bye", conversation="ended")
    chats.api.post("/agents/support/conversations/ended/end", expect=202)
    assert cause in error_of(chats.send("Hi", expect=status, **request_))["message"]
    assert (chats.model.calls, sorted(chats.texts())) == ([], ["Bye", "Mine"])


@pytest.mark.parametrize(("has", "lacks"), [("read", "write"), ("write", "read")])
def test_a_chat_needs_both_scopes(chats, workspace, has, lacks):
    error = error_of(chats.send("Hi", headers={"X-API-Key": Api(workspace, [has]).secret}, expect=403))
    assert (error["type"], f"`{lacks}`" in error["message"]) == ("permission_error", True)


def test_an_agent_with_no_provider_says_so(chats):
    chats.api.patch("/agents/support", {"provider": None})
    assert error_of(chats.send("Hi", expect=400))["code"] == "NoProvider"


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("reply", "status", "cause"),
    [
        (Raw(400, {"error": {"message": "Too long.", "code": "context_length_exceeded"}}), 400, "Too long."),
        (Raw(429, "busy", {"Retry-After": 7}), 429, "rate limit"),
        (Raw(401, {"error": {"message": "Bad key sk-scripted"}}), 502, "Check its API key"),
        (Raw(500, "<html>"), 502, "answered 500"),
        (Raw(200, "<html>"), 502, "is not a"),
        (Raw(200, {"object": "list"}), 502, "is not a"),
    ],
)
def test_a_providers_failure_has_a_status(chats, stream, reply, status, cause):
    chats.model.script = lambda call: reply
    response = chats.send("Hi", stream=stream, expect=status)
    error = error_of(response)
    assert (cause in error["message"], "sk-scripted" in error["message"]) == (True, False)
    assert error["code"] == ("context_length_exceeded" if status == 400 else "ProviderError")
    assert response.get("Retry-After") == ("7" if status == 429 else None)
    assert (len(chats.model.calls), chats.stored()) == (1, [])


def test_a_provider_that_is_silent_or_absent_is_named(chats):
    chats.api.patch("/providers/scripted", {"timeout_seconds": 1})
    chats.model.gate.clear()
    assert "silent for 1 seconds" in error_of(chats.send("Hi", expect=504))["message"]
    chats.api.patch("/providers/scripted", {"base_url": f"http://127.0.0.1:{free_port()}/v1"})
    assert "could not be reached" in error_of(chats.send("Hi", expect=502))["message"]


@pytest.mark.parametrize(
    ("stream", "cause"),
    [
        (Stream(HALF, broken=True), "broke off"),
        (Stream(HALF), "broke off"),
        (Stream([*HALF, {"error": {"message": "Overloaded."}}, "[DONE]"]), "Overloaded."),
        (Stream([*HALF, "{not json"]), "not a chat completion"),
    ],
)
def test_a_broken_stream_ends_in_an_error_and_its_retry_is_stored_once(chats, stream, cause):
    chats.model.script = lambda call: stream
    *begun, last = map(json.loads, chats.send("Hi", stream=True).events)
    assert begun == HALF
    assert cause in last["error"]["message"]
    assert chats.stored() == []
    assert chats.api.get("/agents/support/usage")["days"][0]["output_tokens"] > 0
    chats.model.script = lambda call: "Whole"
    assert chats.send("Hi", stream=True).events[-1] == "[DONE]"
    assert chats.texts() == ["Hi", "Whole"]


@pytest.mark.parametrize("ending", [[chunk("stop")], ["[DONE]"], [chunk("length"), "[DONE]"]])
def test_either_ending_completes_a_stream_and_other_choices_are_left_out(chats, ending):
    other = chunk() | {"choices": [{"index": 1, "delta": {"content": "other"}, "finish_reason": "stop"}]}
    chats.model.script = lambda call: Stream([*HALF, other, chunk(content=" day\0"), *ending])
    assert chats.send("Hi", stream=True).events[-1] == "[DONE]"
    assert chats.texts() == ["Hi", "Half a day\ufffd"]
