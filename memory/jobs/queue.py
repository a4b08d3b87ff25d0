"""Recording owed work, and handing its ids to the broker."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db import transaction
from django.db.models import F, Min, Q, QuerySet
from django.utils import timezone

from agents.models import Store
from memory.jobs import broker
from memory.models import Conversation, Delivery, Job, PrivacyRequest, Segment, Space

IN_LINE = (Job.State.WAITING, Job.State.RUNNING, Job.State.PAUSED)


def catch_up(kind: Job.Kind, space: Space, conversation: Conversation | None = None) -> None:
    """Owe a job that brings something up to date. One that has not started yet covers the new work too."""
    lane = f"{kind}:{space.pk}"
    same = Job.objects.filter(lane=lane, conversation=conversation).exclude(state=Job.State.RUNNING)
    # The update locks the row, so that no worker claims it before the new work has been committed.
    if same.exclude(state=Job.State.FAILED).update(attempts=F("attempts")):
        return
    failed = same.first()
    job = failed or Job(workspace_id=space.agent.workspace_id, kind=kind, lane=lane, space=space)
    job.conversation, job.state = conversation, Job.State.WAITING
    _add([job])


def extract(space: Space, segments: Sequence[Segment]) -> None:
    kind = Job.Kind.EXTRACT
    shared = {"workspace_id": space.agent.workspace_id, "kind": kind, "lane": f"{kind}:{space.pk}", "space": space}
    _add([Job(**shared, conversation_id=segment.conversation_id, segment=segment) for segment in segments])


def carry_out(kind: Job.Kind, request: PrivacyRequest) -> None:
    _add([Job(workspace_id=request.workspace_id, kind=kind, lane=f"{kind}:r{request.pk}", request=request)])


def index(store: Store) -> None:
    """Owe a store whatever it lacks. The caller holds its collection's lock, as the job's landing does."""
    lane = f"{Job.Kind.INDEX}:s{store.pk}"
    if not Job.objects.filter(lane=lane).exists():
        _add([Job(workspace_id=store.collection.workspace_id, kind=Job.Kind.INDEX, lane=lane, store=store)])
    else:
        restart(Job.objects.filter(lane=lane, state=Job.State.FAILED))


def deliver(delivery: Delivery) -> None:
    kind, hook = Job.Kind.DELIVER, delivery.webhook
    _add([Job(workspace_id=hook.workspace_id, kind=kind, lane=f"{kind}:w{hook.pk}", delivery=delivery)])


def restart(jobs: QuerySet[Job]) -> int:
    """Run these without further delay, unless they are running."""
    idle, now = jobs.exclude(state=Job.State.RUNNING), timezone.now()
    first = list(idle.order_by("id")[:100])
    count = idle.update(state=Job.State.WAITING, strikes=0, run_at=now, resend_at=now)
    # The sweep sends any others.
    for job in first:
        send_after_commit(job)
    return count


def wake_erasures(workspace_id: int) -> None:
    restart(Job.objects.filter(workspace_id=workspace_id, request__waiting_for="backend", state=Job.State.PAUSED))


def send_after_commit(job: Job) -> None:
    transaction.on_commit(partial(broker.send, job.pk, job.kind))


def sweep() -> None:
    """Send the first job of each lane that is due: its message was lost, its back-off is over or its worker died."""
    now = timezone.now()
    heads = Job.objects.filter(state__in=IN_LINE).values("lane").annotate(head=Min("id")).values("head")
    due = Job.objects.filter(Q(pk__in=heads) | Q(state=Job.State.RUNNING), run_at__lte=now, resend_at__lte=now)
    for job in due.order_by("resend_at")[:500]:
        Job.objects.filter(pk=job.pk).update(resend_at=now + resend_delay())
        broker.send(job.pk, job.kind)


def resend_delay() -> timedelta:
    return timedelta(seconds=settings.JOB_LEASE_SECONDS)


def _add(jobs: list[Job]) -> None:
    """Save jobs of one lane. Only the first is sent: a worker goes on with the ones behind it."""
    now = timezone.now()
    jobs[0].run_at, jobs[0].resend_at = now, now + resend_delay()
    jobs[0].save()
    Job.objects.bulk_create(jobs[1:])
    send_after_commit(jobs[0])
