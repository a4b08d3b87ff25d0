import sys

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from memory.api.errors import outage


def server_error(request: HttpRequest) -> HttpResponse:
    if reason := outage(sys.exception()):
        return HttpResponse(render_to_string("503.html", {"reason": reason}), status=503, headers={"Retry-After": "2"})
    return HttpResponse(render_to_string("500.html"), status=500)
