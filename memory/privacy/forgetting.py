"""Forgetting a message or a conversation, with everything that was derived from it."""

from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from agents import audit
from agents.actors import Actor
from agents.errors import NotFound
from agents.models import Agent
from agents.validation import parse_id
from memory.conversations import discarding, sessions
from memory.conversations.appending import tombstone_digest
from memory.facts import unlearning
from memory.facts.reading import facts_of
from memory.models import Conversation, Evidence, Fact, Message, Space, Tombstone
from memory.people import spaces
from memory.summaries import rebuilding, versions


class Loss(NamedTuple):
    """What forgetting a message or a conversation takes."""

    messages: int
    facts: QuerySet[Fact]
    """The extracted facts that rest on it alone."""
    summary_versions: int
    in_agent_summary: bool


class FactLoss(NamedTuple):
    wordings: list[Fact]
    restored: list[Fact]
    """What the fact replaced, and is current again without it."""


def preview(conversation: Conversation, message: Message | None = None) -> Loss:
    """What would go with the message or, without one, with the whole conversation."""
    evidence = conversation.evidence.filter(message_key=message.key) if message else conversation.evidence.all()
    position = message.position if message else 1
    said_elsewhere = Evidence.objects.filter(fact=OuterRef("pk")).exclude(pk__in=evidence)
    cited = facts_of(conversation.space, superseded=True).filter(pk__in=evidence.values("fact"))
    return Loss(
        messages=1 if message else conversation.message_count,
        facts=cited.filter(~Exists(said_elsewhere), origin__in=Fact.EXTRACTED),
        summary_versions=versions.of_conversation(conversation).filter(last_position__gte=position).count(),
        in_agent_summary=conversation.agent_summary_position >= position,
    )


def preview_fact(space: Space, fact: Fact) -> FactLoss:
    earlier = list(facts_of(space, superseded=True).filter(superseded_by=fact))
    return FactLoss(
        wordings=[each for each in earlier if each.corrected],
        restored=[each for each in earlier if not each.corrected and fact.valid_until is None],
    )


@transaction.atomic
def forget_message(*, actor: Actor, agent: Agent, conversation_id: str, message_id: str) -> None:
    conversation = sessions.get_locked(agent, conversation_id)
    key = parse_id(message_id, "message_id")
    message = conversation.messages.filter(key=key).first()
    evidence = conversation.evidence.filter(message_key=key)
    # Retention may have taken the message and left facts that cite it.
    if message is None and not evidence.exists():
        raise NotFound("This conversation has no such message.")
    unlearning.drop_evidence(conversation.space, evidence)
    _bury(conversation, [key])
    position = message.position if message else 0
    if message:
        message.delete()
        discarding.recount(conversation.pk)
    rebuilding.rebuild_from(conversation, position)
    spaces.invalidate(conversation.space)
    audit.record(actor, "message.forget", agent.slug, subject=spaces.subject(conversation.space))


@transaction.atomic
def forget_conversation(*, actor: Actor, agent: Agent, conversation_id: str) -> None:
    conversation = sessions.get_locked(agent, conversation_id)
    space = conversation.space
    unlearning.drop_evidence(space, conversation.evidence.all())
    rebuilding.drop_from(conversation, 0)
    _bury(conversation, list(conversation.messages.values_list("key", flat=True)))
    count = conversation.message_count
    conversation.delete()
    spaces.invalidate(space)
    audit.record(actor, "conversation.forget", agent.slug, subject=spaces.subject(space), messages=count)


def _bury(conversation: Conversation, keys: list[str]) -> None:
    agent, space = conversation.agent, conversation.space
    stones = (Tombstone(agent=agent, space=space, digest=tombstone_digest(agent, conversation.key, k)) for k in keys)
    Tombstone.objects.bulk_create(stones, batch_size=1000, ignore_conflicts=True)
