"""Input just past each stated limit and far past it, for a real service whose web process has a memory cap."""

import http.client
import io
import json
import resource
import zipfile
from contextlib import closing, suppress
from typing import NamedTuple

from pypdf import PdfWriter

MIB = 2**20
HEADROOM = 256 * MIB
MESSAGES = "/agents/support/conversations/c1/messages"


class Excess(NamedTuple):
    path: str
    body: bytes
    says: str
    status: int = 413
    method: str = "POST"
    headers: dict = {}


def _json(**body):
    return json.dumps(body).encode()


def _said(*messages):
    return _json(user_id="ada", messages=[{"role": "user", "content": "Hi"} | each for each in messages])


def _upload(path, name, content, says, length=None, **fields):
    parts = [f'--x\r\nContent-Disposition: form-data; name="{key}"\r\n\r\n{value}\r\n' for key, value in fields.items()]
    head = "".join(parts) + f'--x\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n'
    headers = {"Content-Type": "multipart/form-data; boundary=x"} | ({"Content-Length": length} if length else {})
    return Excess(path, head.encode() + content + b"\r\n--x--\r\n", says, headers=headers)


def _zipped(size):
    with (
        zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("data.json", "w") as member,
    ):
        for _ in range(size // MIB):
            member.write(b" " * MIB)
    return file.getvalue()


def _pdf(pages):
    writer = PdfWriter()
    for _ in range(pages):
        writer.add_blank_page(10, 10)
    writer.write(file := io.BytesIO())
    return file.getvalue()


def excesses():
    documents, chat = "/collections/docs/documents", "/agents/support/chat/completions"
    deep = b'{"preferences":' * 500_000 + b"1" + b"}" * 500_000
    return {
        "a request": Excess(MESSAGES, b" " * (10 * MIB + 1), "10,485,760"),
        "a request that claims 10 GB": Excess(MESSAGES, b"", "10,485,760", headers={"Content-Length": 10**10}),
        "a message": Excess(MESSAGES, _said({"content": "a" * (MIB + 1)}), "1,048,576"),
        "a message of 9 MiB in small parts": Excess(MESSAGES, _said({"metadata": {"a": [0] * 3 * MIB}}), "1,048,576"),
        "a chat's message": Excess(chat, _said({"content": "a" * 9 * MIB}), "1,048,576"),
        "a context's input": Excess("/agents/support/context", _json(input="a " * 4 * MIB), "1,048,576"),
        "1,001 messages": Excess(MESSAGES, _said(*[{}] * 1001), "1,000"),
        "250,000 messages": Excess(chat, _said(*[{}] * 250_000), "1,000"),
        "nesting": Excess("/agents/support/memory/users/ada", deep, "64", 400, "PATCH"),
        "a profile": Excess(
            "/agents/support/memory/users/ada", _json(preferences={"a": "a" * 9 * MIB}), "1,048,576", method="PATCH"
        ),
        "a state value": Excess("/agents/support/state/k", _json(value="a" * 9 * MIB), "1,048,576", method="PUT"),
        "an id": Excess(MESSAGES, _said({"id": "a" * 256}), "255", 400),
        "a page": Excess("/agents?limit=1001", b"", "1000", 400, "GET"),
        "an upload that claims 10 GB": _upload("/imports", "a.csv", b"", "536,870,912", 10**10),
        "an upload that unpacks to 600 MiB": _upload("/imports", "a.zip", _zipped(600 * MIB), "536,870,912"),
        "a line of an import": _upload("/imports", "a.csv", b"a" * 40 * MIB, "10,485,760", agent="support")._replace(
            status=400
        ),
        "a document": _upload(documents, "a.txt", b"word " * 8 * MIB, "10,485,760"),
        "a PDF's pages": _upload(documents, "a.pdf", _pdf(5001), "pages"),
    }


def prepare(service, model):
    """Returns a key, once the web process is warm and capped."""
    api = service.client()
    api.post("/providers", json={"id": "scripted", "base_url": model.url, "model": "small"})
    api.post("/agents", json={"id": "support", "provider": "scripted", "memory": {"type": "hybrid"}})
    api.post("/collections", json={"id": "docs"})
    api.post("/agents/support/chat/completions", content=_said({})).raise_for_status()
    api.post("/collections/docs/search", json={"query": "warm"}).raise_for_status()
    [web] = service.child("web").children()
    cap = web.memory_info().data + HEADROOM
    resource.prlimit(web.pid, resource.RLIMIT_DATA, (cap, cap))
    return api.headers["X-API-Key"]


def send(service, key, excess):
    with closing(http.client.HTTPConnection("127.0.0.1", service.port, timeout=60)) as server:
        # A refusal may come before the whole body has gone out.
        with suppress(ConnectionError):
            server.request(excess.method, f"/api/v1{excess.path}", excess.body, {"X-API-Key": key, **excess.headers})
        response = server.getresponse()
        return response.status, json.loads(response.read())["error"]["message"]
