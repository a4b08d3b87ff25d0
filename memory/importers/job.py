"""The job that moves an import on from whatever state it is in."""

from collections.abc import Callable

from agents.errors import Refused
from memory.importers import erased, staging, storing, uploads
from memory.jobs.outcomes import Landing
from memory.models import Import, Job, StagedRow

Status = Import.Status
_DELETED_AT_ONCE = 900


def carry_on(job: Job) -> Landing:
    seen = job.source
    assert seen is not None
    step = _read(seen) if seen.status == Status.READING else _store(seen) if seen.status == Status.RUNNING else _clear

    def land(job: Job) -> bool:
        source = Import.objects.select_for_update(no_key=True).get(pk=seen.pk)
        if source.status != seen.status:
            return True
        more = step(source)
        source.save()
        return more

    return land


def _read(seen: Import) -> Callable[[Import], bool]:
    error = ""
    try:
        if not seen.all_staged:
            staging.stage(seen)
    except uploads.Withdrawn:
        return lambda source: True
    except Refused as refusal:
        error = refusal.message

    def finish(source: Import) -> bool:
        source.user_id, source.all_staged = "", True
        if error:
            source.status, source.error = Status.FAILED, error
        if error or uploads.delete_some(source):
            return True
        shown = source.dates.keys() - {"ambiguous"}
        if len(shown) == 1 and not source.date_order:
            source.date_order = shown.pop()
        source.status = Status.READY
        return False

    return finish


def _store(seen: Import) -> Callable[[Import], bool]:
    agent, items = storing.prepare(seen)

    def store(source: Import) -> bool:
        if items:
            storing.store(source, agent, items)
        if source.staged.exists():
            return True
        if taken := sum(source.found.values()) - source.done:
            source.skipped[erased.CAUSE] = source.skipped.get(erased.CAUSE, 0) + taken
        source.status, source.done = Status.COMPLETED, source.done + taken
        return False

    return store


def _clear(source: Import) -> bool:
    """Delete what is left of an import that failed or was cancelled."""
    if source.status in Import.OPEN:
        return False
    ids = list(source.staged.values_list("pk", flat=True)[:_DELETED_AT_ONCE])
    return uploads.delete_some(source) or bool(StagedRow.objects.filter(pk__in=ids).delete()[0])
