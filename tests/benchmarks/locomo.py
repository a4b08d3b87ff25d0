"""Reads a LoCoMo file as users, conversations and messages.

LoCoMo is by Maharana, Lee, Tulyakov, Bansal, Barbieri and Fang, "Evaluating Very Long-Term Conversational Memory of
LLM Agents" (ACL 2024). Its licence is CC BY-NC 4.0, so it is not part of this project: benchmarks take its path.
"""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

# Category 5 asks about things that were never said, so it has no evidence to recall.
SCORED_CATEGORIES = (1, 2, 3, 4)
# Loose enough for labels that join several ids, pad a number or have a stray colon.
TURN_ID = re.compile(r"D:?(\d+):(\d+)")


@dataclass(frozen=True)
class Message:
    id: str
    role: str
    name: str
    content: str


@dataclass(frozen=True)
class Session:
    id: str
    sent_at: datetime
    messages: list[Message]


@dataclass(frozen=True)
class Question:
    text: str
    category: int
    evidence: frozenset[str]


@dataclass(frozen=True)
class User:
    id: str
    sessions: list[Session]
    questions: list[Question]
    observed: dict[str, frozenset[str]]
    """For each speaker, the ids of the turns that the observations about them came from."""

    @property
    def messages(self) -> list[Message]:
        return [message for session in self.sessions for message in session.messages]


def load(path: str | Path) -> list[User]:
    return [_user(entry) for entry in json.loads(Path(path).read_text(encoding="utf-8"))]


def _user(entry) -> User:
    conversation = entry["conversation"]
    sessions = [_session(conversation, key) for key in conversation if re.fullmatch(r"session_\d+", key)]
    known = {message.id for session in sessions for message in session.messages}
    questions = [
        Question(item["question"], item["category"], evidence)
        for item in entry["qa"]
        if item["category"] in SCORED_CATEGORIES and (evidence := _turn_ids(item["evidence"]) & known)
    ]
    observed = {
        speaker: _turn_ids(label for by in entry["observation"].values() for _, label in by.get(speaker, [])) & known
        for speaker in (conversation["speaker_a"], conversation["speaker_b"])
    }
    return User(entry["sample_id"], sorted(sessions, key=lambda session: session.sent_at), questions, observed)


def _session(conversation, key) -> Session:
    sent_at = datetime.strptime(conversation[f"{key}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
    messages = [
        Message(
            id=turn["dia_id"],
            role="user" if turn["speaker"] == conversation["speaker_a"] else "assistant",
            name=turn["speaker"],
            content=turn["text"] + (f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""),
        )
        for turn in conversation[key]
    ]
    return Session(key, sent_at, messages)


def _turn_ids(labels) -> frozenset[str]:
    """The ids in labels that are each a string or a list of strings."""
    return frozenset(
        f"D{int(session)}:{int(turn)}" for label in labels for session, turn in TURN_ID.findall(str(label))
    )
