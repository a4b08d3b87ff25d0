"""/privacy."""

from django.http import HttpResponse
from rest_framework.request import Request

from memory.api import shapes
from memory.api.base import Endpoint, operation
from memory.api.errors import reply
from memory.privacy import requests


class RequestDetail(Endpoint):
    @operation("get_privacy_request", scope="privacy", returns=shapes.PrivacyRequest)
    def get(self, request: Request, privacy_request: str) -> HttpResponse:
        return reply(requests.describe(requests.get_request(self.actor, privacy_request)))
