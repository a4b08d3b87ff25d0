"""A steady load of writes that remembers what was acknowledged, and checks it afterwards."""

import threading
import time
import uuid
from collections import Counter
from itertools import count

import httpx

from tests.service import wait_until

WRITERS = 3


class Traffic:
    """Each writer sends one user's messages in turn, and sends a message again until it is acknowledged."""

    def __init__(self, api):
        self.api, self.refusals = api, Counter()
        self._said = {uuid.uuid4().hex[:8]: [] for _ in range(WRITERS)}
        self._stop = threading.Event()
        self._threads = [threading.Thread(target=self._write, args=[user], daemon=True) for user in self._said]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        self.goes_on()
        return self

    def __exit__(self, *_):
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def goes_on(self, messages=8):
        before = {user: len(said) for user, said in self._said.items()}
        wait_until(lambda: all(len(self._said[user]) >= before[user] + messages for user in before), "writes", 120)

    def is_refused(self):
        wait_until(lambda: self.refusals.total() >= WRITERS, "writes to be refused", 120)

    def check(self):
        for user in self._said:
            self.api.post(f"/agents/{self.api.agent}/conversations/{user}/flush", expect=202)
        assert self.api.settle() == {"pending": 0, "failed": 0, "degraded": []}
        for user, said in self._said.items():
            stored = self.api.get(f"/agents/{self.api.agent}/conversations/{user}/messages?limit=1000")["results"]
            texts = [message["content"] for message in stored]
            # The last one may have been stored just as its reply was lost.
            assert texts[: len(said)] == said
            assert len(texts) <= len(said) + 1
            assert [message["position"] for message in stored] == list(range(1, len(stored) + 1))
            facts = self.api.facts(user, superseded=True)
            assert sorted((fact["text"], len(fact["evidence"])) for fact in facts) == sorted(
                (text, 1) for text in texts
            )
        embedding = self.api.get(f"/agents/{self.api.agent}/embedding")
        assert embedding["embedded"] == embedding["total"] > 0

    def _write(self, user):
        for number in count():
            message = {"id": f"m{number}", "role": "user", "content": f"I own locker {number} with code {user}."}
            while not self._send(user, message):
                if self._stop.wait(0.1):
                    return
            self._said[user].append(message["content"])
            if self._stop.is_set():
                return
            time.sleep(0.1)

    def _send(self, user, message):
        path = f"/agents/{self.api.agent}/conversations/{user}/messages"
        try:
            response = self.api.request("POST", path, {"user_id": user, "messages": [message]})
        except httpx.TransportError:
            self.refusals["no connection"] += 1
            return False
        if response.status_code != 201:
            error = response.json()["error"]
            self.refusals[response.status_code, error["code"], error["message"]] += 1
        return response.status_code == 201
