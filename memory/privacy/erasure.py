"""Erasure.

Invariants:
- Hiding comes first, in the caller's transaction: a space or person that points to an erasure is read by nothing
  and written by nothing, and its raised generation voids the work in flight.
- Deleting follows in the background, in short transactions, so it can stop anywhere and start again.
- A request is completed only in a transaction that has counted what is left, and found nothing.
"""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from agents import audit
from agents.actors import Actor
from agents.agents import retire
from agents.models import Agent
from memory.jobs import queue
from memory.jobs.outcomes import Landing
from memory.models import Job, Person, PrivacyRequest, Space
from memory.people import spaces
from memory.privacy import registry, requests

_BATCH = 900


def preview_user(space: Space) -> list[tuple[str, int]]:
    """What erasing this agent's memory of the user would remove, as labels and counts."""
    alone = not Space.objects.filter(person=space.person, erasure=None).exclude(pk=space.pk).exists()
    return [*_preview(Space.objects.filter(pk=space.pk)), ("Profile and preferences", int(alone))]


def preview_agent(agent: Agent) -> list[tuple[str, int]]:
    held = Space.objects.filter(agent=agent, erasure=None)
    return [("Users", held.filter(person__isnull=False).count()), *_preview(held)]


@transaction.atomic
def erase_user(*, actor: Actor, agent: Agent, user_id: str) -> PrivacyRequest:
    """Erase one agent's memory of a user. Their profile goes too, unless another agent knows them."""
    space = spaces.get(agent, user_id)
    subject = spaces.subject(space)
    request = _open(actor, agent, [subject])
    if actor.kind == "key" and not agent.retention_settings.auto_delete_on_user_request:
        request.waiting_for = "approval"
        request.save()
    else:
        _start(request, Space.objects.filter(pk=space.pk))
    audit.record(actor, "user.erase", agent.slug, subject=subject, request=str(request.uid))
    return request


@transaction.atomic
def approve(*, actor: Actor, request_id: str) -> PrivacyRequest:
    request = requests.get_pending(actor, request_id)
    _start(request, Space.objects.filter(agent=request.agent, person__digest__in=request.subjects))
    audit.record(actor, "request.approve", subject=request.subjects[0], request=str(request.uid))
    return request


@transaction.atomic
def delete_agent(*, actor: Actor, agent: Agent) -> PrivacyRequest:
    actor.require_whole_workspace()
    retire(actor=actor, agent=agent)
    request = _open(actor, agent, [])
    _start(request, Space.objects.filter(agent=agent))
    return request


def erase(job: Job) -> Landing:
    """The job. Each step deletes one batch."""
    request = job.request
    assert request is not None
    hidden = Space.objects.filter(erasure=request)
    for holding in registry.HOLDINGS:
        if ids := list(holding.rows(hidden).values_list("pk", flat=True)[:_BATCH]):
            batch = holding.model._base_manager.filter(pk__in=ids)
            return lambda job: _delete(request, holding.name, batch)
    return lambda job: _finish(request)


def _preview(held: QuerySet[Space]) -> list[tuple[str, int]]:
    return [(holding.label, holding.rows(held).count()) for holding in reversed(registry.HOLDINGS) if holding.shown]


def _open(actor: Actor, agent: Agent, subjects: Sequence[str]) -> PrivacyRequest:
    now = timezone.now()
    return PrivacyRequest.objects.create(
        workspace_id=actor.workspace_id,
        kind=PrivacyRequest.Kind.ERASURE,
        subjects=subjects,
        agent=agent,
        agent_slug=agent.slug,
        actor=actor.label,
        received_at=now,
        due_at=requests.due_date(now),
    )


def _start(request: PrivacyRequest, chosen: QuerySet[Space]) -> None:
    request.status, request.waiting_for, request.started_at = PrivacyRequest.Status.RUNNING, "", timezone.now()
    request.save()
    _hide(request, chosen)
    queue.carry_out(Job.Kind.ERASE, request)


def _hide(request: PrivacyRequest, chosen: QuerySet[Space]) -> None:
    people = Person.objects.filter(pk__in=chosen.values("person"), erasure=None)
    list(people.select_for_update(no_key=True).order_by("pk").values_list("pk"))
    chosen.filter(erasure=None).update(erasure=request, generation=F("generation") + 1)
    still_known = Space.objects.filter(erasure=None, person__in=people).values("person")
    people.exclude(pk__in=still_known).update(erasure=request)


def _delete(request: PrivacyRequest, name: str, rows: QuerySet[Any]) -> bool:
    deleted = rows.only("pk").delete()[1].get(rows.model._meta.label, 0)
    request.counts[name] = request.counts.get(name, 0) + deleted
    request.save(update_fields=["counts"])
    return True


def _finish(request: PrivacyRequest) -> bool:
    hidden = Space.objects.filter(erasure=request)
    if any(registry.count(hidden).values()):
        return True
    if ids := list(hidden.values_list("pk", flat=True)[:_BATCH]):
        return _delete(request, "memories", Space.objects.filter(pk__in=ids))
    people = Person.objects.filter(erasure=request)
    # Two erasures can each hold one agent's memory of a person. The one that ends last takes the profile.
    for space in Space.objects.filter(person__in=people):
        Person.objects.filter(spaces=space).update(erasure=space.erasure_id)
    if ids := list(people.values_list("pk", flat=True)[:_BATCH]):
        return _delete(request, "profiles", Person.objects.filter(pk__in=ids))
    retired = Agent.objects.filter(pk=request.agent_id or 0, deleted_at__isnull=False)
    # A write that was already under way when its agent was deleted may have added a space since.
    latecomers = Space.objects.filter(agent__in=retired, erasure=None)
    if latecomers.exists():
        _hide(request, Space.objects.filter(pk__in=list(latecomers.values_list("pk", flat=True))))
        return True
    retired.filter(spaces=None).delete()
    request.status, request.closed_at = PrivacyRequest.Status.COMPLETED, timezone.now()
    request.save(update_fields=["status", "closed_at"])
    return False
