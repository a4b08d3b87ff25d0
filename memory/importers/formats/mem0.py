"""mem0's memories, as `get_all` returns them: a list, by itself or under `results` or `memories`."""

import json
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import IO, Any

from memory.importers import times
from memory.importers.formats.json_stream import Stream
from memory.importers.rows import Defaults, Row, Skip, Skipped

LISTS = ("results", "memories")
_KEPT_AS_METADATA = ("categories", "agent_id", "app_id", "run_id", "actor_id")
_NAMESPACE = uuid.UUID("6f0b1c1e-52a7-4d0c-9d5e-0c8f3a7b9e41")


def read(text: IO[str], defaults: Defaults) -> Iterator[Row | Skipped]:
    stream = Stream(text)
    for number, item in enumerate(_memories(stream), 1):
        try:
            yield _row(number, item, defaults)
        except Skip as skip:
            yield Skipped(number, str(skip))
    stream.finish()


def _memories(stream: Stream) -> Iterator[Any]:
    if stream.event == "start_array":
        yield from stream.values()
        return
    for key in stream.keys():  # noqa: SIM118
        if key in LISTS:
            yield from stream.values()
        else:
            stream.value()


def _row(number: int, item: Any, defaults: Defaults) -> Row:
    if not isinstance(item, dict) or not isinstance(item.get("memory"), str):
        raise Skip("It has no `memory`.")
    user_id = defaults.user_id if item.get("user_id") in (None, "") else item["user_id"]
    own = item["metadata"] if isinstance(item.get("metadata"), dict) else {}
    created, updated, last_day = (_time(item, name) for name in ("created_at", "updated_at", "expiration_date"))
    fact = {
        # The same each time, so that a memory that was corrected or forgotten here is known again.
        "id": str(uuid.uuid5(_NAMESPACE, json.dumps([user_id, item.get("id") or item["memory"]]))),
        "text": item["memory"],
        "metadata": {name: item[name] for name in _KEPT_AS_METADATA if item.get(name)} | own,
        "valid_from": created or updated,
        "confirmed_at": updated or created,
        # mem0 shows a memory through the whole of that day, in UTC.
        "expires_at": last_day and last_day.replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=1),
    }
    return Row(number, "memories", user_id, {name: value for name, value in fact.items() if value is not None})


def _time(item: dict[str, Any], name: str) -> datetime | None:
    try:
        reading = times.read(item[name], UTC) if item.get(name) else None
    except ValueError as error:
        raise Skip(f"{name}: {error}") from None
    if reading and reading.order == "ambiguous":
        raise Skip(f"{name}: The day and the month could be either way round. Write it like 2026-05-24.")
    return reading.day_first if reading else None
