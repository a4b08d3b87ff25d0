"""Imports as the API, the console and the command show them."""

from collections.abc import Iterator
from typing import Any

from agents.actors import Actor
from agents.configuration import Configuration
from memory.conversations.messages import text_of
from memory.importers import erased, imports, records, storing
from memory.models import Import, SkippedRow
from memory.privacy import redaction
from memory.privacy.registry import LABELS

_SAMPLE_ROWS, _LOOKED_AT, _SAMPLE_CHARACTERS = 5, 200, 200
_SAMPLED = ("logged", "messages", "memories", "facts", "documents")


def describe(source: Import) -> dict[str, Any]:
    unread, total = source.status in Import.UNREAD, sum(source.found.values())
    done = {"done": min(source.bytes_read, source.size), "total": source.size, "unit": "bytes"}
    return {
        "id": str(source.uid),
        "status": source.status,
        "format": source.format,
        "agents": source.targets.get("agents") or [source.agent_slug] * bool(source.agent_slug),
        "created_at": source.created_at,
        "progress": done if unread else {"done": source.done, "total": total, "unit": "rows"},
        "found": source.found,
        "added": source.added,
        "already_stored": source.present,
        "skipped": dict(sorted(source.skipped.items(), key=lambda cause: -cause[1])),
        "undated": source.undated,
        "date_order": (source.dates and source.date_order) or None,
        "question": imports.question(source),
        "error": source.error or None,
    }


def with_preview(actor: Actor, source: Import) -> dict[str, Any]:
    sample = _sample(source) if source.status == Import.Status.READY else []
    return describe(source) | {"creates": imports.missing(actor, source), "sample": sample}


def setback(source: Import) -> str | None:
    return source.jobs.exclude(error="").values_list("error", flat=True).first()


def describe_skip(row: SkippedRow) -> dict[str, Any]:
    return {"row": row.number, "cause": row.cause}


def skipped_rows(source: Import) -> Iterator[tuple[int, str]]:
    """Read a page at a time, so that no read stays open while a slow client downloads."""
    last = 0
    while page := list(source.skips.filter(pk__gt=last).order_by("pk")[:1000]):
        yield from ((row.number, row.cause) for row in page)
        last = page[-1].pk


def counts(source: Import) -> list[tuple[str, int, int, int]]:
    """Each kind's label, and how many were found, added and already stored."""
    kinds = [kind for kind in records.MODELS if kind in source.found]
    return [(LABELS[k], source.found[k], source.added.get(k, 0), source.present.get(k, 0)) for k in kinds]


def _sample(source: Import) -> list[dict[str, Any]]:
    """The first rows that were read, redacted as they will be. Storing may still skip them."""
    first = storing.in_order(source).values_list("pk", "kind")[:_LOOKED_AT]
    ids, gone, sample = [pk for pk, kind in first if kind in _SAMPLED][:_SAMPLE_ROWS], erased.since(source), []
    for row in sorted(source.staged.filter(pk__in=ids), key=lambda row: ids.index(row.pk)):
        if gone.covers(row.subject, row.agent_slug):
            continue
        agent, item = storing.agent_of(source, row.agent_slug), storing.load(source, None, row)
        if isinstance(record := item.record, records.Logged):
            kind, text = str(record.message.role), text_of(record.message.body)
            at = record.message.created_at or storing.time_of(source, row)
        elif isinstance(record, records.Known):
            kind, text, at = "fact", record.text, record.valid_from
        else:
            assert isinstance(record, records.Note)
            kind, text, at = "note", record.text, record.created_at
        text = redaction.of_text(text[: 20 * _SAMPLE_CHARACTERS], agent.config if agent else Configuration())
        shown = text if len(text) <= _SAMPLE_CHARACTERS else f"{text[:_SAMPLE_CHARACTERS]}…"
        undecided = row.day_first != row.month_first and not source.date_order
        sample.append(
            {"row": row.number, "user_id": item.user_id, "kind": kind, "text": shown, "at": None if undecided else at}
        )
    return sample
