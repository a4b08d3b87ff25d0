"""The stored side of a context: the window, the stored system messages, and how the input joins them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from django.db.models import Max

from agents.configuration import Configuration
from agents.errors import Invalid
from memory.context import window
from memory.context.window import Turn, Window
from memory.conversations import reading
from memory.models import Conversation
from memory.privacy import redaction

_MOST_INSTRUCTIONS = 50


@dataclass(frozen=True)
class History:
    window: Window
    input: list[Turn]
    """The caller's input, after any stored tool call that it answers."""
    stored_input: int = 0
    """How many of the input's messages are stored ones."""


def load(conversation: Conversation | None, given: Sequence[Turn]) -> History:
    stored = reading.newest_turns(conversation) if conversation else iter(())
    joined, taken, stored = _join(list(given), stored, conversation.agent.config if conversation else Configuration())
    if not all(exchange.whole for exchange in window.exchanges(reversed(joined))):
        raise Invalid.field("input", "Each tool call needs all its results right after it, and each result its call.")
    if conversation is None:
        return History(Window(), joined)
    config = conversation.agent.config
    most = config.max_window_size and max(config.max_window_size - taken, 0)
    return History(window.select(stored, most, config.max_history_tokens), joined, taken)


def instructions(conversation: Conversation, prompt: str, *, after: int) -> list[str]:
    """Stored system and developer messages, newest first and each once. Those up to `after` have left the window."""
    if not conversation.instruction_count:
        return []
    found = reading.messages_of(conversation).filter(instruction=True)
    if not conversation.agent.config.preserve_system_prompts:
        found = found.filter(position__gt=after)
    newest = found.order_by().values("fingerprint").annotate(last=Max("position")).order_by("-last")
    texts = found.filter(position__in=list(newest.values_list("last", flat=True)[:_MOST_INSTRUCTIONS]))
    kept: list[str] = []
    for text in texts.values_list("text", flat=True):
        # An app that posts our leading message back sends the prompt and these very texts, joined.
        if f"\n\n{text}\n\n" not in "\n\n".join(["", prompt, *kept, ""]):
            kept.append(text)
    return kept[::-1]


def _join(given: list[Turn], stored: Iterator[Turn], config: Configuration) -> tuple[list[Turn], int, Iterator[Turn]]:
    """Take from the newest stored messages those that the input repeats, and the call that its results answer."""
    newest = list(islice(stored, len(given)))
    oldest_first = [_said(turn) for turn in reversed(newest)]
    start = [redaction.of_message(_said(turn), config) for turn in given[: len(newest)]]
    taken = next((count for count in range(len(newest), 0, -1) if oldest_first[-count:] == start[:count]), 0)
    rest = chain(newest[taken:], stored)
    while given and given[0].message["role"] == "tool" and (earlier := next(rest, None)):
        given.insert(0, earlier)
        taken += 1
    return given, taken, rest


def _said(turn: Turn) -> dict[str, object]:
    # An input given as a string has no name, and is still the stored message that has one.
    return {field: value for field, value in turn.message.items() if field != "name"}
