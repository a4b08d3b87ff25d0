"""The remembered side of a context: preferences, summaries and recalled items."""

from collections.abc import Sequence

from memory.context.layout import Knowledge
from memory.context.variables import as_text
from memory.models import Conversation, Person, Space, Summary
from memory.recall.ranking import Kind
from memory.recall.results import Result
from memory.recall.search import Search
from memory.summaries import versions

_DIGEST_LABELS = {"entities": "Entities", "tools": "Tools run", "decisions": "Decisions"}


def preferences(person: Person | None) -> list[Knowledge]:
    stated = sorted(person.preferences.items()) if person else []
    return [Knowledge("preference", f"{name}: {as_text(value)}") for name, value in stated]


def conversation_summary(summary: Summary) -> list[Knowledge]:
    """Its text, and what its digest adds to that."""
    lines = [summary.text]
    for name, label in _DIGEST_LABELS.items():
        if more := [item for item in summary.digest.get(name, []) if item not in summary.text]:
            lines.append(f"{label}: {'; '.join(more[-3:] if name == 'decisions' else more)}")
    return [Knowledge("conversation_summary", line, summary) for line in lines if line.strip()]


def agent_summary(space: Space) -> list[Knowledge]:
    summary = versions.of_agent(space).first() if space.agent.keeps_agent_summary and _carries_over(space) else None
    return [Knowledge("agent_summary", summary.text, summary)] if summary and summary.text.strip() else []


def recalled(space: Space, results: Sequence[Result]) -> list[Knowledge]:
    items = []
    for result in results:
        label = {"message": f"{result.speaker}: ", "summary": "Summary of a conversation: "}.get(result.kind, "")
        day = result.created_at.astimezone(space.zone).date()
        items.append(Knowledge(result.kind, f"[{day}] {label}{result.text}", result))
    return items


def what_to_recall(
    space: Space, conversation: Conversation | None, *, query: str, top_k: int, window_after: int, shown: Sequence[str]
) -> Search:
    config = space.agent.config
    kinds = [Kind.FACT] if _carries_over(space) or not space.pooled else []
    if query and config.recall_messages:
        kinds += [Kind.MESSAGE, Kind.SUMMARY]
    if query and space.agent.keeps_conversation_summary and config.compaction == "hybrid_entity_extract":
        kinds.append(Kind.EXTRACT)
    return Search(
        query=query,
        top_k=top_k,
        kinds=kinds,
        thread=conversation.pk if conversation else 0,
        window_after=window_after,
        # Conversations with no user pool their facts and the agent summary, not their messages.
        only_own_messages=space.pooled or not config.recall_messages,
        shown=shown,
    )


def _carries_over(space: Space) -> bool:
    return space.person_id is not None or (space.pooled and space.agent.config.shared_memory)
