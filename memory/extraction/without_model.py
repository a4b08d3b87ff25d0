"""Facts by the built-in method: the user's own sentences."""

from collections.abc import Sequence

from agents.models import Definition
from memory.extraction.builtin.facts import find_statements
from memory.extraction.findings import Finding, Quote
from memory.models import Fact, Message
from memory.recall import embedders


def find(messages: Sequence[Message], definitions: Sequence[Definition]) -> list[Finding]:
    own = [message for message in messages if message.role == "user"]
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
