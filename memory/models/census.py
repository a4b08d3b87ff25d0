from django.db import models

from agents.models import Workspace


class Census(models.Model):
    """The overview's last count of a workspace that is too large to count on each visit."""

    workspace = models.OneToOneField(Workspace, models.CASCADE, related_name="census")
    # Stands for all that could hide data. The figures are shown only while it still matches.
    stamp = models.CharField(max_length=64)
    counted_at = models.DateTimeField()
    # The scheduler leaves it alone until then.
    next_at = models.DateTimeField()
    figures = models.JSONField()
