"""The job that embeds a space's new entries, a batch at a time."""

import numpy as np
from django.db.models.functions import Coalesce

from memory.jobs.outcomes import Landing, nothing
from memory.models import Entry, Job
from memory.recall import embedders, entries, passages

_BATCH = 128
_TEXT = Coalesce("message__text", "fact__text", "summary__text", "extract__text")


def embed_entries(job: Job) -> Landing:
    waiting = Entry.objects.filter(space=job.space, live=True, embedder="").order_by("id")
    rows = list(waiting.values_list("id", "message__name", _TEXT)[:_BATCH])
    if not rows:
        return nothing
    embedder = embedders.local_embedder()
    vectors = {
        entry_id: embedder.embed([f"{name}: {passage}" if name else passage for passage in passages.split(text)])
        for entry_id, name, text in rows
    }

    def land(job: Job) -> bool:
        assert job.space is not None
        revision = entries.next_revision(job.space)
        for entry_id, matrix in vectors.items():
            Entry.objects.filter(pk=entry_id, live=True).update(
                revision=revision,
                embedder=embedder.name,
                passages=len(matrix),
                vectors=matrix.astype(np.float16).tobytes(),
            )
        return len(rows) == _BATCH

    return land
