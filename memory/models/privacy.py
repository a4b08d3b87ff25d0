import uuid

from django.db import models
from django.utils import timezone

from agents.models import Agent, Workspace


class PrivacyRequest(models.Model):
    """A request about a person. It knows them by digests alone, and so can outlive them."""

    class Kind(models.TextChoices):
        ERASURE = "erasure"

    class Status(models.TextChoices):
        PENDING = "pending"
        RUNNING = "running"
        COMPLETED = "completed"
        REFUSED = "refused"

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="privacy_requests")
    uid = models.UUIDField(default=uuid.uuid4, unique=True)
    kind = models.CharField(max_length=16, choices=Kind)
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    waiting_for = models.CharField(max_length=10, blank=True)
    subjects = models.JSONField(default=list)
    # Set where the request covers one agent and not the whole workspace. The slug outlives the agent.
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="+")
    agent_slug = models.CharField(max_length=64, blank=True)
    actor = models.CharField(max_length=254)
    received_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField()
    started_at = models.DateTimeField(null=True)
    closed_at = models.DateTimeField(null=True)
    refusal = models.TextField(blank=True)
    # Rows removed so far, by kind of data.
    counts = models.JSONField(default=dict)
