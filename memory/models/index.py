from django.db import models

from memory.models.conversations import Message
from memory.models.facts import Fact
from memory.models.people import Space
from memory.models.summaries import Extract, Summary


class Entry(models.Model):
    """One thing that can be recalled, as numbers alone: what a space's in-memory index is built from.

    A retired entry points to nothing and is blank. It stays so that cached indexes learn that it is gone.
    """

    space = models.ForeignKey(Space, models.CASCADE, related_name="entries", db_index=False)
    revision = models.BigIntegerField()
    live = models.BooleanField(default=True)
    kind = models.PositiveSmallIntegerField()
    message = models.OneToOneField(Message, models.CASCADE, null=True, related_name="entry")
    fact = models.OneToOneField(Fact, models.CASCADE, null=True, related_name="entry")
    summary = models.OneToOneField(Summary, models.CASCADE, null=True, related_name="entry")
    extract = models.OneToOneField(Extract, models.CASCADE, null=True, related_name="entry")

    # Where and when it was said: a conversation's row id (or 0), a position in it (or 0), and a Unix time.
    thread = models.BigIntegerField()
    position = models.PositiveIntegerField()
    at = models.FloatField()
    from_agent = models.BooleanField(default=False)

    # Hashed words of the speaker's name and of the text, as uint32.
    speaker = models.BinaryField(default=b"")
    terms = models.BinaryField(default=b"")
    # The model that made `vectors`: float16, one row for each passage of the text. Blank until it is embedded.
    embedder = models.CharField(max_length=255, blank=True)
    passages = models.PositiveSmallIntegerField(default=0)
    vectors = models.BinaryField(default=b"")

    class Meta:
        indexes = [
            models.Index(fields=["space", "revision"], name="entry_changes"),
            models.Index(fields=["embedder", "space"], condition=models.Q(live=True), name="entry_embedders"),
        ]
