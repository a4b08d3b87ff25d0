"""Runs of a workflow."""

import uuid
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import Field

from agents.actors import Actor
from agents.agents import list_agents
from agents.errors import Conflict, Forbidden, NotFound
from agents.prepared import Param, prepared
from agents.validation import AppId, Input, parse, parse_id
from memory.models import Run
from memory.people.spaces import KEPT

IN_RUN = ("session", "shared")


class NewRun(Input):
    id: AppId | None = Field(None, description="Made when absent.")
    workflow: AppId | None = None


def list_runs(actor: Actor) -> QuerySet[Run]:
    actor.require_whole_workspace()
    return Run.objects.filter(workspace_id=actor.workspace_id)


def get(workspace_id: int, run_id: str) -> Run:
    run = _by_key().first(workspace=workspace_id, key=parse_id(run_id, "run_id"))
    if run is None:
        raise NotFound("There is no such run. Start it with POST /runs.")
    return run


def describe(run: Run) -> dict[str, Any]:
    status = run.status
    expires_at, ended_at = (run.ends_at, None) if status == "running" else (None, run.ends_at)
    times = {"expires_at": expires_at, "ended_at": ended_at}
    return {"id": run.key, "workflow": run.workflow or None, "status": status, "started_at": run.started_at, **times}


def start(*, actor: Actor, data: Any) -> Run:
    """Starting a running one again changes nothing, so a retry is safe."""
    new = parse(NewRun, data)
    first = {"workflow": new.workflow or "", "ends_at": timezone.now() + timedelta(hours=settings.RUN_HOURS)}
    run, _ = Run.objects.get_or_create(workspace_id=actor.workspace_id, key=new.id or uuid.uuid4().hex, defaults=first)
    if run.status != "running":
        raise Conflict(f"A run with this id has {run.status}. Give the new one another id.")
    if run.workflow != first["workflow"]:
        raise Conflict("A run with this id belongs to another workflow.")
    return run


@transaction.atomic
def complete(*, actor: Actor, run_id: str) -> Run:
    run = get(actor.workspace_id, run_id)
    own = list_agents(actor).values("slug")
    if actor.agent_ids is not None and run.state.filter(memory_type__in=IN_RUN).exclude(writer__in=own).exists():
        raise Forbidden("This run holds other agents' values, so a key that is limited to some cannot complete it.")
    if run.status == "running":
        run.completed, run.ends_at = True, timezone.now()
        run.save()
        run.state.filter(memory_type__in=IN_RUN).exclude(KEPT).delete()
    return run


@prepared
def _by_key() -> QuerySet[Run]:
    return Run.objects.filter(workspace=Param("workspace"), key=Param("key"))
