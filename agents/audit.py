from typing import Any

from django.db.models import QuerySet

from agents.actors import Actor
from agents.models import AuditEntry


def record(actor: Actor, action: str, target: str = "", *, subject: str = "", **details: Any) -> None:
    """Call inside the write's transaction. Pass slugs, counts and field names, never users' text or ids."""
    AuditEntry.objects.create(
        workspace_id=actor.workspace_id,
        actor_kind=actor.kind,
        actor=actor.label,
        action=action,
        target=target,
        subject=subject,
        details=details,
    )


def entries(actor: Actor) -> QuerySet[AuditEntry]:
    return AuditEntry.objects.filter(workspace_id=actor.workspace_id).order_by("-id")
