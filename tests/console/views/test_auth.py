import pytest
from django.contrib.auth.models import User
from django.test import Client
from pytest_django.asserts import assertContains, assertNotContains, assertRedirects

from agents import members
from agents.models import Member
from agents.workspaces import ensure_workspace

pytestmark = pytest.mark.django_db

PASSWORD = "a long walk by the canal"


def set_up(client, token=None, **changes):
    typed = {"email": "Olive@Example.org", "password": PASSWORD, "repeat": PASSWORD} | changes
    return client.post(f"/setup/{token or members.setup_token()}", typed)


def test_the_setup_link_creates_and_signs_in_the_owner_once(client):
    token = members.setup_token()
    assertRedirects(set_up(client, token), "/")
    assert set_up(Client(), token, email="second@example.org").status_code == 404
    assert [member.account.email for member in Member.objects.all()] == ["olive@example.org"]


def test_a_wrong_setup_link_creates_nobody(client):
    assert set_up(client, "wrong").status_code == 404
    assert not User.objects.exists()


@pytest.mark.parametrize(
    ("changes", "field"),
    [({"email": "olive"}, "email"), ({"password": "123", "repeat": "123"}, "password"), ({"repeat": "x"}, "repeat")],
)
def test_a_mistake_in_the_setup_is_shown_beside_its_field(client, changes, field):
    assertContains(set_up(client, **changes), f'id="id_{field}_error"', status_code=400)
    assert not User.objects.exists()


def test_signing_in_and_out(client):
    set_up(Client())
    assertRedirects(client.get("/keys"), "/sign-in?next=/keys")
    assertContains(client.post("/sign-in", {"username": "olive@example.org", "password": "no"}), "is wrong")
    typed = {"username": " OLIVE@example.org ", "password": PASSWORD, "next": "/keys"}
    assertRedirects(client.post("/sign-in", typed), "/keys")
    client.post("/sign-out")
    assert client.get("/keys").status_code == 302


def test_sign_in_points_to_the_setup_link_without_revealing_it(client):
    page = client.get("/sign-in")
    assertContains(page, "set-up link")
    assertNotContains(page, members.setup_token())
    set_up(Client())
    assertNotContains(client.get("/sign-in"), "set-up link")


def test_changing_the_password_keeps_this_browser_and_signs_out_the_others(client):
    set_up(client)
    other = Client()
    other.login(username="olive@example.org", password=PASSWORD)
    new = {"password": "another long walk", "repeat": "another long walk"}

    assertContains(client.post("/account", new | {"current": "no"}), "not your current password", status_code=400)
    assert other.get("/").status_code == 200

    assertRedirects(client.post("/account", new | {"current": PASSWORD}), "/account")
    assert other.get("/").status_code == 302
    assert other.login(username="olive@example.org", password="another long walk")


def test_a_member_switches_only_among_their_own_workspaces(client):
    ensure_workspace(slug="second")
    set_up(client)
    ensure_workspace(slug="foreign")
    assertContains(client.get("/"), "the Default workspace")
    client.post("/account/workspace", {"workspace": "second"})
    assert client.post("/account/workspace", {"workspace": "foreign"}).status_code == 404
    assertContains(client.get("/"), "the Second workspace")
