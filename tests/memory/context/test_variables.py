import pytest

from memory.context import variables

VALUES = variables.scope(
    {"id": "ada", "name": "{{user.email}}", "email": "ada@example.com"},
    {"team": {"size": 3, "tags": ["a", "b"]}, "vip": False, "preferences": {"units": "metric"}},
    {"tone": "dry"},
)


@pytest.mark.parametrize(
    ("prompt", "filled"),
    [
        ("{{user.id}} {{ user.email }}", "ada ada@example.com"),
        ("{{user.name}}", "{{user.email}}"),
        ("{{user_attributes.team.size}} {{user_attributes.team.tags.1}} {{user_attributes.vip}}", "3 b false"),
        ("{{user_attributes.team.tags}}", '["a", "b"]'),
        ("{{preferences.tone}} {{user_attributes.preferences.tone}}", "dry dry"),
        ("{{user_attributes.preferences.units}}", "metric"),
        ('{{ 7*7 }} {% raw %} {"a": {"b": 1}}', '{{ 7*7 }} {% raw %} {"a": {"b": 1}}'),
    ],
)
def test_values_are_looked_up_once(prompt, filled):
    assert variables.render(prompt, VALUES) == (filled, [])


def test_a_missing_value_is_empty_and_listed_once():
    prompt = "[{{user.plan}}{{user.plan}}{{user.id.__class__}}]"
    assert variables.render(prompt, VALUES) == ("[]", ["user.plan", "user.id.__class__"])


def test_every_profile_field_reaches_the_prompt(api, agent):
    names = ["id", "name", "email", "plan", "timezone", "language", "created_at", "nickname"]
    api.patch("/agents/support", {"system_prompt": "|".join(f"{{{{user.{name}}}}}" for name in names)})
    user = {"name": "Ada", "email": "a@example.com", "plan": "pro", "timezone": "Europe/Lisbon", "language": "pt"}
    api.patch("/agents/support/memory/users/ada", {"user": user | {"created_at": "2020-01-02T03:04:05Z"}})
    context = api.context(user_id="ada")
    assert context["messages"][0]["content"] == "ada|Ada|a@example.com|pro|Europe/Lisbon|pt|2020-01-02T03:04:05+00:00|"
    assert context["warnings"] == ["{{user.nickname}} has no value."]
