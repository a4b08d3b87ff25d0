"""Reading the text of ranked entries. The database has the last word on whether each may still be shown."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from django.utils import timezone

from memory.models import Entry, Space
from memory.privacy import periods


@dataclass
class Result:
    kind: str
    id: str
    text: str
    conversation_id: str | None
    created_at: datetime
    speaker: str = ""
    score: float = 0.0
    signals: dict[str, float] = field(default_factory=dict)


def load(space: Space, entry_ids: Sequence[int]) -> dict[int, Result]:
    cutoffs = periods.cutoffs(space)
    related = ("message__conversation", "fact", "summary__conversation", "extract__summary__conversation")
    found = Entry.objects.filter(pk__in=entry_ids).select_related(*related).defer("vectors", "terms")
    return {entry.pk: result for entry in found if (result := _result(entry, cutoffs))}


def _result(entry: Entry, cutoffs: periods.Cutoffs) -> Result | None:
    if (message := entry.message) and _kept(message.created_at, cutoffs.messages):
        key = message.conversation.key
        return Result("message", message.key, message.text, key, message.created_at, message.speaker)
    if (fact := entry.fact) and _kept(fact.confirmed_at, cutoffs.facts):
        if fact.expires_at and fact.expires_at <= timezone.now():
            return None
        source = fact.evidence.order_by("id").values_list("conversation__key", flat=True).first()
        return Result("fact", str(fact.uid), fact.text, source, fact.valid_from)
    if (summary := entry.summary) and _kept(summary.covers_until, cutoffs.summaries):
        return Result("summary", str(summary.uid), summary.text, summary.conversation.key, summary.covers_until)
    if (extract := entry.extract) and _kept(extract.summary.covers_until, cutoffs.summaries):
        key = extract.summary.conversation.key
        return Result("extract", str(extract.uid), extract.text, key, extract.created_at)
    return None


def _kept(age: datetime, cutoff: datetime | None) -> bool:
    return cutoff is None or age > cutoff
