"""How long a real service, under a memory cap, takes to refuse input that is past each limit.

Usage: python -m tests.benchmarks.limits
"""

import time

from tests import limits
from tests.model_server import ModelServer
from tests.service import Service


def main():
    with ModelServer() as model, Service() as service:
        key = limits.prepare(service, model)
        for name, excess in limits.excesses().items():
            start = time.perf_counter()
            status, _ = limits.send(service, key, excess)
            print(f"{name:40} {status} {(time.perf_counter() - start) * 1e3:7.0f} ms")


if __name__ == "__main__":
    main()
