"""The four presets, and the API's `memory` block that applies one."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field

from agents.configuration import Count, Days, Tokens
from agents.default_definitions import DEFAULTS
from agents.validation import Input

_SUMMARY = next(definition["slug"] for definition in DEFAULTS if definition["kind"] == "summary")
_FACTS = [definition["slug"] for definition in DEFAULTS if definition["kind"] == "facts"]


@dataclass(frozen=True)
class Preset:
    label: str
    description: str
    max_window_size: int = 20
    summary: bool = False
    long_term: bool = False
    skip_summarized: bool = False
    summarize_after: int = 10
    max_facts: int | None = None


PRESETS = {
    "conversation": Preset("Conversation", "The last 20 messages of the current chat. Nothing carries over."),
    "summary": Preset(
        "Summary", "Older messages of a long chat become a running summary.", summary=True, skip_summarized=True
    ),
    "long_term": Preset(
        "Long-term", "Facts and earlier messages carry over from chat to chat.", long_term=True, max_facts=50
    ),
    "hybrid": Preset(
        "Hybrid",
        "A running summary within a chat, and long-term memory across chats.",
        max_window_size=15,
        summary=True,
        long_term=True,
        summarize_after=20,
    ),
}


class WindowBlock(Input):
    max_messages: int | None = Field(None, ge=1, le=100_000)
    max_tokens: Tokens | None = None


class SummaryValues(Input):
    recent_messages: int | None = Field(None, ge=0)
    summary_max_tokens: Tokens | None = None
    summarize_after: Count | None = None


class LongTermValues(Input):
    store_preferences: bool | None = None
    store_facts: bool | None = None
    max_facts: int | None = Field(None, ge=1)
    retention_days: Days | None = None


class SummaryBlock(SummaryValues):
    enabled: bool = True


class LongTermBlock(LongTermValues):
    enabled: bool = True


class MemoryBlock(WindowBlock, SummaryValues, LongTermValues):
    """A preset, with values of its own that win over the preset's."""

    type: Literal["conversation", "summary", "long_term", "hybrid"]
    conversation: WindowBlock | None = None
    summary: SummaryBlock | None = None
    long_term: LongTermBlock | None = None


def expand(block: MemoryBlock) -> dict[str, Any]:
    """The agent's fields that a `memory` block stands for."""
    preset = PRESETS[block.type]
    summary = block.summary.enabled if block.summary else preset.summary
    long_term = block.long_term.enabled if block.long_term else preset.long_term
    own: dict[str, Any] = {}
    for part in filter(None, (block, block.conversation, block.summary, block.long_term)):
        own |= part.model_dump(exclude_unset=True, exclude={"type", "enabled", "conversation", "summary", "long_term"})
    fields: dict[str, Any] = {
        "sources": {
            "agent_summary": _SUMMARY if long_term else None,
            "conversation_summary": _SUMMARY if summary else None,
            "facts": _FACTS if long_term else [],
        }
    }
    if "retention_days" in own:
        fields["retention"] = {"long_term_memory_days": own.pop("retention_days")}
    renamed = {"max_messages": "max_window_size", "max_tokens": "max_history_tokens"}
    fields["configuration"] = {
        "max_window_size": preset.max_window_size,
        "skip_summarized": preset.skip_summarized,
        "summarize_after": preset.summarize_after,
        "max_facts": preset.max_facts,
        "enable_conversation_summary": summary,
        "enable_agent_summary": long_term,
        "recall_messages": long_term,
    } | {renamed.get(name, name): value for name, value in own.items()}
    return fields
