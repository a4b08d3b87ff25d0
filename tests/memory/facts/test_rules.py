"""Evidence, Once, Change, Time and People win, with a provider."""

import json

import pytest

from memory.extraction.quotes import Quotable
from memory.models import Job
from tests.api import work
from tests.model_server import fact

pytestmark = pytest.mark.usefixtures("provided")
FACTS = "/agents/support/memory/users/ada/facts"


def tell(api, *said, **where):
    stored = api.say(*said, flush=True, **where)
    work()
    return stored


def at(text, time):
    return {"role": "user", "content": text, "created_at": time}


def replacing_all(call):
    return {
        "facts": [fact(call, call.texts[0], call.texts[0], replaces=[each["id"] for each in call.data["known_facts"]])]
    }


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ("i don't  like\nart", "I don’t like art"),
        ('"I don’t like art."', "I don’t like art"),
        ("STRASSE", "Straße"),
        ("北京", "北京"),
        ("tart", None),
        ("like", "like"),
        (" . ", None),
        ("I like art", None),
    ],
)
def test_a_quote_is_the_messages_own_words(quote, found):
    assert Quotable("Start: I don’t like art, in the Straße or 在北京.").locate(quote) == found


def test_typed_attributes_are_kept_only_where_declared_and_of_their_type(api, model):
    types = {"legs": "number", "good": "boolean", "born": "date", "breed": "string", "kilos": "number"}
    declared = [{"name": name, "type": kind} for name, kind in types.items()]
    api.post("/definitions", {"id": "pets", "instructions": "Note pets.", "attributes": declared})
    api.patch("/agents/support", {"sources": {"facts": ["pets"]}})
    given = {"legs": "4", "good": "Yes", "born": "2020-02", "breed": "greyhound", "kilos": "NaN", "owner": "Ada"}
    pairs = [{"name": name, "value": value} for name, value in given.items()]
    model.on("facts", lambda call: {"facts": [fact(call, "The user has a dog", "greyhound", attributes=pairs)]})
    tell(api, "I have a greyhound")
    assert api.facts()[0]["attributes"] == {"legs": 4, "good": True, "born": "2020-02-01", "breed": "greyhound"}


@pytest.mark.parametrize("facts", [None, "none", ["bees"], [{"fact": "bees"}], [{"text": "x", "definition": "other"}]])
def test_a_reply_with_nothing_readable_is_a_failure_and_not_no_facts(api, model, facts):
    model.on("facts", lambda call: {"facts": facts})
    tell(api, "I keep bees")
    assert "do not follow the schema" in Job.objects.get(kind="extract").error


def test_one_malformed_fact_does_not_cost_the_others(api, model):
    model.on("facts", lambda call: {"facts": [{"text": None}, fact(call, "The user keeps bees", "keep bees")]})
    tell(api, "I keep bees")
    assert api.fact_texts() == ["The user keeps bees"]


def test_the_same_fact_in_other_words_gains_evidence_unless_the_two_are_far_apart(api, model):
    tell(api, "I like coffee")
    model.on("facts", lambda call: {"facts": [fact(call, call.texts[0], call.texts[0], same_as="F1")]})
    tell(api, "I really enjoy a coffee", conversation="c2")
    tell(api, "I drive a lorry", conversation="c3")
    assert [(each["text"], len(each["evidence"])) for each in api.facts()] == [
        ("I like coffee", 2),
        ("I drive a lorry", 1),
    ]


def test_an_agent_that_repeats_a_recalled_fact_adds_no_evidence(api, model):
    tell(api, "I like coffee")
    model.on("facts", lambda call: {"facts": [fact(call, "The user likes coffee", "you like coffee")]})
    tell(api, "Recommend a drink.", "Since you like coffee, try a cortado.", conversation="c2")
    assert [len(each["evidence"]) for each in api.facts()] == [1]


def test_history_that_arrives_late_does_not_replace_what_was_said_after_it(api, model):
    tell(api, at("I live in Berlin", "2024-01-01"))
    model.on("facts", replacing_all)
    tell(api, at("I live in Porto", "2020-01-01"), conversation="imported")
    assert api.fact_texts() == ["I live in Berlin"]
    assert api.fact_texts(superseded=True) == ["I live in Berlin", "I live in Porto"]


def test_a_user_with_many_facts_has_the_relevant_one_shown_to_the_model(api, model):
    api.post(FACTS, {"text": "The user lives in Porto"})
    for number in range(40):
        api.post(FACTS, {"text": f"The user collects stamps of series {number}"})
    work()
    tell(api, "I live in Berlin now")
    [call] = model.calls_for("facts")
    assert call.id_of("Porto", "known_facts")
    assert len(call.data["known_facts"]) <= 30


def test_yesterday_is_the_users_yesterday(api, model):
    api.patch("/agents/support/memory/users/ada", {"user": {"timezone": "Pacific/Auckland"}})
    model.on(
        "facts", lambda call: {"facts": [fact(call, "The user ran", "ran a marathon", definition="event-extraction")]}
    )
    tell(api, at("Guess what. Yesterday I ran a marathon. Next week I rest.", "2023-05-24T20:00:00Z"))
    assert api.facts()[0]["attributes"] == {"date": "2023-05-24"}


@pytest.mark.parametrize("edit", ["correct", "forget"])
def test_what_a_person_corrected_or_forgot_is_not_brought_back(api, model, edit):
    api.configure(segment_size=4, overlap=0.5, max_window_size=1)
    api.say("Good morning, Sam.", "Morning.", "I live in Oporto", "Noted.")
    work()
    [wrong] = api.facts()
    assert "Oporto" in json.dumps(api.context(user_id="ada", input="Where do I live?"))
    if edit == "correct":
        api.patch(f"{FACTS}/{wrong['id']}", {"text": "The user lives in Braga"})
    else:
        api.delete(f"{FACTS}/{wrong['id']}")
    model.calls.clear()
    tell(api, "Book a table.", "Booked.")
    assert model.calls_for("facts")
    assert "Oporto" not in str([call.body for call in model.calls])
    assert api.fact_texts() == (["The user lives in Braga"] if edit == "correct" else [])
    assert "Oporto" not in json.dumps(api.context(user_id="ada", conversation_id="c1", input="Where do I live?"))
