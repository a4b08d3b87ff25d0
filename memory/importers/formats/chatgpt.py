"""ChatGPT's conversations.json. Each conversation is a tree, of which the user saw the path to `current_node`."""

from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

from pydantic import BaseModel, ValidationError

from agents.errors import Invalid
from memory.importers import times
from memory.importers.formats.json_stream import Stream
from memory.importers.rows import Defaults, Row, Skipped


class Author(BaseModel):
    role: str


class Content(BaseModel):
    content_type: str
    parts: list[Any] | None = None


class Message(BaseModel):
    id: str
    author: Author
    content: Content
    create_time: float | None = None
    recipient: str | None = None
    metadata: dict[str, Any] | None = None


class Node(BaseModel):
    message: Message | None = None
    parent: str | None = None


class Conversation(BaseModel):
    id: str | None = None
    conversation_id: str | None = None
    create_time: float | None = None
    current_node: str | None = None
    mapping: dict[str, Node]


def read(text: IO[str], defaults: Defaults) -> Iterator[Row | Skipped]:
    """A row's number is its conversation's place in the file."""
    if not defaults.user_id:
        raise Invalid.field("user_id", "ChatGPT's file does not name its user. Say whose conversations these are.")
    stream = Stream(text)
    for number, item in enumerate(stream.values(), 1):
        try:
            conversation = Conversation.model_validate(item)
        except ValidationError:
            yield Skipped(number, "It does not have the shape of a ChatGPT conversation.")
        else:
            yield from _rows(number, conversation, defaults)
    stream.finish()


def _rows(number: int, conversation: Conversation, defaults: Defaults) -> Iterator[Row | Skipped]:
    nodes, key = conversation.mapping, conversation.conversation_id or conversation.id
    if conversation.current_node not in nodes or not key:
        yield Skipped(number, "The conversation has no id, or does not say which of its branches is the current one.")
        return
    path: list[Node] = []
    current: str | None = conversation.current_node
    while current and (node := nodes.pop(current, None)):
        path.append(node)
        current = node.parent
    # Some messages have no time, and some an earlier one than the message that they answer.
    time = _time(conversation.create_time, defaults)
    for message in (node.message for node in reversed(path) if node.message):
        if (message.metadata or {}).get("is_visually_hidden_from_conversation") or message.author.role == "system":
            continue
        own = _time(message.create_time, defaults)
        time = max(own, time) if own and time else own or time
        spoken = message.author.role in ("user", "assistant") and message.recipient in (None, "all")
        if not spoken or message.content.content_type not in ("text", "multimodal_text"):
            yield Skipped(number, "It is ChatGPT's own reasoning or use of a tool.")
        elif not (said := _text(message.content)).strip():
            yield Skipped(number, "It has no text.")
        else:
            sent = {"id": message.id, "role": message.author.role, "content": said}
            yield Row(number, "logged", defaults.user_id, {"conversation_id": key, "message": sent}, time=time)
    cut_off = "It is not on the current branch, part of which is missing from the file."
    for _ in (node for node in nodes.values() if node.message):
        yield Skipped(number, cut_off if current else "It is on a branch that was edited or answered again.")


def _text(content: Content) -> str:
    """Typed parts are strings. What was spoken is an object with a `text`, and an image is one without."""
    texts = (part.get("text") if isinstance(part, dict) else part for part in content.parts or [])
    return "\n".join(text for text in texts if text and isinstance(text, str))


def _time(seconds: float | None, defaults: Defaults) -> times.Reading | None:
    with suppress(ValueError):
        return times.read(seconds, defaults.zone) if seconds else None
    return None
