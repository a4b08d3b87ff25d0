"""Sends LoCoMo to a running service, through REST as an app would."""

import time

from tests.benchmarks.locomo import Session, User


def as_sent(session: Session, *, names: bool = True) -> list[dict]:
    return [
        {"id": message.id, "role": message.role, "content": message.content, "created_at": session.sent_at.isoformat()}
        | ({"name": message.name} if names else {})
        for message in session.messages
    ]


def send(api, agent: str, user: User, *, names: bool = True, one_conversation: bool = False) -> None:
    for session in user.sessions:
        conversation = user.id if one_conversation else f"{user.id}-{session.id}"
        body = {"user_id": user.id, "messages": as_sent(session, names=names)}
        api.post(f"/agents/{agent}/conversations/{conversation}/messages", json=body).raise_for_status()


def settle(service, api) -> float:
    """Waits for the background work, and returns how long that took. A figure from a failed run is no figure."""
    start = time.monotonic()
    status = service.wait_idle(api, timeout=3600)
    if status["failed"] or status["degraded"]:
        raise RuntimeError(f"The service did not process everything: {status}\n{service.log()}")
    return time.monotonic() - start
