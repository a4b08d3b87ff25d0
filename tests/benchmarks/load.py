"""Many clients that append and fetch context without a pause, and what the service uses when it is idle.

Usage: python -m tests.benchmarks.load PATH [--clients 50] [--seconds 300]

The clients are coroutines of one process that write plain HTTP, so that little of the machine goes to them. Each is a
user of an agent with the `hybrid` preset. The trivial request is sent by the same clients before and after. Memory is
the proportional set size of all the service's processes, in which shared pages count once.
"""

import argparse
import asyncio
import json
import re
import time
from collections import Counter
from itertools import count
from statistics import mean, quantiles

import psutil

from tests.benchmarks import locomo
from tests.service import Service

TRIVIAL_SECONDS, IDLE_SECONDS, CONVERSATION = 10, 30, 40


def processes(service):
    return [psutil.Process(service.process.pid), *service.children()]


def megabytes(service):
    return sum(each.memory_full_info().pss for each in processes(service)) / 1e6


def cpu_seconds(service):
    return [sum(each.cpu_times()[:2]) for each in processes(service)]


def report_idle(service):
    before = sum(cpu_seconds(service))
    time.sleep(IDLE_SECONDS)
    share = (sum(cpu_seconds(service)) - before) / IDLE_SECONDS
    print(f"Idle, with every model loaded: {megabytes(service):.0f} MB, {share:.1%} of a core")


def trivial(client):
    while True:
        yield "/key", None


def chatting(texts):
    def requests(client):
        for number in count():
            chat, text = f"{client}-{number // CONVERSATION}", texts[(client * 53 + number) % len(texts)]
            message = {"role": ("user", "assistant")[number % 2], "content": text}
            yield f"/agents/bench/conversations/{chat}/messages", {"user_id": str(client), "messages": [message]}
            yield "/agents/bench/context", {"conversation_id": chat, "query": f"{text} ({number})"}

    return requests


async def drive(service, key, requests, clients, seconds):
    statuses, times, sizes, end = Counter(), [], [], time.monotonic() + seconds

    async def client(number):
        reader, writer = await asyncio.open_connection("127.0.0.1", service.port)
        for path, body in requests(number):
            if (start := time.monotonic()) > end:
                return writer.close()
            content = json.dumps(body).encode() if body else b""
            head = f"{'POST' if body else 'GET'} /api/v1{path} HTTP/1.1\r\nHost: localhost\r\nX-API-Key: {key}\r\n"
            writer.write(f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content)
            reply = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", reply)[1]))
            statuses[int(reply[9:12])] += 1
            times.append(time.monotonic() - start)
        return None

    async def watch():
        for _ in range(10):
            await asyncio.sleep(seconds / 10)
            sizes.append(await asyncio.to_thread(megabytes, service))

    await asyncio.gather(watch(), *map(client, range(clients)))
    return statuses, times, sizes


def main():
    parser = argparse.ArgumentParser(description="Measure the service under load, and idle.")
    parser.add_argument("path")
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--seconds", type=int, default=300)
    parser.add_argument("--skip-idle", action="store_true")
    options = parser.parse_args()
    texts = [message.content for user in locomo.load(options.path) for message in user.messages]
    with Service() as service:
        api = service.client()
        api.post("/agents", json={"id": "bench", "memory": {"type": "hybrid"}}).raise_for_status()

        def run(requests, seconds, clients=options.clients):
            return asyncio.run(drive(service, api.headers["X-API-Key"], requests, clients, seconds))

        if not options.skip_idle:
            run(chatting(texts), 2, clients=1)
            service.wait_idle(api)
            report_idle(service)
        floors, before = [run(trivial, TRIVIAL_SECONDS)[0][200] / TRIVIAL_SECONDS], cpu_seconds(service)
        statuses, times, sizes = run(chatting(texts), options.seconds)
        spent = sum(cpu_seconds(service)) - sum(before)
        owed, start = api.get("/status").json()["pending"], time.monotonic()
        status, drained = service.wait_idle(api, 900), time.monotonic() - start
        floors.append(run(trivial, TRIVIAL_SECONDS)[0][200] / TRIVIAL_SECONDS)

    rate, cuts = len(times) / options.seconds, quantiles(times, n=100)
    print(f"Trivial: {floors[0]:.0f} a second before, {floors[1]:.0f} after")
    print(f"Append and context: {rate:.0f} a second, {rate / mean(floors):.3f} of that; statuses {dict(statuses)}")
    print(f"Median {cuts[49] * 1e3:.0f} ms, 99th percentile {cuts[98] * 1e3:.0f} ms, slowest {max(times):.1f} s")
    print(f"The service's processor time: {spent / len(times) * 1e3:.1f} ms a request")
    print("MB at each tenth of the run:", *(f"{size:.0f}" for size in sizes))
    print(f"{owed:,} jobs were owed at the end, and done {drained:.0f} s later; {status['failed']} failed")
    if set(statuses) != {200, 201} or status["failed"]:
        raise SystemExit("There were errors.")


if __name__ == "__main__":
    main()
