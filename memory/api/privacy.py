"""/privacy."""

from django.http import HttpResponse
from rest_framework.request import Request

from memory.api import shapes
from memory.api.base import Endpoint, operation
from memory.api.errors import reply
from memory.privacy import erasure, requests


class RequestDetail(Endpoint):
    @operation("get_privacy_request", scope="privacy", returns=shapes.PrivacyRequest)
    def get(self, request: Request, privacy_request: str) -> HttpResponse:
        return reply(requests.describe(requests.get_request(self.actor, privacy_request)))


class Approve(Endpoint):
    @operation("approve_privacy_request", scope="privacy", returns=shapes.PrivacyRequest, status=202)
    def post(self, request: Request, privacy_request: str) -> HttpResponse:
        return reply(requests.describe(erasure.approve(actor=self.actor, request_id=privacy_request)), 202)


class Refuse(Endpoint):
    @operation("refuse_privacy_request", scope="privacy", body=requests.Reason, returns=shapes.PrivacyRequest)
    def post(self, request: Request, privacy_request: str) -> HttpResponse:
        return reply(requests.describe(requests.refuse(actor=self.actor, request_id=privacy_request, data=self.body())))
