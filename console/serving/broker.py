"""kombu's two transports, as workers with a pool of threads need them.

The filesystem one is also made safe for several processes. The original creates a message's file and then fills it,
while readers take no lock, so a worker can read an empty file and crash. It has the same race on its routing table, and
moves messages through the system's temporary folder.
"""

import os
import time
import uuid
from collections import defaultdict, deque
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem, redis, virtual
from kombu.utils.json import dumps, loads


class Channel(virtual.Channel):
    """One folder a queue, one file a message."""

    # A message that a stopped worker had taken is found again by the sweep.
    do_restore = False

    def __init__(self, connection: Any, **kwargs: Any) -> None:
        super().__init__(connection, **kwargs)
        self._root = Path(connection.client.transport_options["folder"])
        # Listing the folder for each message would make a backlog take quadratic time.
        self._listed: defaultdict[str, deque[Path]] = defaultdict(deque)

    def _put(self, queue: str, message: Any, **kwargs: Any) -> None:
        folder = self._root / queue
        folder.mkdir(parents=True, exist_ok=True)
        draft = folder / f"{time.time_ns()}-{uuid.uuid4().hex}.draft"
        try:
            draft.write_text(dumps(message))
            draft.rename(draft.with_suffix(".json"))
        except OSError:
            draft.unlink(missing_ok=True)
            raise

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        listed = self._listed[queue]
        if not listed:
            listed.extend(self._files(queue))
        while listed:
            file = listed.popleft()
            try:
                content = file.read_bytes()
                file.unlink()  # Of the readers that saw this file, only one gets past here.
                return loads(content)
            except (FileNotFoundError, ValueError):  # Taken by another reader, or cut short by a power failure.
                continue
        raise Empty

    def _size(self, queue: str) -> int:
        return len(self._files(queue))

    def _purge(self, queue: str) -> int:
        files = self._files(queue)
        for file in files:
            file.unlink(missing_ok=True)
        return len(files)

    def _files(self, queue: str) -> list[Path]:
        try:
            with os.scandir(f"{self._root}/{queue}") as entries:  # Cheaper than a glob, ten times a second.
                return sorted(Path(entry) for entry in entries if entry.name.endswith(".json"))
        except FileNotFoundError:
            return []


class _Prompt(virtual.Transport):
    def drain_events(self, connection: Any, timeout: float | None = None, **kwargs: Any) -> None:
        """Only between two of these calls does a worker notice a request to stop, or acknowledge a message."""
        if all(channel.qos.can_consume() for channel in self.channels or ()):
            super().drain_events(connection, timeout=0.5)
        else:
            # It takes no more until it has acknowledged some, so waiting for a message would only waste time.
            time.sleep(0.005)


class Folder(_Prompt, filesystem.Transport):
    Channel = Channel  # type: ignore[assignment]
    polling_interval = 0.1


class Redis(_Prompt, redis.Transport):
    # Celery's event loop would not call `drain_events`, and is not woken when a thread has a message to acknowledge.
    implements = redis.Transport.implements.extend(asynchronous=False)
