from django.core.paginator import Paginator
from django.db.models import Count, Sum
from django.http import HttpResponse
from django.shortcuts import render

from agents import agents
from agents.models import Agent
from console.access import ConsoleRequest, console_view
from memory.models import Conversation
from memory.people import profiles

PAGE_SIZE = 50


@console_view
def everyone(request: ConsoleRequest) -> HttpResponse:
    chosen = agents.get_agent(request.actor, slug) if (slug := request.GET.get("agent")) else None
    context = {"agents": agents.list_agents(request.actor), "chosen": chosen}
    return render(request, "users/list.html", context | _results(request, chosen))


@console_view
def of_agent(request: ConsoleRequest, agent: str) -> HttpResponse:
    found = agents.get_agent(request.actor, agent)
    return render(request, "users/of_agent.html", {"agent": found} | _results(request, found))


def _results(request: ConsoleRequest, agent: Agent | None) -> dict[str, object]:
    search = request.GET.get("q", "").strip()
    found = profiles.list_users(request.actor, agent=agent, search=search).order_by("-active_at", "-id")
    page = Paginator(found, PAGE_SIZE).get_page(request.GET.get("page"))
    # Counted for this page alone: an annotation would count for every user before the page is cut.
    totals = Conversation.objects.filter(space__in=list(page)).values("space")
    sizes = {row["space"]: row for row in totals.annotate(chats=Count("id"), said=Sum("message_count"))}
    return {"search": search, "page": page, "rows": [(space, sizes.get(space.pk)) for space in page]}
