import pytest

from tests.tables import unchanged

SUMMARY = "generic-summary-generation"
FACTS = ["profile-extraction", "event-extraction", "behavior-extraction", "skill-extraction"]
NO_SOURCES = {"agent_summary": None, "conversation_summary": None, "facts": []}


def create(api, **fields):
    return api.post("/agents", {"id": "sales", **fields})


def test_an_id_is_enough_and_gives_the_defaults(api):
    agent = create(api)
    assert (agent["name"], agent["provider"], agent["sources"]) == ("sales", None, NO_SOURCES)
    main = {"segment_size": 10, "overlap": 0.2, "max_window_size": 20, "top_k": 5, "include_agent_messages": True}
    main |= {"enable_agent_summary": False, "enable_conversation_summary": False}
    assert main.items() <= agent["configuration"].items()
    assert api.get("/agents")["results"] == [agent] == [api.get("/agents/sales")]


def test_what_was_read_can_be_sent_back(api, agent):
    read = api.get("/agents/support")
    assert api.patch("/agents/support", read) == read
    assert api.post("/agents", read | {"id": "copy"}) == read | {"id": "copy"}


def test_an_id_is_taken_once_in_a_workspace(api, outsider_api):
    create(api)
    with unchanged():
        assert "already exists" in api.post("/agents", {"id": "sales"}, expect=409)["error"]["message"]
    create(outsider_api)


def test_a_patch_merges_objects_takes_null_as_a_value_and_replaces_lists(api, agent):
    before = api.configure(top_k=9)
    after = api.patch(
        "/agents/support",
        {"configuration": {"max_window_size": None}, "sources": {"agent_summary": None, "facts": FACTS[1:2]}},
    )
    assert after == before | {
        "configuration": before["configuration"] | {"max_window_size": None},
        "sources": {"agent_summary": None, "conversation_summary": SUMMARY, "facts": FACTS[1:2]},
    }


def test_a_budget_is_replaced_whole(api, agent):
    budget = {"system": 0.1, "knowledge": 0.2, "history": 0.3, "input": 0.3, "response": 0.1}
    assert api.configure(budget=budget)["configuration"]["budget"] == budget
    error = api.patch("/agents/support", {"configuration": {"budget": {"system": 0.1}}}, expect=400)["error"]
    assert "configuration.budget.history" in error["fields"]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("id", "two words"),
        ("id", None),
        ("name", 5),
        ("provider", "missing"),
        ("sources.facts", ["missing"]),
        ("sources.facts", [SUMMARY]),
        ("sources.agent_summary", FACTS[0]),
        ("configuration", None),
        ("configuration.overlap", 1.5),
        ("configuration.overlap", "20%"),
        ("configuration.segment_size", 0),
        ("configuration.top_k", True),
        ("configuration.topk", 5),
        ("configuration.recent_messages", 10),
        ("configuration.encoding", "gpt2"),
        ("configuration.budget", dict.fromkeys(("system", "knowledge", "history", "input", "response"), 0.3)),
        ("session.timeout_minutes", 0),
        ("retention.summaries_days", -1),
        ("memory.type", "forever"),
    ],
)
def test_a_bad_value_is_named_and_changes_nothing(api, agent, field, value):
    for name in reversed(field.split(".")):
        value = {name: value}
    with unchanged():
        assert list(api.post("/agents", {"id": "sales"} | value, expect=400)["error"]["fields"]) == [field]
        assert list(api.patch("/agents/support", value, expect=400)["error"]["fields"]) == [field]


@pytest.mark.parametrize(
    ("preset", "summary", "long_term", "values"),
    [
        ("conversation", False, False, {"max_window_size": 20}),
        ("summary", True, False, {"max_window_size": 20, "skip_summarized": True}),
        ("long_term", False, True, {"max_window_size": 20, "max_facts": 50}),
        ("hybrid", True, True, {"max_window_size": 15, "summarize_after": 20}),
    ],
)
def test_a_preset_selects_and_switches_on_what_it_needs(api, agent, preset, summary, long_term, values):
    toggles = {"enable_conversation_summary": summary, "enable_agent_summary": long_term, "recall_messages": long_term}
    block = {"memory": {"type": preset}}
    for result in (create(api, **block), api.patch("/agents/support", block)):
        assert (toggles | values).items() <= result["configuration"].items()
        assert result["sources"] == {
            "agent_summary": SUMMARY if long_term else None,
            "conversation_summary": SUMMARY if summary else None,
            "facts": FACTS if long_term else [],
        }
        assert "memory" not in result


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        (
            {"type": "conversation", "max_messages": 7, "max_tokens": 900},
            {"max_window_size": 7, "max_history_tokens": 900},
        ),
        (
            {"type": "summary", "recent_messages": 2, "summary_max_tokens": 80, "summarize_after": 4},
            {"recent_messages": 2, "summary_max_tokens": 80, "summarize_after": 4},
        ),
        (
            {
                "type": "long_term",
                "store_preferences": False,
                "store_facts": True,
                "max_facts": 9,
                "retention_days": 90,
            },
            {"store_preferences": False, "store_facts": True, "max_facts": 9, "long_term_memory_days": 90},
        ),
        (
            {
                "type": "hybrid",
                "conversation": {"max_messages": 12},
                "summary": {"enabled": True, "summarize_after": 30},
                "long_term": {"enabled": True, "store_preferences": False},
            },
            {"max_window_size": 12, "summarize_after": 30, "store_preferences": False, "enable_agent_summary": True},
        ),
        ({"type": "hybrid", "summary": {"enabled": False}}, {"enable_conversation_summary": False}),
    ],
)
def test_a_memory_blocks_own_values_win(api, block, expected):
    agent = create(api, memory=block)
    assert expected.items() <= (agent["configuration"] | agent["retention"]).items()


def test_other_fields_win_over_the_memory_block(api):
    agent = create(api, configuration={"max_window_size": 3}, sources={"facts": []}, memory={"type": "hybrid"})
    assert (agent["configuration"]["max_window_size"], agent["sources"]["facts"]) == (3, [])
    assert agent["sources"]["agent_summary"] == SUMMARY
