"""The indexes in a process's memory."""

import subprocess

import httpx

from memory.recall.cache import indexes
from tests.api import work
from tests.calls import LiveApi
from tests.service import MANAGE, free_port, wait_until


def found(api, query, user="ada"):
    return {each["text"] for each in api.recall(query, user=user, kinds=["message"])}


def test_the_indexes_stay_within_their_bytes_and_an_evicted_user_is_read_again(api, agent, settings):
    settings.INDEX_CACHE_BYTES = 1  # Only the last index stays, which gives the size of one.
    for number in range(20):
        api.say(f"My lucky number is {number}.", conversation=f"c{number}", user=f"u{number}")
    work()
    found(api, "lucky", "u0")
    one = indexes.nbytes
    settings.INDEX_CACHE_BYTES = room = int(5.5 * one)
    for number in [*range(20), 0]:
        assert found(api, "lucky", f"u{number}") == {f"My lucky number is {number}."}
        assert 0 < indexes.nbytes <= room
    assert round(indexes.nbytes / one) == 5


def test_an_index_that_grew_in_steps_ranks_as_a_fresh_one(api, agent, settings):
    for number, text in enumerate(["I keep bees.", "Nice.", "The hive swarmed in May.", "I sell honey."] * 3):
        api.say(f"{text} ({number})", conversation=f"c{number % 2}", flush=True)
        api.recall("bees")
        work()
    grown = api.recall("what do my bees make?", top_k=20)
    settings.INDEX_CACHE_BYTES = 1
    api.say("Hello", conversation="other", user="bo")
    api.recall("hello", user="bo")
    assert api.recall("what do my bees make?", top_k=20) == grown


def test_a_second_process_sees_each_write_forgetting_and_erasure_at_once(live):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with (
        subprocess.Popen([*MANAGE, "web", "--port", str(port)], env=live.service.env) as process,
        httpx.Client(
            base_url=f"{url}/api/v1", headers=live.client.headers, transport=httpx.HTTPTransport(retries=8), timeout=60
        ) as client,
    ):
        try:
            wait_until(lambda: client.get("/key").is_success, "the second web process")
            other = LiveApi(live.service, client)
            other.agent = live.agent
            live.say("The word is pelican.")
            assert found(other, "word") == {"The word is pelican."}
            [heron] = live.say("The word is heron.")
            assert found(other, "word") == {"The word is pelican.", "The word is heron."}
            live.delete(f"/agents/{live.agent}/conversations/c1/messages/{heron['id']}")
            assert found(other, "word") == {"The word is pelican."}
            live.delete(f"/agents/{live.agent}/memory/users/ada", expect=202)
            assert (
                "pelican"
                not in client.post(f"/agents/{live.agent}/memory/users/ada/recall", json={"query": "word"}).text
            )
            live.settle()
            live.say("The word is stork.", conversation="c2")
            assert found(other, "word") == {"The word is stork."}
        finally:
            process.terminate()


def test_an_erased_users_index_is_dropped_though_nobody_searches_it_again(api, agent):
    indexes.drop_stale()
    api.say("I keep bees.", conversation="bos", user="bo")
    api.recall("bees", user="bo")
    without_ada = indexes.nbytes
    api.say("I keep an axolotl.")
    api.recall("axolotl")
    assert indexes.nbytes > without_ada
    api.ask("erasure")
    indexes.drop_stale()
    assert indexes.nbytes == without_ada
