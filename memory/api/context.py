"""Context and recall: the calls that sit in front of a model."""

from typing import Literal

from django.http import HttpResponse
from pydantic import Field
from rest_framework.request import Request

from agents.configuration import Count
from agents.validation import Input, Text, Time, parse
from memory.api import shapes
from memory.api.base import Endpoint, operation
from memory.api.errors import reply
from memory.context.building import ContextRequest, get_context
from memory.people import spaces
from memory.recall.ranking import Kind
from memory.recall.results import Result
from memory.recall.search import Search, search
from memory.traces import recording


class RecallRequest(Input):
    query: Text = Field(min_length=1)
    top_k: Count | None = None
    kinds: list[Literal["fact", "message", "summary", "extract"]] | None = Field(
        None, min_length=1, description="By default facts and, where `recall_messages` is on, messages and summaries."
    )
    since: Time | None = None
    until: Time | None = None
    rerank: bool | None = Field(None, description="By default the agent's setting.")
    explain: bool = Field(False, description="Add each signal's part of the score to each result.")


def _reference(result: Result) -> dict[str, object]:
    shown = {"kind": result.kind, "id": result.id, "score": result.score, "conversation_id": result.conversation_id}
    return {**shown, "collection": result.collection} if result.collection else dict(shown)


class Context(Endpoint):
    @operation("get_context", scope="read", body=ContextRequest, returns=shapes.Context)
    def post(self, request: Request, agent: str) -> HttpResponse:
        """Messages that can go to a chat model unchanged. It stores nothing, and an unknown user is simply empty."""
        context = get_context(agent=self.agent(agent), data=self.body())
        dropped = [{"kind": kind, "count": count, "reason": why} for (kind, why), count in context.dropped.items()]
        return reply(
            {
                "messages": context.layout.messages,
                "tokens": context.layout.tokens,
                "context_window": context.context_window,
                "response_buffer": context.response_buffer,
                "sections": context.layout.sections,
                "recalled": [_reference(result) for result in context.recalled],
                "dropped": dropped,
                "warnings": context.warnings,
                "degraded": context.degraded,
            }
        )


class Recall(Endpoint):
    @operation("recall", scope="read", body=RecallRequest, returns=shapes.Recall)
    def post(self, request: Request, agent: str, user: str) -> HttpResponse:
        owner = self.agent(agent)
        asked = parse(RecallRequest, self.body())
        names = asked.kinds or (["fact", "message", "summary"] if owner.config.recall_messages else ["fact"])
        kinds = [Kind[name.upper()] for name in names]
        rerank = owner.config.rerank if asked.rerank is None else asked.rerank
        top_k = asked.top_k or owner.config.top_k
        wanted = Search(asked.query, top_k, kinds, asked.since, asked.until, rerank=rerank, explain=asked.explain)
        space = spaces.get(owner, user, with_profile=False)
        found = search(space, wanted)
        about = recording.About(owner.workspace_id, owner.slug, space.pk)
        recording.note_retrieval(about, [each.text for each in found.results], found.degraded, call="recall")
        results = [_reference(each) | {"text": each.text, "created_at": each.created_at} for each in found.results]
        if asked.explain:
            results = [shown | {"signals": each.signals} for shown, each in zip(results, found.results, strict=True)]
        return reply({"results": results, "degraded": found.degraded})
