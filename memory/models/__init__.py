from memory.models.conversations import Conversation, Message, Segment, Tombstone
from memory.models.facts import Evidence, Fact
from memory.models.index import Entry
from memory.models.jobs import Job
from memory.models.people import Person, Space
from memory.models.privacy import PrivacyRequest
from memory.models.summaries import Extract, Summary

__all__ = [
    "Conversation",
    "Entry",
    "Evidence",
    "Extract",
    "Fact",
    "Job",
    "Message",
    "Person",
    "PrivacyRequest",
    "Segment",
    "Space",
    "Summary",
    "Tombstone",
]
