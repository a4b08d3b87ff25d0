"""A large import through a real service: the memory that it adds, and what it does to another user's work.

Usage: python -m tests.benchmarks.importing [--megabytes 400] [--formats csv chatgpt]

Added memory is the highest sum of the resident sizes of the service's processes, from the upload's start to the
import's end, less that sum after a small import has loaded the code and the embedder.
"""

import argparse
import csv
import json
import random
import statistics
import tempfile
import threading
import time
from itertools import count
from pathlib import Path

from tests.service import Service, wait_until

WORDS = "parcel late refund garden bees cello train ticket river lamp winter order invoice bread map orchard".split()  # noqa: SIM905
LIMIT_MB = 300


def conversations(megabytes, prefix):
    """Of 50 messages of about 2 kB each."""
    chance, size = random.Random(7), 0
    for number in count():
        texts = [
            " ".join(f"The {' '.join(chance.choices(WORDS, k=8))} {chance.randrange(999)}." for _ in range(34))
            for _ in range(50)
        ]
        yield f"{prefix}-{number}", [(("user", "assistant")[n % 2], text, 1.7e9 + n) for n, text in enumerate(texts)]
        if (size := size + sum(map(len, texts))) >= megabytes * 1e6:
            return


def write_csv(file, chats):
    writer = csv.writer(file)
    writer.writerow(["user_id", "conversation_id", "role", "content", "created_at"])
    for number, (key, messages) in enumerate(chats):
        writer.writerows([f"user-{number // 4}", key, *message] for message in messages)


def write_chatgpt(file, chats):
    for number, (key, messages) in enumerate(chats):
        mapping = {}
        for n, (role, text, at) in enumerate(messages):
            content = {"content_type": "text", "parts": [text]}
            message = {"id": str(n), "author": {"role": role}, "create_time": at, "content": content}
            mapping[str(n)] = {"parent": str(n - 1) if n else None, "message": message}
        file.write("," if number else "[")
        json.dump({"id": key, "mapping": mapping, "current_node": str(len(messages) - 1)}, file)
    file.write("]")


WRITERS = {"csv": write_csv, "chatgpt": write_chatgpt}


def run_import(api, path):
    def reach(status):
        while (state := api.get(url).json())["status"] != status:
            assert state["status"] != "failed", state
            time.sleep(1)
        return state

    started = time.monotonic()
    with path.open("rb") as file:
        sent = api.post("/imports", files={"file": file}, data={"agent": "bench", "user_id": "one"}, timeout=900)
    url = f"/imports/{sent.raise_for_status().json()['id']}"
    reach("ready")
    ready = time.monotonic()
    api.post(f"{url}/start").raise_for_status()
    return reach("completed"), ready - started, time.monotonic() - ready


def bystander(api, user):
    """Seconds until a message is stored, and then until its user is erased from the database."""
    started = time.monotonic()
    message = {"user_id": user, "messages": [{"role": "user", "content": "My parcel is late."}]}
    api.post(f"/agents/bench/conversations/{user}/messages", json=message).raise_for_status()
    stored = time.monotonic()
    request = api.post("/privacy/requests", json={"kind": "erasure", "user_id": user}).raise_for_status().json()
    wait_until(lambda: api.get(f"/privacy/requests/{request['id']}").json()["receipt"], "the erasure", 900)
    return stored - started, time.monotonic() - stored


def measure(name, megabytes, folder):
    for prefix, size in (("small", 0.2), ("large", megabytes)):
        with (folder / prefix).open("w", newline="") as file:
            WRITERS[name](file, conversations(size, prefix))
    # A scrub would rewrite the whole database for each of the bystander's erasures.
    with Service(env={"MEMORY_SCRUB_PERCENT": 0}) as service:
        api, done, sizes, waits = service.client(), threading.Event(), [], []
        api.post("/agents", json={"id": "bench"}).raise_for_status()
        run_import(api, folder / "small")
        service.wait_idle(api, 600)
        processes = service.children()

        def resident():
            return sum(each.memory_info().rss for each in processes) / 1e6

        def watch():
            while not done.wait(0.05):
                sizes.append(resident())

        def go_on():
            while not done.wait(5):
                if api.get("/imports").json()["results"][-1]["status"] == "running":
                    waits.append(bystander(api, f"bystander-{len(waits)}"))

        before, threads = resident(), [threading.Thread(target=each, daemon=True) for each in (watch, go_on)]
        for thread in threads:
            thread.start()
        state, reading, storing = run_import(api, folder / "large")
        done.set()
        for thread in threads:
            thread.join()
    added = max(sizes) - before
    assert (state["added"], state["skipped"]) == (state["found"], {}), state
    print(f"{name}: {(folder / 'large').stat().st_size / 1e6:.0f} MB, {state['added']['messages']:,} messages")
    print(f"  added memory {added:.0f} MB, from {before:.0f}")
    print(f"  uploaded and read in {reading:.0f} s, stored in {storing:.0f} s")
    for label, times in zip(("message", "erasure"), zip(*waits, strict=True), strict=False):
        median = statistics.median(times)
        print(f"  another user's {label}: median {median:.2f} s, most {max(times):.2f} s, of {len(times)}")
    return added


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=400)
    parser.add_argument("--formats", nargs="+", choices=WRITERS, default=list(WRITERS))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        added = [measure(name, options.megabytes, Path(folder)) for name in options.formats]
    if max(added) >= LIMIT_MB:
        raise SystemExit(f"An import added {LIMIT_MB} MB or more.")


if __name__ == "__main__":
    main()
