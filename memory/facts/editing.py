"""What members and apps do to facts. People win: extraction never brings back what they corrected or forgot."""

import uuid
from typing import Annotated, Any

from django.db import transaction
from django.utils import timezone
from pydantic import AfterValidator, Field

from agents import audit
from agents.actors import Actor
from agents.errors import Conflict, Invalid
from agents.models import Agent
from agents.validation import Input, JsonObject, Text, Time, parse, parse_id
from memory.facts import learning, reading, unlearning, wording
from memory.models import Entry, Fact, Message, Space
from memory.people import spaces
from memory.recall import entries
from memory.summaries import rebuilding


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("A fact cannot be blank.")
    return text.strip()


FactText = Annotated[Text, Field(max_length=10_000), AfterValidator(_not_blank)]


class FactDetails(Input):
    category: Annotated[Fact.Category, Field(strict=False)] = Fact.Category.FACT
    metadata: JsonObject = Field(default_factory=dict)
    confidence: float = Field(1.0, ge=0, le=1)
    expires_at: Time | None = None


class NewFact(FactDetails):
    text: FactText


class FactChanges(FactDetails):
    text: FactText | None = None


@transaction.atomic
def add_fact(*, actor: Actor, agent: Agent, user_id: str, data: Any) -> Fact:
    """Creates the user as needed. A fact that is already there is not stored twice, but becomes the actor's."""
    new = parse(NewFact, data)
    space = spaces.open_for_writing(agent, parse_id(user_id, "user_id"))
    fingerprint = wording.fingerprint(new.text)
    fact = reading.facts_of(space).filter(fingerprint=fingerprint).first()
    fact = fact or Fact(space=space, text=new.text, fingerprint=fingerprint)
    fact.origin, fact.confirmed_at = _origin(actor), timezone.now()
    _save(space, fact, new)
    learning.evict_surplus(space)
    audit.record(actor, "fact.add", agent.slug, subject=spaces.subject(space), fact=str(fact.uid))
    return reading.with_sources(Fact.objects.all()).get(pk=fact.pk)


@transaction.atomic
def correct_fact(*, actor: Actor, agent: Agent, user_id: str, fact_id: str, data: Any) -> Fact:
    """The fact keeps its id. A changed text leaves the old wording, with its quotes, in the history."""
    changes = parse(FactChanges, data)
    if "text" in changes.model_fields_set and changes.text is None:
        raise Invalid.field("text", "A fact cannot be blank.")
    space, fact = _locked(agent, user_id, fact_id)
    if fact.valid_until is not None:
        raise Conflict("This fact has been replaced. Correct the current one, or undo the replacement first.")
    if changes.text not in (None, fact.text):
        assert changes.text is not None
        _withhold_sources(space, fact)
        _keep_old_wording(fact)
        fact.text, fact.fingerprint = changes.text, wording.fingerprint(changes.text)
        fact.origin, fact.confidence, fact.attributes = _origin(actor), 1.0, {}
        fact.valid_from = fact.confirmed_at = timezone.now()
    _save(space, fact, changes)
    audit.record(actor, "fact.correct", agent.slug, subject=spaces.subject(space), fact=str(fact.uid))
    return reading.with_sources(Fact.objects.all()).get(pk=fact.pk)


@transaction.atomic
def forget_fact(*, actor: Actor, agent: Agent, user_id: str, fact_id: str) -> None:
    space, fact = _locked(agent, user_id, fact_id)
    _withhold_sources(space, fact)
    unlearning.retract(space, fact)
    audit.record(actor, "fact.forget", agent.slug, subject=spaces.subject(space), fact=str(fact.uid))


@transaction.atomic
def restore_fact(*, actor: Actor, agent: Agent, user_id: str, fact_id: str) -> Fact:
    """Undo a replacement. The fact that replaced this one stays too."""
    space, fact = _locked(agent, user_id, fact_id)
    if fact.valid_until is None:
        raise Conflict("This fact is current, so there is no replacement to undo.")
    if fact.corrected:
        raise Conflict("This is a wording that was corrected. To bring it back, correct the fact again.")
    unlearning.restore(space, fact)
    spaces.invalidate(space)
    audit.record(actor, "fact.restore", agent.slug, subject=spaces.subject(space), fact=str(fact.uid))
    return fact


def _locked(agent: Agent, user_id: str, fact_id: str) -> tuple[Space, Fact]:
    space = spaces.lock(spaces.get(agent, user_id))
    return space, reading.get(space, fact_id)


def _origin(actor: Actor) -> Fact.Origin:
    return Fact.Origin.MEMBER if actor.kind == "member" else Fact.Origin.API


def _save(space: Space, fact: Fact, details: FactDetails) -> None:
    for name in details.model_fields_set - {"text"}:
        setattr(fact, name, getattr(details, name))
    fact.save()
    entries.retire(space, fact=fact)
    entries.add(space, entries.of_facts([fact]))


def _keep_old_wording(fact: Fact) -> None:
    old = Fact.objects.get(pk=fact.pk)
    old.pk, old.uid, old._state.adding = None, uuid.uuid4(), True
    old.superseded_by, old.valid_until, old.corrected = fact, timezone.now(), True
    old.save()
    fact.evidence.update(fact=old)


def _withhold_sources(space: Space, fact: Fact) -> None:
    """Take the fact's messages out of extraction, recall and summaries. They stay in their conversation."""
    sources = Message.objects.filter(evidence__fact=fact)
    # The same words may be in messages that have not been extracted yet.
    repeats = Message.objects.filter(space=space, fingerprint__in=sources.values("fingerprint"), withheld=False)
    first_positions = {evidence.conversation_id: 0 for evidence in fact.evidence.all() if evidence.message_id is None}
    for conversation_id, position in repeats.order_by("-position").values_list("conversation_id", "position"):
        first_positions[conversation_id] = min(position, first_positions.get(conversation_id, position))
    Entry.objects.filter(message__in=repeats).delete()
    repeats.update(withheld=True)
    for conversation in space.conversations.filter(pk__in=first_positions):
        conversation.space, conversation.agent = space, space.agent
        rebuilding.rebuild_from(conversation, first_positions[conversation.pk])
    spaces.invalidate(space)
