"""/privacy."""

from typing import Literal

from django.http import HttpResponse, StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from rest_framework.request import Request

from agents.crypto import user_digest
from agents.validation import parse_id
from memory.api import privacy_shapes as shapes
from memory.api.base import Endpoint, operation
from memory.api.downloads import saved_as
from memory.api.errors import reply
from memory.api.paging import Paging, page
from memory.api.shapes import page_of
from memory.models import Measure
from memory.privacy import archives, desk, finding, measures, processing, replies, requests


class RequestFilter(Paging):
    status: Literal["pending", "running", "completed", "no_data", "refused", "failed"] | None = None


class RequestList(Endpoint):
    @operation("list_privacy_requests", scope="privacy", query=RequestFilter, returns=page_of(shapes.PrivacyRequest))
    def get(self, request: Request) -> HttpResponse:
        found, wanted = requests.list_requests(self.actor), self.query(RequestFilter)
        if wanted.status:
            found = requests.with_status(found, wanted.status)
        return reply(page(request, wanted, found, requests.describe))

    @operation("open_privacy_request", scope="privacy", body=desk.NewRequest, returns=shapes.PrivacyRequest, status=202)
    def post(self, request: Request) -> HttpResponse:
        """Covers every agent. It starts at once, unless an agent that knows the person wants approval."""
        return reply(requests.describe(desk.open_request(actor=self.actor, data=self.body())), 202)


class RequestDetail(Endpoint):
    @operation("get_privacy_request", scope="privacy", returns=shapes.PrivacyRequest)
    def get(self, request: Request, privacy_request: str) -> HttpResponse:
        return reply(requests.describe(requests.get_request(self.actor, privacy_request)))


class Confirm(Endpoint):
    @operation("confirm_privacy_request", scope="privacy", body=desk.Confirmation, returns=shapes.PrivacyRequest)
    def post(self, request: Request, privacy_request: str) -> HttpResponse:
        """Says whom a pending request is about."""
        return reply(requests.describe(desk.confirm(actor=self.actor, request_id=privacy_request, data=self.body())))


class Approve(Endpoint):
    @operation("approve_privacy_request", scope="privacy", returns=shapes.PrivacyRequest, status=202)
    def post(self, request: Request, privacy_request: str) -> HttpResponse:
        return reply(requests.describe(desk.approve(actor=self.actor, request_id=privacy_request)), 202)


class Refuse(Endpoint):
    @operation("refuse_privacy_request", scope="privacy", body=desk.Reason, returns=shapes.PrivacyRequest)
    def post(self, request: Request, privacy_request: str) -> HttpResponse:
        return reply(requests.describe(desk.refuse(actor=self.actor, request_id=privacy_request, data=self.body())))


class Extend(Endpoint):
    @operation("extend_privacy_request", scope="privacy", body=desk.Extension, returns=shapes.PrivacyRequest)
    def post(self, request: Request, privacy_request: str) -> HttpResponse:
        return reply(requests.describe(desk.extend(actor=self.actor, request_id=privacy_request, data=self.body())))


class Complete(Endpoint):
    @operation("complete_privacy_request", scope="privacy", returns=shapes.PrivacyRequest)
    def post(self, request: Request, privacy_request: str) -> HttpResponse:
        """Closes a rectification, once the data has been corrected."""
        return reply(requests.describe(desk.complete(actor=self.actor, request_id=privacy_request)))


class Export(Endpoint):
    @operation("download_export", scope="privacy", returns=OpenApiTypes.BINARY, media="application/zip")
    def get(self, request: Request, privacy_request: str) -> StreamingHttpResponse:
        """A ZIP file with index.html and data.json."""
        return attachment(archives.download(actor=self.actor, request_id=privacy_request))

    @operation("build_export_again", scope="privacy", returns=shapes.PrivacyRequest, status=202)
    def post(self, request: Request, privacy_request: str) -> HttpResponse:
        return reply(requests.describe(archives.build_again(actor=self.actor, request_id=privacy_request)), 202)


def attachment(download: archives.Download) -> StreamingHttpResponse:
    headers = saved_as(download.name) | {"Content-Length": str(download.size)}
    return StreamingHttpResponse(download.content, content_type="application/zip", headers=headers)


class Reply(Endpoint):
    @operation("draft_reply", scope="privacy", returns=shapes.Draft)
    def get(self, request: Request, privacy_request: str) -> HttpResponse:
        return reply({"text": replies.draft(requests.get_request(self.actor, privacy_request))})


class Search(Endpoint):
    @operation("find_people", scope="privacy", body=finding.PeopleQuery, returns=shapes.Found)
    def post(self, request: Request) -> HttpResponse:
        """Looks in ids, profiles, attributes, messages, facts, summaries, state and notes, across agents."""
        return reply(finding.describe(finding.search(actor=self.actor, data=self.body())))


class Record(Endpoint):
    @operation("get_record_of_processing", scope="privacy", returns=OpenApiTypes.OBJECT)
    def get(self, request: Request) -> HttpResponse:
        return reply(processing.record(self.actor))


class _OfUser(Endpoint):
    def subject(self, user: str) -> str:
        return user_digest(self.actor.workspace_id, parse_id(user, "user_id"))

    def standing(self, user: str) -> HttpResponse:
        found = measures.of_subject(self.actor, self.subject(user)).items()
        shown = {kind: each and {"since": each.changed_at, "reason": each.reason or None} for kind, each in found}
        return reply({"subject": self.subject(user), **shown})


class Measures(_OfUser):
    @operation("get_measures", scope="privacy", returns=shapes.Measures)
    def get(self, request: Request, user: str) -> HttpResponse:
        """Also gives the digest by which receipts and the audit log name this id."""
        return self.standing(user)


def measure_endpoint(kind: Measure.Kind) -> type[Endpoint]:
    class OneMeasure(_OfUser):
        @operation(f"set_{kind}", scope="privacy", body=desk.MeasureReason, returns=shapes.Measures)
        def put(self, request: Request, user: str) -> HttpResponse:
            desk.set_measure(actor=self.actor, subject=self.subject(user), kind=kind, data=self.body(), user_id=user)
            return self.standing(user)

        @operation(f"lift_{kind}", scope="privacy", status=204)
        def delete(self, request: Request, user: str) -> HttpResponse:
            desk.lift_measure(actor=self.actor, subject=self.subject(user), kind=kind, user_id=user)
            return HttpResponse(status=204)

    return OneMeasure
