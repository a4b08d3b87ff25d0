"""Faults that users of other memory services reported, against a real service, its workers and a scripted model."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.model_server import completion, fact
from tests.service import wait_until


def texts(facts):
    return sorted(each["text"] for each in facts)


def tell(live, *said, **where):
    live.say(*said, flush=True, **where)
    assert live.settle()["failed"] == 0


def deliver_again(live):
    """Hands every owed job to the broker once more, as a broker that redelivers would."""
    sends = "; ".join(f"broker.send({job['id']}, {job['kind']!r})" for job in live.jobs(kind="extract"))
    assert sends
    script = f"import console.celery; from memory.jobs import broker; {sends}; broker.flush()"
    assert live.service.run("shell", "-c", script).returncode == 0


def test_one_fact_from_two_arrivals_at_once_and_a_job_delivered_twice(live, model):
    model.gate.clear()
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: live.say("I like coffee", conversation=name, flush=True), ["one", "two"]))
    wait_until(lambda: model.calls, "the first call")
    deliver_again(live)
    model.gate.set()
    live.settle()
    [coffee] = live.facts()
    assert sorted(each["conversation_id"] for each in coffee["evidence"]) == ["one", "two"]
    assert len(model.calls) == 2


def test_one_fact_by_api_by_extraction_and_in_two_overlapping_segments(live, model):
    live.configure(segment_size=4, overlap=0.5)
    added = live.post(f"/agents/{live.agent}/memory/users/ada/facts", {"text": "The user likes coffee."})
    wordings = iter(["The user likes coffee", "The user is fond of coffee"])
    model.script = lambda call: {"facts": [fact(call, next(wordings), "I like coffee")]}
    stored = live.say("Good morning, Sam.", "Morning.", "I like coffee", "Noted.", "Book a table.", "Booked.")
    live.settle()
    assert [call.texts.count("I like coffee") for call in model.calls] == [1, 1]
    [coffee] = live.facts(superseded=True)
    assert coffee["id"] == added["id"]
    assert [each["message_id"] for each in coffee["evidence"]] == [stored[2]["id"]]


def test_a_newer_fact_supersedes_the_one_that_it_contradicts(live, model):
    tell(live, "My team is Ajax")
    said = "I have switched to PSV"
    model.script = lambda call: {"facts": [fact(call, said, said, replaces=[call.id_of("Ajax", "known_facts")])]}
    tell(live, said, conversation="later")
    ajax, psv = live.facts(superseded=True)
    assert live.facts() == [psv]
    assert (ajax["superseded_by"], ajax["valid_until"]) == (psv["id"], psv["valid_from"])
    live.configure(recall_messages=False)
    shown = json.dumps(live.context(user_id="ada", input="Which team do I support?")["messages"])
    assert "PSV" in shown
    assert "Ajax" not in shown


@pytest.mark.parametrize(
    ("third", "replaced"),
    [("I like coffee", []), ("I moved to Lisbon", []), ("I no longer like tea", ["I like tea"])],
)
def test_a_fact_said_to_replace_everything_leaves_unrelated_ones_and_can_be_undone(live, model, third, replaced):
    tell(live, "I like tea", "Noted.", "I like hiking")
    model.script = lambda call: {
        "facts": [fact(call, third, third, replaces=[each["id"] for each in call.data["known_facts"]])]
    }
    tell(live, third, conversation="later")
    gone = [each for each in live.facts(superseded=True) if each["valid_until"]]
    assert texts(gone) == replaced
    for each in gone:
        live.post(f"/agents/{live.agent}/memory/users/ada/facts/{each['id']}/restore", expect=200)
    assert texts(live.facts()) == sorted(["I like tea", "I like hiking", third])


def test_a_repeated_prompt_and_heartbeats_give_no_facts(live, model):
    model.script = lambda call: {"facts": [fact(call, f"The user says {text}", text) for text in call.texts]}
    prompt = {"role": "system", "content": "I am a helpful assistant and I love trains."}
    tell(live, *[prompt, {"role": "user", "content": "ping"}, {"role": "assistant", "content": "ok"}] * 50)
    assert (live.facts(), model.calls) == ([], [])
    tell(live, "I keep bees", "ok")
    assert texts(live.facts()) == ["The user says I keep bees"]


def test_our_context_posted_back_adds_no_fact_and_no_evidence(live):
    tell(live, "I have a greyhound called Biscuit", "A fine name.", "I live in Porto", "Lovely.")
    before = live.facts()
    assert len(before) == 2
    for _ in range(20):
        context = live.context(user_id="ada", conversation_id="c1")["messages"]
        assert "Biscuit" in context[0]["content"]
        tell(live, *context)
    assert live.facts() == before


def test_a_fact_whose_quote_is_in_no_message_is_dropped_and_the_others_are_kept(live, model):
    model.script = lambda call: {
        "facts": [
            fact(call, "The user owns a yacht", "I own a yacht"),
            fact(call, "The user keeps bees", "i KEEP  bees."),
        ]
    }
    tell(live, "Well, I keep bees in the garden.")
    [bees] = live.facts()
    assert (bees["text"], bees["evidence"][0]["quote"]) == ("The user keeps bees", "I keep bees")


@pytest.mark.parametrize(
    "wrapping",
    [
        "```json\n%s\n```",
        "Here are the facts that I found: %s Anything else?",
        '<think>Perhaps {"facts": []} will do. No.</think>\n%s',
        'Perhaps {"facts": []} will do. No.</think>\n```\n%s\n```',
    ],
)
def test_json_is_read_whatever_surrounds_it_and_its_strings_are_unchanged(live, model, wrapping):
    said = 'I type ```json and <think>{"a": 1}</think> all day'
    model.script = lambda call: wrapping % json.dumps({"facts": [fact(call, said, said)]})
    tell(live, said)
    assert texts(live.facts()) == [said]


@pytest.mark.parametrize(("finish_reason", "cause"), [("length", "cut off"), ("stop", "not the JSON")])
def test_cut_off_json_is_a_visible_failure_that_is_retried(live, model, finish_reason, cause):
    faithful = model.script
    model.script = lambda call: completion(json.dumps(faithful(call))[:-9], finish_reason)
    live.say("I keep bees", flush=True)
    assert live.settle()["failed"] == 1
    [job] = live.jobs(state="failed")
    assert cause in job["error"]
    assert (len(model.calls), live.facts()) == (5, [])
    model.script = faithful
    live.post(f"/jobs/{job['id']}/retry", expect=202)
    assert live.settle()["failed"] == 0
    assert texts(live.facts()) == ["I keep bees"]


def test_a_replaced_id_that_does_not_exist_or_is_another_users_is_ignored(live, model):
    tell(live, "I live in Porto", user="bea", conversation="hers")
    [hers] = live.facts("bea")
    said = "I live in Berlin now"
    model.script = lambda call: {"facts": [fact(call, said, said, replaces=["F1", "F99", hers["id"], 1], same_as="F1")]}
    tell(live, said)
    assert texts(live.facts()) == [said]
    assert live.facts("bea") == [hers]


def test_last_week_is_counted_from_when_the_message_was_sent(live, model):
    wrong = [{"name": "date", "value": "2026-12-18"}]
    model.script = lambda call: {
        "facts": [
            fact(call, "The user went to Porto", "I went to Porto", definition="event-extraction", attributes=wrong)
        ]
    }
    tell(live, {"role": "user", "content": "I went to Porto last week", "created_at": "2023-05-24T10:00:00Z"})
    [trip] = live.facts()
    assert "2023-05-15" <= trip["attributes"]["date"] <= "2023-05-21"
    assert model.calls[0].data["messages"][0]["sent"] == "2023-05-24 Wednesday"


def test_unstorable_characters_in_the_models_reply_are_replaced(live, model):
    model.script = lambda call: {"facts": [fact(call, "The user keeps \0 bees \ud83d", "I keep bees")]}
    tell(live, "I keep bees")
    assert texts(live.facts()) == ["The user keeps \ufffd bees \ufffd"]
