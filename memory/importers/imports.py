"""Uploading, starting and cancelling imports."""

import uuid
from collections.abc import Generator
from contextlib import closing
from datetime import timedelta
from typing import IO, Annotated, Any, Literal, cast

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import BeforeValidator, Field

from agents import audit
from agents.actors import Actor
from agents.agents import create_agent, list_agents
from agents.collections import create_collection, list_collections
from agents.errors import Conflict, Invalid, NotFound
from agents.validation import AppId, Input, Name, Slug, parse
from memory.importers import staging, uploads
from memory.importers.files import File
from memory.jobs import queue
from memory.models import Import
from memory.people.profiles import UserChanges

Status = Import.Status
DateOrder = Literal["day-first", "month-first"]
ABANDONED_AFTER = timedelta(hours=24)


def _flag(value: Any) -> Any:
    """A form has only strings."""
    return {"true": True, "false": False}.get(value.lower(), value) if isinstance(value, str) else value


class Answers(Input):
    date_order: DateOrder | None = Field(None, description="How to read a date such as 03/04/2026.")


class Options(Answers):
    agent: Slug | None = Field(None, description="Whose memory it becomes. An export names its own, unless this does.")
    user_id: AppId | None = Field(None, description="For rows that name no user.")
    timezone: Name | None = Field(None, description="For a chat log's times that have no offset. By default UTC.")
    include_erased: Annotated[bool, BeforeValidator(_flag)] = Field(False, description="Users who were erased earlier.")


def list_imports(actor: Actor) -> QuerySet[Import]:
    actor.require_whole_workspace()
    return Import.objects.filter(workspace_id=actor.workspace_id)


def get_import(actor: Actor, import_id: str) -> Import:
    try:
        return list_imports(actor).get(uid=uuid.UUID(import_id))
    except (ValueError, Import.DoesNotExist):
        raise NotFound("There is no such import.") from None


def upload(*, actor: Actor, file: IO[bytes], data: Any) -> Import:
    """Keeps the file and has it read. What is wrong with its start is refused here, before anything is stored."""
    actor.require_whole_workspace()
    options, opened = parse(Options, data), File(file)
    source = Import(
        workspace_id=actor.workspace_id,
        actor=actor.label,
        format=opened.format(),
        size=opened.size,
        agent_slug=options.agent or "",
        user_id=options.user_id or "",
        zone=parse(UserChanges, {"timezone": options.timezone}).timezone or "UTC",
        date_order=options.date_order or "",
        include_erased=options.include_erased,
    )
    with closing(cast(Generator[Any], opened.rows(source.format, staging.defaults_of(source)))) as rows:
        next(rows, None)
    _settle_options(actor, source)
    with transaction.atomic():
        source.save()
        audit.record(actor, "import.upload", source.agent_slug, id=str(source.uid), format=source.format)
    uploads.store(source, file)
    with transaction.atomic():
        source = _locked(actor, str(source.uid))
        if source.status == Status.RECEIVING:
            source.status = Status.READING
            source.save()
            queue.carry_on(source)
    return source


@transaction.atomic
def start(*, actor: Actor, import_id: str, data: Any) -> Import:
    """Also creates the agents and collections that an export names and the workspace lacks."""
    source, answers = _locked(actor, import_id), parse(Answers, data)
    if source.status != Status.READY:
        raise Conflict(f"Only an import that is ready can be started, and this one's status is “{source.status}”.")
    source.date_order = answers.date_order or source.date_order
    if asked := question(source):
        raise Invalid.field("date_order", asked)
    shown = source.dates.keys() - {"ambiguous"}
    if "ambiguous" in source.dates and len(shown) == 1 and source.date_order != (only := shown.pop()):
        raise Invalid.field("date_order", f"The date in row {source.dates[only]:,} can only be {only}. Choose that.")
    lacking = missing(actor, source)
    for slug in lacking["agents"]:
        create_agent(actor=actor, data={"id": slug})
    for slug in lacking["collections"]:
        create_collection(actor=actor, data={"id": slug})
    source.status = Status.RUNNING
    source.save()
    queue.carry_on(source)
    audit.record(actor, "import.start", source.agent_slug, id=str(source.uid), found=source.found)
    return source


@transaction.atomic
def cancel(*, actor: Actor, import_id: str) -> Import:
    """What it has stored stays."""
    source = _locked(actor, import_id)
    if source.status not in Import.OPEN:
        raise Conflict("This import has already ended.")
    _end(source, Status.CANCELLED, "")
    audit.record(actor, "import.cancel", source.agent_slug, id=str(source.uid))
    return source


@transaction.atomic
def give_up(sources: QuerySet[Import], reason: str) -> None:
    for source in sources.filter(status__in=Import.OPEN).select_for_update(no_key=True):
        _end(source, Status.FAILED, reason)


def sweep() -> None:
    now = timezone.now()
    idle = Import.objects.filter(changed_at__lte=now - ABANDONED_AFTER)
    if idle.filter(status__in=Import.OPEN).exists():
        give_up(idle, "Nothing happened to it for a day, so its rows were deleted. Upload the file again.")
    old = Import.objects.filter(changed_at__lte=now - timedelta(days=settings.EXPORT_DAYS))
    old.exclude(status__in=Import.OPEN).delete()


def question(source: Import) -> str | None:
    if source.status != Status.READY or source.date_order or "ambiguous" not in source.dates:
        return None
    return (
        f"The date in row {source.dates['ambiguous']:,} can be read in two ways, as 03/04/2026 can be 3 April or "
        "4 March. Say whether this file's dates are day-first or month-first."
    )


def missing(actor: Actor, source: Import) -> dict[str, list[str]]:
    """What starting it would create."""
    existing: dict[str, QuerySet[Any]] = {"agents": list_agents(actor), "collections": list_collections(actor)}
    named = source.targets if source.status == Status.READY and source.format == Import.Format.EXPORT else {}
    return {
        name: sorted(set(named[name]).difference(rows.values_list("slug", flat=True))) if name in named else []
        for name, rows in existing.items()
    }


def _settle_options(actor: Actor, source: Import) -> None:
    is_export = source.format == Import.Format.EXPORT
    if is_export and source.user_id:
        raise Invalid.field("user_id", "An export names its own users. Leave this empty.")
    if not (is_export or source.agent_slug):
        if len(slugs := list_agents(actor).values_list("slug", flat=True)[:2]) != 1:
            raise Invalid.field("agent", "Say which agent is to remember this. Only an export names its own.")
        source.agent_slug = slugs[0]
    if source.agent_slug and not list_agents(actor).filter(slug=source.agent_slug).exists():
        raise Invalid.field("agent", "This workspace has no such agent.")


def _locked(actor: Actor, import_id: str) -> Import:
    return Import.objects.select_for_update(no_key=True).get(pk=get_import(actor, import_id).pk)


def _end(source: Import, status: Status, error: str) -> None:
    source.status, source.error, source.user_id = status, error, ""
    source.save()
    queue.carry_on(source)
