import shlex

from django.db.models import Count, Max, Q, Sum
from django.http import HttpResponse
from django.shortcuts import render

from agents import agents, effects, keys
from agents.models import Agent
from console.access import ConsoleRequest, console_view
from memory.jobs.status import status
from memory.models import Conversation, Fact, PrivacyRequest, Space
from memory.privacy import requests

_AGENTS_SHOWN = 8
_FIRST_MESSAGE = '{"user_id": "ada", "messages": [\n    {"role": "user", "content": "My dog is called Biscuit."}]}'


@console_view
def overview(request: ConsoleRequest) -> HttpResponse:
    listed = agents.list_agents(request.actor)
    spaces = Space.objects.filter(agent__in=listed, erasure=None)
    visible = Q(spaces__erasure=None)
    busiest = list(
        listed.annotate(
            user_count=Count("spaces__person", filter=visible), active_at=Max("spaces__active_at", filter=visible)
        ).order_by("-user_count", "id")[:_AGENTS_SHOWN]
    )
    asked = requests.list_requests(request.actor)
    context = {
        "agents": busiest,
        "agent_count": listed.count(),
        "user_count": spaces.aggregate(count=Count("person", distinct=True))["count"],
        "fact_count": Fact.objects.filter(space__in=spaces, valid_until=None).count(),
        **Conversation.objects.filter(space__in=spaces).aggregate(
            conversation_count=Count("id"), message_total=Sum("message_count", default=0)
        ),
        "has_key": keys.list_keys(request.actor).filter(revoked_at=None).exists(),
        "command": _storing_command(request, busiest[0]) if busiest else None,
        "unlimited": [agent for agent in listed.only("slug", "name", "retention") if _keeps_forever(agent)],
        "status": status(request.actor),
        "undecided": asked.filter(status=PrivacyRequest.Status.PENDING).count(),
        "overdue": requests.overdue(asked).count(),
    }
    return render(request, "overview/overview.html", context)


def _keeps_forever(agent: Agent) -> bool:
    return not any(effects.periods(agent.retention_settings))


def _storing_command(request: ConsoleRequest, agent: Agent) -> str:
    url = request.build_absolute_uri(f"/api/v1/agents/{agent.slug}/conversations/first/messages")
    return (
        'curl -H "X-API-Key: $KEY" -H "Content-Type: application/json" \\\n'
        f"  -d {shlex.quote(_FIRST_MESSAGE)} \\\n"
        f"  {shlex.quote(url)}"
    )
