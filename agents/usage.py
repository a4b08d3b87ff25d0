"""Tokens that agents have spent at their providers, by day in UTC."""

from datetime import timedelta

from django.db.models import F, QuerySet
from django.utils import timezone

from agents.actors import Actor
from agents.agents import list_agents
from agents.models import Agent, Usage


def record(agent: Agent, *, input_tokens: int, output_tokens: int) -> None:
    row, _ = Usage.objects.get_or_create(agent=agent, day=timezone.now().date())
    Usage.objects.filter(pk=row.pk).update(
        calls=F("calls") + 1,
        input_tokens=F("input_tokens") + input_tokens,
        output_tokens=F("output_tokens") + output_tokens,
    )


def recent(actor: Actor, *, days: int = 30) -> QuerySet[Usage]:
    """Oldest first. A day with no call has no row."""
    since = timezone.now().date() - timedelta(days=days)
    return Usage.objects.filter(agent__in=list_agents(actor), day__gt=since).order_by("day", "agent")
