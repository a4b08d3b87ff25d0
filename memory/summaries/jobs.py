"""The jobs that roll summaries forward. Each step writes one version, so a long backlog keeps its progress."""

from collections.abc import Iterable
from dataclasses import dataclass

from agents.models import Definition
from memory.context import tokens
from memory.conversations import reading
from memory.conversations.messages import tools_called
from memory.jobs.outcomes import Landing, nothing
from memory.models import Conversation, Job, Message, Summary
from memory.summaries import versions
from memory.summaries.drafts import Draft, write_builtin

_MESSAGES_IN_A_STEP = 100
_LONGEST_DIGEST_LIST = 30


@dataclass(frozen=True)
class _Step:
    summary: Summary
    messages: list[Message]
    more: bool


def roll_conversation_summary(job: Job) -> Landing:
    conversation = _conversation(job)
    agent = conversation.agent
    previous = versions.of_conversation(conversation).first()
    done = previous.last_position if previous else 0
    if not agent.keeps_conversation_summary or done >= conversation.summary_due_position:
        return nothing
    assert agent.conversation_summary is not None
    step = _step(conversation, agent.conversation_summary, previous, done, conversation.summary_due_position)
    step.summary.kind = Summary.Kind.CONVERSATION

    def land(job: Job) -> bool:
        step.summary.save()
        versions.index_latest(_conversation(job))
        return step.more

    return land


def roll_agent_summary(job: Job) -> Landing:
    conversation = _conversation(job)
    agent = conversation.agent
    segmented = conversation.messages.filter(turn__lte=conversation.segmented_turn).order_by("-turn")
    due = segmented.values_list("position", flat=True).first() or 0
    done = conversation.agent_summary_position
    if not agent.keeps_agent_summary or done >= due:
        return nothing
    assert agent.agent_summary is not None
    step = _step(conversation, agent.agent_summary, versions.of_agent(conversation.space).first(), done, due)
    step.summary.kind = Summary.Kind.AGENT

    def land(job: Job) -> bool:
        step.summary.save()
        Conversation.objects.filter(pk=conversation.pk).update(agent_summary_position=step.summary.last_position)
        return step.more

    return land


def _conversation(job: Job) -> Conversation:
    assert job.space is not None
    assert job.conversation is not None
    job.conversation.space, job.conversation.agent = job.space, job.space.agent
    return job.conversation


def _step(conversation: Conversation, definition: Definition, previous: Summary | None, done: int, due: int) -> _Step:
    """The version that adds the next messages after position `done`, and at most those up to `due`."""
    agent, config = conversation.agent, conversation.agent.config
    waiting = reading.usable(conversation).filter(position__gt=done, position__lte=due)
    messages = list(waiting[: _MESSAGES_IN_A_STEP + 1])
    more = len(messages) > _MESSAGES_IN_A_STEP
    messages = messages[:_MESSAGES_IN_A_STEP]
    before = previous.text if previous else ""
    if messages:
        draft = write_builtin(agent, definition, before, messages)
    else:
        draft = Draft(before, previous.origin if previous else "builtin")
    text = tokens.truncate(draft.text, config.summary_max_tokens, config.encoding)
    earlier = previous.digest if previous else {}
    times = [message.created_at for message in messages] + ([previous.covers_until] if previous else [])
    summary = Summary(
        space_id=conversation.space_id,
        conversation=conversation,
        version=previous.version + 1 if previous else 1,
        first_position=done + 1,
        last_position=messages[-1].position if more else due,
        text=text,
        tokens=tokens.count(text, config.encoding),
        origin=draft.origin,
        covers_until=max(times, default=conversation.active_at),
        digest={
            "entities": _extended(earlier.get("entities", []), draft.entities),
            "tools": _extended(earlier.get("tools", []), (tool for each in messages for tool in tools_called(each))),
            "decisions": _extended(earlier.get("decisions", []), draft.decisions),
        },
    )
    return _Step(summary, messages, more)


def _extended(earlier: list[str], new: Iterable[str]) -> list[str]:
    return list(dict.fromkeys([*earlier, *new]))[-_LONGEST_DIGEST_LIST:]
