"""What follows every forgetting and correction."""

from collections.abc import Mapping, Sequence
from uuid import UUID

from memory.conversations.appending import tombstone_digest
from memory.models import Space
from memory.people import spaces
from memory.privacy import archives, ledger
from memory.webhooks import events

_EVENTS: dict[ledger.Action, events.Event] = {
    "forget_conversation": "conversation.forgotten",
    "forget_message": "message.forgotten",
    "forget_fact": "fact.forgotten",
    "correct_fact": "fact.corrected",
}


def announce(
    space: Space, action: ledger.Action, messages: Mapping[str, Sequence[str]], fact: UUID | None = None, **ids: str
) -> None:
    """Withdraw the user's archives, and tell the webhooks and the ledger. `messages` has ids by conversation."""
    agent, subject = space.agent, spaces.subject(space)
    archives.withdraw(agent.workspace_id, Space.objects.filter(pk=space.pk))
    named = {"user_id": space.user_id, **ids} | ({"fact_id": str(fact)} if fact else {})
    events.emit(agent.workspace_id, _EVENTS[action], subject=subject, agent=agent.slug, ids=named)
    digests = {
        ledger.conversation_digest(agent.workspace_id, agent.slug, key): [
            tombstone_digest(agent, key, each) for each in keys
        ]
        for key, keys in messages.items()
    }
    subjects = [subject] if subject else []
    ledger.record(agent.workspace_id, action, subjects=subjects, agent=agent.slug, fact=fact, conversations=digests)
