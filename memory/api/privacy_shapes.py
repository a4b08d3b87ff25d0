"""The replies of /privacy, /webhooks and /audit, for the schema."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from memory.webhooks.endpoints import WebhookSpec


class PrivacyRequest(BaseModel):
    id: str
    kind: str
    status: Literal["pending", "running", "completed", "no_data", "refused", "failed"]
    waiting_for: Literal["approval", "hold", "backend", "scrub"] | None
    subjects: list[str] = Field(description="The keyed digests of the users' ids.")
    agent: str | None = Field(description="Null where it covers every agent.")
    contact: str | None
    identity_check: str | None
    received_at: datetime
    due_at: datetime
    overdue: bool
    extension: str | None
    refusal: str | None
    closed_at: datetime | None
    receipt: dict[str, Any] | None


class Draft(BaseModel):
    text: str


class Place(BaseModel):
    where: str
    agent: str | None
    count: int


class Match(BaseModel):
    user_id: str
    name: str | None
    email: str | None
    exact: bool = Field(description="Whether their id or e-mail address is the query.")
    matches: list[Place]


class Anonymous(BaseModel):
    agent: str
    conversation_id: str


class Found(BaseModel):
    results: list[Match]
    anonymous: list[Anonymous] = Field(description="Conversations with no user that hold the query.")
    more: bool = Field(description="Whether either list was cut off at 100.")


class Measure(BaseModel):
    since: datetime
    reason: str | None


class Measures(BaseModel):
    subject: str
    hold: Measure | None
    restriction: Measure | None
    objection: Measure | None


class NewWebhook(WebhookSpec):
    secret: str = Field(description="Shown only this once.")


class Delivery(BaseModel):
    id: str
    event: str
    subject: str | None
    state: str
    attempts: int
    outcome: str | None
    created_at: datetime
    attempted_at: datetime | None


class AuditEntry(BaseModel):
    at: datetime
    actor_kind: str
    actor: str
    action: str
    target: str | None
    subject: str | None
    details: dict[str, Any]


class Removal(BaseModel):
    messages: int
    summaries: int
    facts: int
