"""Writing the next version of a summary with the built-in method."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from agents.models import Agent, Definition
from memory.context import tokens
from memory.conversations.messages import SPOKEN_ROLES
from memory.extraction.builtin.digest import digest
from memory.extraction.builtin.summary import Line, summarize
from memory.models import Message
from memory.recall import embedders


@dataclass(frozen=True)
class Draft:
    text: str
    origin: str
    entities: list[str] = field(default_factory=list)
    decisions: list[str] = field(default_factory=list)


def write_builtin(agent: Agent, definition: Definition, previous: str, messages: Sequence[Message]) -> Draft:
    spoken = [message for message in messages if message.role in SPOKEN_ROLES and message.text.strip()]
    lines = [Line(" ".join(message.speaker.split()), message.text, message.role == "user") for message in spoken]
    text = summarize(
        previous,
        lines,
        examples=definition.examples,
        max_tokens=agent.config.summary_max_tokens,
        count=partial(tokens.count, encoding=agent.config.encoding),
        embed=embedders.local_embedder().embed,
    )
    found = digest(lines)
    return Draft(text, "builtin", found.entities, found.decisions)
