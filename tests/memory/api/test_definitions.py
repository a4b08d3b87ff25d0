import pytest

from tests.tables import unchanged

PETS = {"id": "pets", "instructions": "Note pets.", "examples": ["I have a dog."], "attributes": [{"name": "species"}]}


def test_every_workspace_has_five_that_are_read_only_and_can_be_copied(api):
    defaults = api.get("/definitions")["results"]
    assert [each["id"] for each in defaults] == [
        "generic-summary-generation",
        *(f"{kind}-extraction" for kind in ("profile", "event", "behavior", "skill")),
    ]
    for each in defaults:
        with unchanged():
            api.patch(f"/definitions/{each['id']}", {"name": "Mine"}, expect=409)
            api.delete(f"/definitions/{each['id']}", expect=409)
        copy = each | {"id": f"my-{each['id']}"}
        assert api.post("/definitions", copy) == copy | {"read_only": False}


def test_a_patch_replaces_lists_and_keeps_the_rest(api):
    created = api.post("/definitions", PETS)
    api.post("/definitions", PETS, expect=409)
    changes = {"examples": ["I have a cat."]}
    assert api.patch("/definitions/pets", changes) == created | changes == api.get("/definitions/pets")


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"id": "animals"}, "id"),
        ({"kind": "summary", "attributes": []}, "kind"),
        ({"instructions": " ", "examples": []}, "instructions"),
        ({"attributes": [{"name": "age"}, {"name": "age"}]}, "attributes"),
        ({"attributes": [{"name": "age", "type": "colour"}]}, "attributes.0.type"),
    ],
)
def test_a_bad_change_is_named(api, changes, field):
    api.post("/definitions", PETS)
    with unchanged():
        assert list(api.patch("/definitions/pets", changes, expect=400)["error"]["fields"]) == [field]


@pytest.mark.parametrize(
    ("kind", "sources"),
    [
        ("facts", {"facts": ["own"]}),
        ("summary", {"agent_summary": "own"}),
        ("summary", {"conversation_summary": "own"}),
    ],
)
def test_one_in_use_cannot_be_deleted(api, kind, sources):
    api.post("/definitions", {"id": "own", "kind": kind, "instructions": "Note pets."})
    api.post("/agents", {"id": "sales", "sources": sources})
    assert "sales" in api.delete("/definitions/own", expect=409)["error"]["message"]
    api.delete("/agents/sales")
    api.delete("/definitions/own")
    api.get("/definitions/own", expect=404)


def test_another_workspaces_definition_cannot_be_selected(api, outsider_api):
    api.post("/definitions", PETS)
    outsider_api.post("/agents", {"id": "sales", "sources": {"facts": ["pets"]}}, expect=400)
