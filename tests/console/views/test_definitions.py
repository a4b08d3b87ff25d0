import pytest
from pytest_django.asserts import assertContains, assertRedirects

from agents import agents, definitions


@pytest.fixture
def orders(actor):
    data = {"id": "orders", "instructions": "Extract orders.", "attributes": [{"name": "total", "type": "number"}]}
    return definitions.create_definition(actor=actor, data=data)


def as_shown(page):
    return {field.name: field.value() or "" for field in page.context["form"]} | {
        row[1].name: row[1].value() or "string" for row in page.context["form"].attribute_rows()
    }


@pytest.mark.parametrize("slug", ["event-extraction", "generic-summary-generation"])
def test_a_duplicate_saved_untouched_is_an_editable_copy(console, actor, slug):
    url = f"/definitions/{slug}/duplicate"
    assertRedirects(console.post(url, as_shown(console.get(url))), f"/definitions/{slug}-copy")
    original = definitions.describe(definitions.get_definition(actor, slug))
    copy = definitions.describe(definitions.get_definition(actor, f"{slug}-copy"))
    assert copy == original | {"id": f"{slug}-copy", "name": f"{original['name']} copy", "read_only": False}


def test_editing_reads_examples_by_line_and_drops_emptied_attributes(console, orders):
    typed = {"name": "Orders", "examples": " I bought a bell.\r\n\r\nI paid.\r\n"}
    console.post("/definitions/orders/edit", typed | {"attribute_2_name": "due", "attribute_2_type": "date"})
    orders.refresh_from_db()
    assert orders.examples == ["I bought a bell.", "I paid."]
    assert orders.attributes == [{"name": "due", "type": "date", "description": ""}]


@pytest.mark.parametrize(
    ("typed", "field"),
    [
        ({"instructions": " "}, "instructions"),
        ({"examples": "x" * 501}, "examples"),
        ({"attribute_1_name": "two words", "attribute_1_type": "date"}, "attribute_1_name"),
        ({"attribute_1_description": "Has no name.", "attribute_1_type": "date"}, "attribute_1_name"),
    ],
)
def test_a_mistake_is_shown_beside_its_field(console, typed, field):
    response = console.post("/definitions/_new", {"name": "Orders", "kind": "facts", "instructions": "Go."} | typed)
    assertContains(response, f'id="id_{field}_error"', status_code=400)
    assert console.get("/definitions/orders").status_code == 404


@pytest.mark.parametrize("action", ["edit", "delete"])
def test_a_default_is_read_only(console, actor, action):
    response = console.post(f"/definitions/skill-extraction/{action}", {"name": "Mine", "instructions": "Go."})
    assertContains(response, "read-only", status_code=400)
    assert definitions.get_definition(actor, "skill-extraction").name == "Skill Extraction"


def test_a_definition_is_deleted_only_when_no_agent_uses_it(console, actor, orders):
    agents.create_agent(actor=actor, data={"id": "shop", "name": "Bike Shop", "sources": {"facts": ["orders"]}})
    assertContains(console.post("/definitions/orders/delete"), "Bike Shop", status_code=400)
    agents.update_agent(actor=actor, slug="shop", data={"sources": {"facts": []}})
    assertRedirects(console.post("/definitions/orders/delete"), "/definitions")
    assert console.get("/definitions/orders").status_code == 404


def test_another_workspace_finds_no_definition(console, outsider, orders):
    for action in ("", "/edit", "/duplicate", "/delete"):
        assert console.get(f"/definitions/orders{action}").status_code == 200
        assert outsider.post(f"/definitions/orders{action}").status_code == 404
