"""Exporting and erasing a large user through a real service, while another user's requests go on.

Usage: python -m tests.benchmarks.privacy PATH [--sizes 10000 100000]

Each size has a service of its own. The large user is copies, made in the database, of 1,000 stored messages with their
vectors. Memory is what the service's processes add to their resident size, at most, while the request runs.
"""

import argparse
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from itertools import count

import numpy as np

from tests.benchmarks import filling, loading, locomo
from tests.service import Service


class Bystander(threading.Thread):
    """Stores a message and fetches a context, over and over, and watches the service's memory."""

    def __init__(self, service, api):
        super().__init__()
        self.api, self.processes, self.done = api, service.children(), threading.Event()
        self.times, self.failures, self.start_size, self.added = [], 0, self.size(), 0

    def size(self):
        return sum(each.memory_info().rss for each in self.processes) / 1e6

    def run(self):
        for number in count():
            message = {"user_id": "bystander", "messages": [{"role": "user", "content": f"Parcel {number} is late."}]}
            for path, body in (("conversations/other/messages", message), ("context", {"conversation_id": "other"})):
                start = time.perf_counter()
                self.failures += self.api.post(f"/agents/bench/{path}", json=body).is_error
                self.times.append(time.perf_counter() - start)
            self.added = max(self.added, self.size() - self.start_size)
            if self.done.wait(0.05):
                return


def carry_out(api, kind, user):
    path = f"/privacy/requests/{api.post('/privacy/requests', json={'kind': kind, 'user_id': user}).json()['id']}"
    while (request := api.get(path).json())["status"] == "running":
        time.sleep(0.1)
    if kind == "erasure":
        return request["receipt"]["removed"]["messages"]
    with tempfile.TemporaryFile() as file, api.stream("GET", f"{path}/export") as download:
        file.writelines(download.raise_for_status().iter_bytes())
        with zipfile.ZipFile(file).open("data.json") as data:
            return sum(line.startswith(b'{"role"') for line in data)


def measure(path, size):
    said = [{"role": each.role, "content": each.content} for user in locomo.load(path) for each in user.messages]
    with Service() as service:
        filling.attach(service)
        api, other = service.client(), service.client()
        api.post("/agents", json={"id": "bench"}).raise_for_status()
        for key, user, messages in [
            ("a", "source", said[:500]),
            ("b", "source", said[500:1000]),
            ("other", "bystander", said[:2]),
        ]:
            api.post(f"/agents/bench/conversations/{key}/messages", json={"user_id": user, "messages": messages})
        loading.settle(service, api)
        api.post("/agents/bench/context", json={"conversation_id": "other"})
        filling.copy("source", "large", size // 1000)
        for kind in ("access", "erasure"):
            bystander, start = Bystander(service, other), time.perf_counter()
            bystander.start()
            try:
                messages, seconds = carry_out(api, kind, "large"), time.perf_counter() - start
            finally:
                bystander.done.set()
                bystander.join()
            middle, slowest = np.percentile(bystander.times, [50, 100]) * 1e3
            print(
                f"{kind:8} {messages:9,} {seconds:8.1f} {seconds / messages * 1e6:12.0f} {bystander.added:9.0f}",
                f"{len(bystander.times):7} {bystander.failures:7} {middle:10.0f} {slowest:11.0f}",
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser(description="Measure exporting and erasing a large user.")
    parser.add_argument("path", help="a LoCoMo JSON file, for its texts")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000], help="in whole thousands")
    parser.add_argument("--one", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one:
        measure(options.path, options.one)
        return
    print("request   messages  seconds µs a message  added MB  others  failed  median ms  slowest ms", flush=True)
    for size in options.sizes:
        # Django attaches to one database for the life of a process.
        subprocess.run([sys.executable, "-m", __spec__.name, options.path, "--one", str(size)], check=True)


if __name__ == "__main__":
    main()
