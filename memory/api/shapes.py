"""What the API answers with. These describe replies in the schema; tests hold real replies to it."""

from datetime import date, datetime
from functools import cache
from typing import Any

from pydantic import BaseModel, Field, create_model

from memory.conversations.messages import ChatMessage
from memory.conversations.sessions import State
from memory.degraded import Degraded


class Problem(BaseModel):
    code: str
    message: str
    fields: dict[str, list[str]]


class Failure(BaseModel):
    error: Problem


@cache
def page_of(item: type[BaseModel]) -> type[BaseModel]:
    return create_model(f"{item.__name__}Page", results=(list[item], ...), next=(str | None, ...))  # type: ignore[valid-type]


@cache
def changes_to(spec: type[BaseModel]) -> type[BaseModel]:
    """The body of a PATCH: the same fields, none of them required."""
    fields: dict[str, Any] = {name: (field.annotation, None) for name, field in spec.model_fields.items()}
    return create_model(spec.__name__.replace("Spec", "Changes"), __config__=spec.model_config, **fields)


class Key(BaseModel):
    name: str
    scopes: list[str]
    limited_to_agents: bool


class Status(BaseModel):
    pending: int = Field(description="Jobs that are waiting or running, those that are backing off included.")
    failed: int
    degraded: list[Degraded]


class Embedding(BaseModel):
    model: str
    embedded: int
    total: int = Field(description="Messages, facts and summaries that can be recalled.")


class StoredMessage(BaseModel):
    id: str
    position: int | None = Field(description="Null for a forgotten message, which is not stored again.")
    tokens: int


class StoredMessages(BaseModel):
    messages: list[StoredMessage]


class Message(ChatMessage):
    position: int
    tokens: int


class Summary(BaseModel):
    id: str
    version: int
    text: str
    tokens: int
    origin: str
    covers_until: datetime
    created_at: datetime
    last_position: int | None = None
    digest: dict[str, list[str]] | None = None


class Conversation(BaseModel):
    id: str
    user_id: str | None
    run_id: str | None
    state: State
    message_count: int
    created_at: datetime
    last_message_at: datetime


class WholeConversation(Conversation):
    summary: Summary | None
    messages: list[Message]
    next: str | None


class Recalled(BaseModel):
    kind: str
    id: str
    score: float
    conversation_id: str | None
    collection: str = Field("", description="Only for a document's passage, whose `id` is the document's.")


class Dropped(BaseModel):
    kind: str
    count: int
    reason: str


class Context(BaseModel):
    messages: list[dict[str, Any]]
    tokens: int
    context_window: int
    response_buffer: int
    sections: dict[str, int]
    recalled: list[Recalled]
    dropped: list[Dropped]
    warnings: list[str]
    degraded: list[Degraded]


class RecallResult(Recalled):
    text: str
    created_at: datetime
    signals: dict[str, float] = Field({}, description="Only with `explain`.")


class Recall(BaseModel):
    results: list[RecallResult]
    degraded: list[Degraded]


class Evidence(BaseModel):
    conversation_id: str
    message_id: str
    quote: str | None = Field(description="Null once retention has deleted the message.")


class Fact(BaseModel):
    id: str
    text: str
    definition: str | None
    category: str
    origin: str
    attributes: dict[str, Any]
    metadata: dict[str, Any]
    confidence: float
    valid_from: datetime
    valid_until: datetime | None
    expires_at: datetime | None
    superseded_by: str | None
    evidence: list[Evidence]


class User(BaseModel):
    id: str
    name: str | None
    email: str | None
    plan: str | None
    timezone: str | None
    language: str | None
    created_at: datetime


class UserMemory(BaseModel):
    user: User
    user_attributes: dict[str, Any]
    preferences: dict[str, Any]
    agent_summary: Summary | None
    facts: list[Fact]
    facts_next: str | None


class Job(BaseModel):
    id: int
    kind: str
    state: str
    agent: str | None
    user_id: str | None
    conversation_id: str | None
    attempts: int
    backend: str | None
    error: str | None
    created_at: datetime
    next_attempt_at: datetime | None


class ProviderCheck(BaseModel):
    ok: bool
    message: str
    detail: str
    milliseconds: int


class DayOfUsage(BaseModel):
    day: date
    calls: int
    input_tokens: int
    output_tokens: int


class Usage(BaseModel):
    days: list[DayOfUsage]


class Explanation(BaseModel):
    reason: str
    text: str
    facts: list[str]
