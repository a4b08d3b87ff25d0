"""The replies of /runs, state, /collections and /traces, for the schema."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from memory.degraded import Degraded


class Run(BaseModel):
    id: str
    workflow: str | None
    status: Literal["running", "completed", "expired"]
    started_at: datetime
    expires_at: datetime | None
    ended_at: datetime | None


class Value(BaseModel):
    key: str
    value: Any
    expires_at: datetime | None


class Trace(BaseModel):
    """It also has the fields of its kind."""

    model_config = ConfigDict(extra="allow")

    kind: str
    created_at: datetime
    agent_name: str | None
    run_id: str | None
    step_id: str | None
    user_id: str | None
    conversation_id: str | None


class CollectionStatus(BaseModel):
    document_count: int
    chunk_count: int
    indexed_count: int = Field(description="The chunks that the back end and model in the settings hold.")
    serving: dict[str, str] | None = Field(description="The back end and model that answer searches now.")
    moving: bool
    problem: str | None


class Document(BaseModel):
    id: str
    title: str | None
    format: str
    metadata: dict[str, Any]
    user_id: str | None
    thread_id: str | None
    chunk_count: int
    indexed: bool = Field(description="Until it is, it is found by keyword alone.")
    created_at: datetime


class WholeDocument(Document):
    text: str


class Chunk(BaseModel):
    position: int
    tokens: int
    text: str


class Passage(BaseModel):
    document_id: str
    title: str | None
    position: int
    text: str
    score: float
    metadata: dict[str, Any]


class Passages(BaseModel):
    results: list[Passage]
    degraded: list[Degraded]
