"""Privacy requests: their deadlines, and how they are shown."""

import uuid
from datetime import datetime
from typing import Any

from dateutil.relativedelta import relativedelta
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import Field

from agents import audit
from agents.actors import Actor
from agents.errors import Conflict, NotFound
from agents.validation import Input, Text, parse
from memory.models import PrivacyRequest


class Reason(Input):
    reason: Text = Field(min_length=1, max_length=2000)


def due_date(received_at: datetime) -> datetime:
    """One calendar month later, or the last day of that month where it has no such day."""
    return received_at + relativedelta(months=1)


def list_requests(actor: Actor) -> QuerySet[PrivacyRequest]:
    actor.require_whole_workspace()
    return PrivacyRequest.objects.filter(workspace_id=actor.workspace_id)


def get_request(actor: Actor, request_id: str) -> PrivacyRequest:
    try:
        return list_requests(actor).get(uid=uuid.UUID(request_id))
    except (ValueError, PrivacyRequest.DoesNotExist):
        raise NotFound("There is no such privacy request.") from None


def get_pending(actor: Actor, request_id: str) -> PrivacyRequest:
    """Locked, so that of two people who decide on it at once, one is told."""
    request = list_requests(actor).select_for_update().get(pk=get_request(actor, request_id).pk)
    if request.status != PrivacyRequest.Status.PENDING:
        raise Conflict(f"This request is {request.status}, so there is nothing to decide.")
    return request


@transaction.atomic
def refuse(*, actor: Actor, request_id: str, data: Any) -> PrivacyRequest:
    request = get_pending(actor, request_id)
    request.refusal = parse(Reason, data).reason
    request.status, request.waiting_for, request.closed_at = PrivacyRequest.Status.REFUSED, "", timezone.now()
    request.save()
    audit.record(actor, "request.refuse", subject=request.subjects[0], request=str(request.uid))
    return request


def describe(request: PrivacyRequest) -> dict[str, Any]:
    receipt = {
        "subjects": request.subjects,
        "agent": request.agent_slug or None,
        "actor": request.actor,
        "started_at": request.started_at,
        "completed_at": request.closed_at,
        "removed": request.counts,
    }
    return {
        "id": str(request.uid),
        "kind": request.kind,
        "status": request.status,
        "waiting_for": request.waiting_for or None,
        "received_at": request.received_at,
        "due_at": request.due_at,
        "receipt": receipt if request.status == PrivacyRequest.Status.COMPLETED else None,
    }
