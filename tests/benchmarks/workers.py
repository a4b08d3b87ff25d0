"""How a backlog of model work shrinks with more workers, and what a large import does to another user.

Usage: .ci/with-servers python -m tests.benchmarks.workers

The scripted model takes two seconds a call. Each worker has the default four threads. The workers are started and warm,
and then held while the backlog is made.
"""

import signal
import time
from statistics import median

from tests.calls import LiveApi
from tests.model_server import ModelServer, faithful
from tests.service import Service, free_port, wait_until

MODEL_SECONDS, BACKLOG, IMPORTED = 2.0, 128, 20_000


def slow(call):
    time.sleep(MODEL_SECONDS)
    return faithful(call)


def owe(api, users):
    for user in users:
        api.say(f"I keep bees in {user}.", conversation=user, user=user, flush=True)


def clear_backlog(api, workers, name):
    owe(api, [f"warm-{name}-{number}" for number in range(8 * len(workers))])
    api.settle()
    for worker in workers:
        worker.send_signal(signal.SIGSTOP)
    owe(api, [f"{name}-{number}" for number in range(BACKLOG)])
    start = time.monotonic()
    for worker in workers:
        worker.send_signal(signal.SIGCONT)
    while api.get("/status")["pending"]:
        time.sleep(0.2)
    return time.monotonic() - start


def seconds_to_a_fact(api, user):
    start = time.monotonic()
    owe(api, [user])
    wait_until(lambda: api.facts(user), "a fact", 600)
    return time.monotonic() - start


def begin_import(api):
    rows = (f"large,chat-{number // 50},user,I own locker {number}.\n" for number in range(IMPORTED))
    log = ("user_id,conversation_id,role,content\n" + "".join(rows)).encode()
    sent = api.client.post("/imports", data={"agent": api.agent}, files={"file": log}).raise_for_status()
    path = f"/imports/{sent.json()['id']}"
    wait_until(lambda: api.get(path)["status"] == "ready", "the file to be read", 300)
    api.post(f"{path}/start", expect=202)


def main():
    service, port = Service(), free_port()
    try:
        with ModelServer() as model:
            model.script = slow
            api = LiveApi(service, service.client_with(service.create_key(), port))
            service.start_web(port)
            service.start_part("scheduler")
            service.start_part("worker", "--queue", "quick")
            api.post("/providers", {"id": "slow", "base_url": model.url, "model": "small"})
            api.post("/agents", {"id": api.agent, "provider": "slow", "sources": {"facts": ["profile-extraction"]}})
            workers = [service.start_part("worker", "--queue", "model")]
            one = clear_backlog(api, workers, "one")
            workers += [service.start_part("worker", "--queue", "model") for _ in range(3)]
            time.sleep(20)
            four = clear_backlog(api, workers, "four")
            print(
                f"{BACKLOG} jobs: {one:.1f} s with one worker, {four:.1f} s with four, {one / four:.2f} times as fast"
            )

            for worker in workers[1:]:
                worker.terminate()
                worker.wait()
            alone = [seconds_to_a_fact(api, f"alone-{number}") for number in range(3)]
            begin_import(api)
            beside = [seconds_to_a_fact(api, f"beside-{number}") for number in range(10)]
            print(f"With one worker, a message becomes a fact in {median(alone):.1f} s.")
            print(
                f"Beside an import of {IMPORTED:,} messages: median {median(beside):.1f} s, most {max(beside):.1f} s,"
            )
            print(f"with {api.get('/status')['pending']:,} of its jobs still owed.")
    finally:
        service.close()


if __name__ == "__main__":
    main()
