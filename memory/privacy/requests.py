"""Privacy requests: their deadlines, and how they are shown."""

import uuid
from datetime import datetime
from typing import Any

from dateutil.relativedelta import relativedelta
from django.db.models import QuerySet

from agents.actors import Actor
from agents.errors import NotFound
from memory.models import PrivacyRequest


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
