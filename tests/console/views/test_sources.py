import pytest
from pytest_django.asserts import assertContains, assertNotContains, assertRedirects

from agents import agents, definitions

URL = "/agents/plain/sources"
SUMMARY = "generic-summary-generation"


@pytest.fixture
def sources(actor):
    agents.create_agent(actor=actor, data={"id": "plain"})
    return lambda: agents.describe(agents.get_agent(actor, "plain"))["sources"]


def test_facts_take_any_number_and_a_repeated_move_is_harmless(console, sources):
    for slug in ("profile-extraction", "skill-extraction", "skill-extraction"):
        assertRedirects(console.post(URL, {"tag": "facts", "add": slug}), f"{URL}#facts")
    assert sources()["facts"] == ["profile-extraction", "skill-extraction"]
    console.post(URL, {"tag": "facts", "remove": "profile-extraction"})
    assert sources()["facts"] == ["skill-extraction"]


def test_a_summary_takes_one_and_the_newer_replaces_it(console, actor, sources):
    definitions.create_definition(actor=actor, data={"id": "short", "kind": "summary", "instructions": "Be short."})
    console.post(URL, {"tag": "agent_summary", "add": SUMMARY})
    console.post(URL, {"tag": "agent_summary", "add": "short"})
    console.post(URL, {"tag": "agent_summary", "remove": SUMMARY})
    assert sources() == {"agent_summary": "short", "conversation_summary": None, "facts": []}
    console.post(URL, {"tag": "agent_summary", "remove": "short"})
    assert sources()["agent_summary"] is None


def test_htmx_gets_only_the_tag_that_changed(console, sources):
    fragment = console.post(URL, {"tag": "facts", "add": "skill-extraction"}, headers={"HX-Request": "true"})
    assertContains(fragment, 'name="remove" value="skill-extraction"')
    assertNotContains(fragment, "Agent Summary")


@pytest.mark.parametrize(
    ("move", "cause"),
    [
        ({"tag": "facts", "add": SUMMARY}, "is a summary definition"),
        ({"tag": "facts", "add": "gone"}, "There is no definition"),
        ({"tag": "other", "add": SUMMARY}, "Use one of"),
    ],
)
def test_an_impossible_move_names_its_cause_and_changes_nothing(console, sources, move, cause):
    before = sources()
    assertContains(console.post(URL, move), cause, status_code=400)
    assert sources() == before


@pytest.mark.parametrize("tab", ["sources", "configuration"])
@pytest.mark.parametrize("tag", ["agent_summary", "conversation_summary"])
def test_both_tabs_point_out_a_summary_that_is_only_half_on(console, actor, sources, tab, tag):
    def page(selected, enabled):
        data = {"sources": {tag: selected}, "configuration": {f"enable_{tag}": enabled}}
        agents.update_agent(actor=actor, slug="plain", data=data)
        return console.get(f"/agents/plain/{tab}")

    label = tag.replace("_", " ").title()
    assertContains(page(SUMMARY, False), f"{label} is selected but switched off")
    assertContains(page(None, True), f"{label} is switched on but has no definition")
    assertNotContains(page(SUMMARY, True), "does not run")
    assertNotContains(page(None, False), "does not run")


def test_a_summary_that_truncation_overrides_is_not_shown_as_on(console, actor):
    data = {"id": "cut", "memory": {"type": "summary"}, "configuration": {"compaction": "truncate_oldest"}}
    agents.create_agent(actor=actor, data=data)
    assertContains(console.get("/agents/cut/sources"), "Not running")
