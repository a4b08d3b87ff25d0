import uuid

from django.db import models
from django.utils import timezone

from agents.models import Workspace


class Webhook(models.Model):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="webhooks")
    slug = models.SlugField(max_length=64)
    url = models.CharField(max_length=2000)
    encrypted_secret = models.TextField()
    # Empty for all of them, future ones included.
    events = models.JSONField(default=list)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "slug"], name="one_webhook_slug")]


class Delivery(models.Model):
    class State(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    uid = models.UUIDField(default=uuid.uuid4, unique=True)
    event = models.CharField(max_length=40)
    subject = models.CharField(max_length=64, blank=True, db_index=True)
    agent_slug = models.CharField(max_length=64, blank=True)
    request_uid = models.UUIDField(null=True, db_index=True)
    # The app's own ids, which the receiver needs. Encrypted, and blanked on delivery or by an erasure.
    sealed = models.TextField(blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    attempts = models.PositiveIntegerField(default=0)
    outcome = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    attempted_at = models.DateTimeField(null=True)
    give_up_at = models.DateTimeField()
