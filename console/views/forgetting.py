"""Forgetting a message or a conversation, after a page that shows what goes with it."""

from typing import Any

from django.contrib import messages
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from console.access import ConsoleRequest, console_view
from console.forms.base import ServiceForm
from console.views import lookups
from memory.facts import reading as facts
from memory.models import Conversation, Evidence, Fact
from memory.privacy import forgetting
from memory.summaries import versions

_FACTS_NAMED = 10


@console_view
def forget_message(request: ConsoleRequest, conversation_id: int, position: int) -> HttpResponse:
    conversation = lookups.conversation(request.actor, conversation_id)
    message = lookups.message(conversation, position)
    form = ServiceForm.of(request)
    form.submit(
        lambda: forgetting.forget_message(
            actor=request.actor, agent=conversation.agent, conversation_id=conversation.key, message_id=message.key
        )
    )
    if form.is_valid():
        messages.success(request, "Message forgotten.")
        return redirect(reverse("conversation", args=[conversation_id], query={"message": position}))
    evidence = conversation.evidence.filter(message_key=message.key)
    context = {"form": form, "message": message, **_what_goes(conversation, evidence, 1, position)}
    return render(request, "conversations/forget.html", context, status=form.status)


@console_view
def forget_conversation(request: ConsoleRequest, conversation_id: int) -> HttpResponse:
    conversation = lookups.conversation(request.actor, conversation_id)
    agent, space = conversation.agent, conversation.space
    form = ServiceForm.of(request)
    form.submit(
        lambda: forgetting.forget_conversation(actor=request.actor, agent=agent, conversation_id=conversation.key)
    )
    if form.is_valid():
        messages.success(request, "Conversation forgotten.")
        return redirect("user", space.pk) if space.person else redirect("agent-conversations", agent.slug)
    context = {"form": form, **_what_goes(conversation, conversation.evidence.all(), conversation.message_count, 1)}
    return render(request, "conversations/forget.html", context, status=form.status)


def _what_goes(conversation: Conversation, evidence: QuerySet[Evidence], count: int, position: int) -> dict[str, Any]:
    said_elsewhere = Evidence.objects.filter(fact=OuterRef("pk")).exclude(pk__in=evidence)
    cited = facts.facts_of(conversation.space, superseded=True).filter(pk__in=evidence.values("fact"))
    lost = cited.filter(~Exists(said_elsewhere), origin__in=Fact.EXTRACTED)
    covering = versions.of_conversation(conversation).filter(last_position__gte=position)
    lost_count = lost.count()
    return {
        "conversation": conversation,
        "counts": [
            ("Messages", count),
            ("Facts that rest on it alone", lost_count),
            ("Versions of the conversation summary", covering.count()),
        ],
        "lost_facts": lost[:_FACTS_NAMED],
        "unnamed_facts": max(lost_count - _FACTS_NAMED, 0),
        "in_agent_summary": conversation.agent_summary_position >= position,
    }
