"""A draft of the answer to a request, for the officer to check and send."""

from datetime import datetime

from memory.models import PrivacyRequest

Status = PrivacyRequest.Status
_DONE = {
    "access": "Attached is a copy of the data that our assistants' memory holds about you. Open index.html to read "
    "it. It also says why we keep the data, for how long, and who receives it. data.json is the same for programs.",
    "rectification": "We have corrected your data as you asked. What had been derived from it is being made again.",
    "erasure": "On {closed} we erased the data that {whose} held about you, and checked that none of it remained. We "
    "keep a record of your request under a code that does not show who you are.\n\nThis does not reach backups "
    "until they expire, copies at other companies, or what other people have said of you. Should we restore a "
    "backup, your data is erased again before it is used.",
    "restriction": "We have restricted your data. We keep it, and neither use it nor add to it. We will tell you "
    "before we lift the restriction.",
    "objection": "Our assistants no longer remember you. What they knew is not used, and new messages are deleted "
    "when your session ends. You can also ask us to erase what they knew.",
}
_REMEDIES = "You may complain to a data protection authority, and you may seek a remedy in court."


def draft(request: PrivacyRequest) -> str:
    opening = f"Thank you for your {request.kind} request, which we received on {_day(request.received_at)}."
    return "\n\n".join(["Hello,", opening, _outcome(request), f"Our reference is {request.uid}."])


def _outcome(request: PrivacyRequest) -> str:
    if request.status == Status.COMPLETED:
        whose = f"our assistant {request.agent_slug}" if request.agent_slug else "our assistants' memory"
        return _DONE[request.kind].format(closed=_day(request.closed_at), whose=whose)
    if request.status == Status.NO_DATA:
        return (
            "We searched our assistants' memory with the details that you gave, and it holds no data about you. If "
            "you may have used another address or account, tell us and we will look again."
        )
    if request.status == Status.REFUSED:
        return f"We will not act on it. {request.refusal}".strip() + f"\n\n{_REMEDIES}"
    if request.extended_months:
        return f"We need more time, and will answer by {_day(request.due_at)}. {request.extension}".strip()
    return f"We will answer by {_day(request.due_at)}."


def _day(moment: datetime | None) -> str:
    return f"{moment.day} {moment:%B %Y}" if moment else ""
