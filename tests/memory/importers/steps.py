"""The steps of an import, through the API."""

import io
from pathlib import Path

from tests.api import work

SAMPLES = Path(__file__).parent / "samples"
HEADER = "user_id,conversation_id,role,content,created_at\n"


def sample(name):
    return (SAMPLES / name).read_text(encoding="utf-8")


def upload(api, content, expect=202, **options):
    """Returns the import's path, or the message of a refusal."""
    file = io.BytesIO(content if isinstance(content, bytes) else content.encode())
    form = {name: value for name, value in ({"agent": "support"} | options).items() if value}
    response = api.client.post("/api/v1/imports", {"file": file, **form})
    assert response.status_code == expect, response.content
    return f"/imports/{response.json()['id']}" if expect == 202 else response.json()["error"]["message"]


def ready(api, content, **options):
    path = upload(api, content, **options)
    work()
    return path


def finish(api, path, **answers):
    """Returns the import, with its report as `rows`."""
    api.post(f"{path}/start", answers, expect=202)
    work()
    done = api.get(path)
    assert done["status"] == "completed", api.get("/jobs")
    return done | {"rows": [(row["row"], row["cause"]) for row in api.get(f"{path}/skipped")["results"]]}


def run(api, content, **options):
    return finish(api, ready(api, content, **options))


def said(api, conversation="c1"):
    messages = api.get(f"/agents/support/conversations/{conversation}/messages?limit=1000")["results"]
    return [(message["role"], message["content"], message["created_at"]) for message in messages]
