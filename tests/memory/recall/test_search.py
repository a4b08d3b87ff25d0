from tests.api import work


def texts(results):
    return [result["text"] for result in results]


def dated(text, day, **more):
    return {"role": "user", "content": text, "created_at": f"{day}T12:00:00Z", **more}


def test_a_message_is_found_by_keyword_at_once_and_by_meaning_once_embedded(api, agent):
    api.say("My greyhound is called Biscuit.", conversation="a")
    api.say("The invoice is overdue.", conversation="b")
    assert texts(api.recall("greyhounds", top_k=1)) == ["My greyhound is called Biscuit."]
    work()
    assert texts(api.recall("dog", top_k=1)) == ["My greyhound is called Biscuit."]
    assert texts(api.recall("unpaid bill", top_k=1)) == ["The invoice is overdue."]


def test_an_answer_is_found_through_its_question(api, agent):
    api.say("I cannot sign in.", "Which city were you born in?", "Porto", "Thanks.", "It works now.", "Good.")
    api.say("The invoice is overdue.", "It has been resent.", conversation="b")
    work()
    assert "Porto" in texts(api.recall("birth city", top_k=2, kinds=["message"]))


def test_a_named_speaker_or_date_decides_between_equals(api, agent):
    api.say(dated("I went hiking in Wales.", "2023-05-08", name="Ada"), conversation="a")
    api.say(dated("I went hiking in Spain.", "2023-09-01", name="Bo"), conversation="b")
    api.say(dated("The invoice is overdue.", "2023-01-01"), conversation="c")
    work()
    for query, place in [("Ada", "Wales"), ("Bo", "Spain"), ("in May 2023", "Wales"), ("on 1 Sept 2023", "Spain")]:
        assert place in api.recall(f"hiking {query}", top_k=1)[0]["text"]
    assert texts(api.recall("hiking", since="2023-06-01")) == ["I went hiking in Spain."]
    assert texts(api.recall("hiking", since="2023-02-01", until="2023-06-01")) == ["I went hiking in Wales."]


def test_users_and_agents_do_not_share_memory(api, agent):
    api.post("/agents", {"id": "sales"})
    api.say("The word is pelican.")
    api.say("The word is heron.", conversation="b", user="bo")
    api.say("The word is stork.", agent="sales")
    work()
    assert texts(api.recall("word")) == ["The word is pelican."]
