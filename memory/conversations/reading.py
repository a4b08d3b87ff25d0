"""Selectors for conversations and their messages."""

from collections.abc import Iterator

from django.db.models import QuerySet

from agents.errors import NotFound
from agents.models import Agent
from agents.validation import parse_id
from memory.context import tokens
from memory.context.window import Turn
from memory.conversations.messages import INSTRUCTION_ROLES, for_model
from memory.models import Conversation, Message
from memory.privacy import periods

_LARGEST_PAGE = 200


def visible(agent: Agent) -> QuerySet[Conversation]:
    return Conversation.objects.filter(agent=agent, space__erasure=None).select_related("space__person")


def find(agent: Agent, key: str) -> Conversation | None:
    conversation = visible(agent).filter(key=key).first()
    if conversation:
        conversation.agent = conversation.space.agent = agent
    return conversation


def get(agent: Agent, key: str) -> Conversation:
    conversation = find(agent, parse_id(key, "conversation_id"))
    if conversation is None:
        raise NotFound("This agent has no such conversation.")
    return conversation


def messages_of(conversation: Conversation) -> QuerySet[Message]:
    """Its messages in order, less those that retention is about to delete."""
    found = Message.objects.filter(conversation=conversation).order_by("position")
    cutoff = periods.cutoffs(conversation.space).messages
    return found.filter(created_at__gt=cutoff) if cutoff else found


def get_message(conversation: Conversation, key: str) -> Message:
    message = messages_of(conversation).filter(key=parse_id(key, "message_id")).first()
    if message is None:
        raise NotFound("This conversation has no such message.")
    return message


def message_count(conversation: Conversation) -> int:
    hides_some = periods.cutoffs(conversation.space).messages is not None
    return messages_of(conversation).count() if hides_some else conversation.message_count


def usable(conversation: Conversation) -> QuerySet[Message]:
    """The messages that facts and summaries may be made from."""
    found = messages_of(conversation).filter(echo=False, withheld=False).exclude(role__in=INSTRUCTION_ROLES)
    return found if conversation.agent.config.include_agent_messages else found.filter(role="user")


def newest_turns(conversation: Conversation) -> Iterator[Turn]:
    """What could be in the window, newest first, read a page at a time for as long as the caller goes on."""
    config = conversation.agent.config
    size = min((config.max_window_size or _LARGEST_PAGE) + 2, _LARGEST_PAGE)
    candidates = messages_of(conversation).exclude(role__in=INSTRUCTION_ROLES).reverse()
    before = conversation.last_position + 1
    while True:
        page = list(candidates.filter(position__lt=before)[:size])
        for message in page:
            body = for_model(message.body)
            cost = message.tokens if message.encoding == config.encoding else None
            yield Turn(message.position, body, cost or tokens.count_message(body, config.encoding))
        if len(page) < size:
            return
        before = page[-1].position
