from memory.models.conversations import Conversation, Message, Segment, Tombstone
from memory.models.facts import Evidence, Fact
from memory.models.index import Entry
from memory.models.jobs import Job
from memory.models.people import Person, Space
from memory.models.privacy import Archive, ArchivePart, LedgerMark, Measure, PrivacyRequest, Scrub
from memory.models.summaries import Extract, Summary
from memory.models.webhooks import Delivery, Webhook

__all__ = [
    "Archive",
    "ArchivePart",
    "Conversation",
    "Delivery",
    "Entry",
    "Evidence",
    "Extract",
    "Fact",
    "Job",
    "LedgerMark",
    "Measure",
    "Message",
    "Person",
    "PrivacyRequest",
    "Scrub",
    "Segment",
    "Space",
    "Summary",
    "Tombstone",
    "Webhook",
]
