"""The job that extracts the facts of one segment."""

from collections.abc import Sequence
from datetime import tzinfo

from agents.models import Definition
from memory.conversations import reading
from memory.extraction.builtin.facts import find_statements
from memory.extraction.findings import Finding, Quote
from memory.facts import learning
from memory.jobs.outcomes import Landing
from memory.models import Fact, Job, Message, Segment
from memory.recall import dates, embedders


def extract_facts(job: Job) -> Landing:
    space, conversation, segment = job.space, job.conversation, job.segment
    assert space and conversation and segment  # noqa: PT018
    conversation.space, conversation.agent = space, space.agent
    definitions = list(space.agent.fact_definitions.order_by("id"))
    in_segment = reading.usable(conversation).filter(turn__range=(segment.first_turn, segment.last_turn))
    messages = [message for message in in_segment.order_by("turn") if message.text.strip()]
    findings = _find_builtin(messages, definitions, segment) if definitions else []
    for finding in findings:
        _resolve_dates(finding, space.zone)

    def land(job: Job) -> bool:
        assert job.space is not None
        segment.rejections = learning.learn(job.space, segment, findings)
        segment.outcome = Segment.Outcome.EXTRACTED if definitions else Segment.Outcome.NO_SOURCE
        segment.save()
        return False

    return land


def _find_builtin(messages: Sequence[Message], definitions: Sequence[Definition], segment: Segment) -> list[Finding]:
    # This method reads each message by itself, so the turns shared with the last segment hold nothing new.
    own = [m for m in messages if m.role == "user" and m.turn is not None and m.turn >= segment.first_new_turn]
    by_slug = {definition.slug: definition for definition in definitions}
    examples = {slug: definition.examples for slug, definition in by_slug.items() if definition.examples}
    if not own or not examples:
        return []
    statements = find_statements([message.text for message in own], examples, embedders.local_embedder().embed)
    return [
        Finding(
            text=statement.text,
            definition=by_slug[statement.definition],
            preference=statement.preference,
            origin=Fact.Origin.BUILTIN,
            confidence=round(statement.confidence, 2),
            quotes=[Quote(own[statement.index], statement.text)],
        )
        for statement in statements
    ]


def _resolve_dates(finding: Finding, zone: tzinfo) -> None:
    """Give a dated fact the day that its quote names, counted from when that was said. Models get this wrong."""
    name = next((each["name"] for each in finding.definition.attributes if each["type"] == "date"), None)
    if name is None:
        return
    for quote in finding.quotes:
        periods = dates.find(quote.text, today=quote.message.created_at.astimezone(zone).date())
        if len(periods) == 1 and not periods[0].holds(finding.attributes.get(name)):
            finding.attributes[name] = periods[0].first.isoformat()
            return
