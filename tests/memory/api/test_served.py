"""What only a real web server shows: large bodies, raw paths and writers at once."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from urllib.parse import quote

import pytest

from tests.memory.api.test_ids import AWKWARD
from tests.service import Service

CONVERSATIONS = "/agents/support/conversations"
HELLO = {"role": "user", "content": "Hello"}


@pytest.fixture(scope="module")
def service():
    with Service() as service:
        yield service


@pytest.fixture(scope="module")
def rest(service):
    client = service.client()
    client.post("/agents", json={"id": "support"}).raise_for_status()
    return client


def stored(service):
    """Without the cache, where the scheduler keeps leaving signs of life."""
    return [row for row in service.dump().split("\n") if not row.startswith("agents_cacheentry\t")]


def at_once(count, send):
    barrier = Barrier(count)

    def wait_and_send(n):
        barrier.wait()
        return send(n)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(wait_and_send, range(count)))


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("mib", [10, 40])
def test_an_oversized_body_is_answered_and_changes_nothing(service, rest, mib, chunked):
    service.wait_idle(rest)
    before = stored(service)
    pieces = [b'{"user_id": "ada", "messages": [{"role": "user", "content": "Hello"}]}', *[b" " * 2**20] * mib]
    response = rest.post(f"{CONVERSATIONS}/large/messages", content=iter(pieces) if chunked else b"".join(pieces))
    assert response.status_code == 413
    assert "10,485,760" in response.json()["error"]["message"]
    assert stored(service) == before


def test_awkward_ids_survive_the_server_and_its_links(rest):
    for name in AWKWARD:
        path = f"{CONVERSATIONS}/{quote(name, safe='')}"
        rest.post(f"{path}/messages", json={"user_id": name, "messages": [HELLO, HELLO]}).raise_for_status()
        conversation = rest.get(path, params={"limit": 1}).json()
        assert conversation["id"] == name
        assert rest.get(conversation["next"]).json()["results"][0]["position"] == 2


def test_a_link_for_an_unlisted_host_name_says_what_to_set(rest):
    response = rest.get("/definitions?limit=1", headers={"Host": "memory.example.org"})
    assert response.status_code == 400
    assert "MEMORY_ALLOWED_HOSTS" in response.json()["error"]["message"]


@pytest.mark.parametrize("user", ["newcomer", None])
def test_twenty_writers_on_a_new_conversation_get_each_position_once(rest, user):
    path = f"{CONVERSATIONS}/crowd-{user}"

    def send(n):
        messages = [HELLO | {"id": "shared"}, HELLO | {"id": n}]
        return rest.post(f"{path}/messages", json={"user_id": user, "messages": messages})

    replies = at_once(20, send)
    assert [reply.status_code for reply in replies] == [201] * 20
    stored = {each["id"]: each["position"] for each in rest.get(path).json()["messages"]}
    assert list(stored.values()) == list(range(1, 22))
    assert all(stored[each["id"]] == each["position"] for reply in replies for each in reply.json()["messages"])


def test_of_users_who_race_for_a_conversation_one_wins_and_the_others_are_not_created(rest):
    path = f"{CONVERSATIONS}/contested/messages"
    replies = at_once(10, lambda n: rest.post(path, json={"user_id": f"racer-{n}", "messages": [HELLO]}))
    assert sorted(reply.status_code for reply in replies) == [201] + [409] * 9
    assert len(rest.get("/agents/support/memory/users?search=racer").json()["results"]) == 1


def test_two_workspaces_that_write_at_once_under_the_same_ids_share_nothing(service):
    clients = {name: service.client(name) for name in ("north", "south")}
    for client in clients.values():
        client.post("/agents", json={"id": "support", "memory": {"type": "hybrid"}}).raise_for_status()

    def send(n):
        name = [*clients][n % 2]
        said = {"id": n // 2, "role": "user", "content": f"I keep {n} hives in the {name}."}
        clients[name].post(
            f"{CONVERSATIONS}/c1/messages", json={"user_id": "ada", "messages": [said]}
        ).raise_for_status()

    at_once(20, send)
    for (own, client), other in zip(clients.items(), ("south", "north"), strict=True):
        service.wait_idle(client)
        export = client.get("/agents/support/memory/users/ada/export")
        context = client.post("/agents/support/context", json={"user_id": "ada", "input": "Where are the hives?"})
        assert (len(export.json()["messages"]), bool(export.json()["facts"])) == (10, True)
        for reply in (export, context):
            assert (own in reply.text, other in reply.text) == (True, False)


def test_patches_at_once_lose_nothing(rest):
    path = "/agents/support/memory/users/patched"
    at_once(10, lambda n: rest.patch(path, json={"preferences": {str(n): n}}).raise_for_status())
    assert rest.get(path).json()["preferences"] == {str(n): n for n in range(10)}
