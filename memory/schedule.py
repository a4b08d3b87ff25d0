"""What the scheduler does on each tick. Every step is safe to run from several schedulers at once."""

from memory.conversations import sessions
from memory.jobs import queue


def tick() -> None:
    sessions.close_expired()
    queue.sweep()
