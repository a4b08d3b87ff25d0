"""A scripted language model: a local server that speaks OpenAI's protocol."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    path: str
    headers: dict
    body: dict

    @property
    def data(self):
        """What the service sent as JSON in the last message, or nothing for an ordinary chat."""
        with suppress(ValueError, LookupError, TypeError):
            return dict(json.loads(self.body["messages"][-1]["content"]))
        return {}

    @property
    def kind(self):
        if self.path.endswith("/embeddings"):
            return "embeddings"
        return "facts" if "known_facts" in self.data else "summary" if "summary" in self.data else "other"

    @property
    def texts(self):
        return [message["text"] for message in self.data["messages"]]

    def id_of(self, words, among="messages"):
        """The id under which the model was shown the first message, or known fact, that holds these words."""
        return next((row["id"] for row in self.data[among] if words in row["text"]), None)


@dataclass
class Raw:
    """An HTTP response, for what is not a chat completion."""

    status: int = 200
    body: object = ""
    headers: dict = field(default_factory=dict)


def completion(content, finish_reason="stop", **message):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content, **message},
    }
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    return Raw(
        body={"id": "chatcmpl-1", "object": "chat.completion", "model": "small", "choices": [choice], "usage": usage}
    )


def fact(call, text, quote, **fields):
    """One fact of a reply, citing the message that holds `quote`."""
    evidence = [{"message": call.id_of(quote) or "M1", "quote": quote}]
    usual = {"definition": "profile-extraction", "category": "fact", "attributes": [], "same_as": None, "replaces": []}
    return {"evidence": evidence, "text": text, **usual, **fields}


def embeddings(call):
    """The real local embedder's vectors. `mirrored` gives them backwards, and `short` and `tiny` their start."""
    from memory.embedders.local import local_embedder

    kept = {"mirrored": slice(None, None, -1), "short": slice(192), "tiny": slice(4)}.get(
        call.body["model"], slice(None)
    )
    rows = local_embedder().embed(call.body["input"])[:, kept].tolist()
    data = [{"object": "embedding", "index": index, "embedding": row} for index, row in enumerate(rows)]
    return Raw(body={"object": "list", "data": data, "usage": {"prompt_tokens": 7 * len(rows)}})


def faithful(call):
    """Takes each user's message that starts with "I " or "My " as a fact, and summarises by appending."""
    if call.kind == "facts":
        own = [row["text"] for row in call.data["messages"] if row["role"] == "user"]
        return {"facts": [fact(call, text, text) for text in own if text.startswith(("I ", "My "))]}
    if call.kind == "summary":
        return {"summary": " ".join([call.data["summary"] or "", *call.texts]).strip(), "entities": [], "decisions": []}
    return embeddings(call) if call.kind == "embeddings" else "OK"


class ModelServer(ThreadingHTTPServer):
    """`script` takes a `Call` and returns the reply: text, an object to send as JSON, or a `Raw`.

    While `gate` is clear, calls are recorded and held.
    """

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = faithful
        self.calls = []
        self.gate = threading.Event()
        self.gate.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.gate.set()
        self.shutdown()
        self.server_close()

    def on(self, kind, script):
        """Scripts one kind of call, "facts", "summary" or "embeddings", and answers the others faithfully."""
        self.script = lambda call: script(call) if call.kind == kind else faithful(call)

    def calls_for(self, kind):
        return [call for call in self.calls if call.kind == kind]


@cache
def shared_server():
    """One for the whole run, for tests that only need a provider that answers."""
    return ModelServer().__enter__()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        call = Call(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        self.server.calls.append(call)
        self.server.gate.wait()
        reply = self.server.script(call)
        if not isinstance(reply, Raw):
            reply = completion(reply if isinstance(reply, str) else json.dumps(reply))
        content = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        with suppress(ConnectionError):  # The caller has given up.
            self.send_response(reply.status)
            for name, value in (
                {"Content-Type": "application/json", "Content-Length": len(content)} | reply.headers
            ).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass
