"""The Memory Sources tab: under each of three tags, definitions move between Available and Selected."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from agents import agents, definitions, slugs
from agents.errors import Invalid
from agents.models import Agent, Definition
from console.access import ConsoleRequest, console_view


@dataclass(frozen=True)
class Tag:
    name: str
    """Its key in the agent's `sources`."""
    label: str
    icon: str
    kind: str
    description: str


TAGS = [
    Tag("agent_summary", "Agent Summary", "history", "summary", "What carries over from chat to chat, for each user."),
    Tag("conversation_summary", "Conversation Summary", "message-square", "summary", "The gist of the current chat."),
    Tag("facts", "Memory Facts", "list-checks", "facts", "Separate, durable facts, each with the words it came from."),
]


@dataclass(frozen=True)
class Mismatch:
    """A summary that does not run, because it is only selected or only switched on."""

    tag: Tag
    selected: bool


def mismatches(agent: Agent) -> list[Mismatch]:
    found = []
    for tag in TAGS:
        if tag.kind == "summary":
            selected = getattr(agent, f"{tag.name}_id") is not None
            if selected != getattr(agent.config, f"enable_{tag.name}"):
                found.append(Mismatch(tag, selected))
    return found


@console_view
def sources(request: ConsoleRequest, agent: str) -> HttpResponse:
    moved = _move(request, agent) if request.method == "POST" else None
    if moved and not request.htmx:
        return redirect(reverse("agent-sources", args=[agent], fragment=moved.name))
    found = agents.get_agent(request.actor, agent)
    every = list(definitions.list_definitions(request.actor))
    saved = agents.describe(found)["sources"]
    panels = {tag: _panel(found, tag, _as_list(saved[tag.name]), every) for tag in TAGS}
    if moved:
        return render(request, "agents/sources_tag.html", {"agent": found, "panel": panels[moved]})
    return render(request, "agents/sources.html", {"agent": found, "panels": panels.values()})


@transaction.atomic
def _move(request: ConsoleRequest, slug: str) -> Tag:
    # The lock keeps one of two quick moves from undoing the other, since a list is saved whole.
    agent = slugs.find(agents.list_agents(request.actor).select_for_update(no_key=True), slug)
    tag = next((tag for tag in TAGS if tag.name == request.POST.get("tag")), None)
    if tag is None:
        raise Invalid.field("tag", f"Use one of: {', '.join(tag.name for tag in TAGS)}.")
    add, remove = request.POST.get("add"), request.POST.get("remove")
    selected = [each for each in _as_list(agents.describe(agent)["sources"][tag.name]) if each not in (add, remove)]
    if add:
        selected.append(add)
    value = selected if tag.kind == "facts" else next(reversed(selected), None)
    agents.update_agent(actor=request.actor, slug=slug, data={"sources": {tag.name: value}})
    return tag


def _as_list(source: str | list[str] | None) -> list[str]:
    return [source] if isinstance(source, str) else source or []


def _panel(agent: Agent, tag: Tag, selected: list[str], every: list[Definition]) -> dict[str, Any]:
    fitting = [definition for definition in every if definition.kind == tag.kind]
    return {
        "tag": tag,
        "available": [definition for definition in fitting if definition.slug not in selected],
        "selected": [definition for definition in fitting if definition.slug in selected],
        "mismatch": next((mismatch for mismatch in mismatches(agent) if mismatch.tag == tag), None),
        "truncates": tag.name == "conversation_summary" and agent.config.compaction == "truncate_oldest",
    }
