"""Every failure, in the API's one shape."""

import errno
import logging
from typing import Any

from django.db import InterfaceError, OperationalError, connection
from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework.exceptions import APIException, Throttled

from agents.errors import NotFound, Refused
from memory.encoding import to_json

logger = logging.getLogger(__name__)

_DISK_FULL = "53100"


def reply(body: Any, status: int = 200) -> HttpResponse:
    return HttpResponse(to_json(body), status=status, content_type="application/json")


def handle(error: Exception, context: dict[str, Any]) -> HttpResponse:
    if isinstance(error, Refused):
        response = _error(error.status, error.code, error.message, error.fields)
        if error.status == 401:
            response["WWW-Authenticate"] = "Bearer"
    elif isinstance(error, Http404):
        response = _error(404, NotFound.code, "There is no such route or format.")
    elif isinstance(error, APIException):
        response = _error(error.status_code, type(error).__name__, str(error.detail))
        if isinstance(error, Throttled):
            response["Retry-After"] = str(getattr(error, "wait", 1))
    elif reason := outage(error):
        logger.warning("A request failed (%s). %s", type(error).__name__, reason)
        if not connection.in_atomic_block:
            connection.close()
        response = _error(503, "MemoryError", reason)
        response["Retry-After"] = "2"
    else:
        logger.error("%s raised an error.", type(context["view"]).__name__, exc_info=error)
        response = _error(500, "InternalError", "Something went wrong in the service. Its log says where.")
    return response


def outage(error: BaseException | None) -> str:
    """Why storage is not available, if that is what the error means."""
    cause = getattr(error, "__cause__", None)
    full = getattr(cause, "sqlite_errorname", "") == "SQLITE_FULL" or getattr(cause, "sqlstate", "") == _DISK_FULL
    if full or (isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)):
        return "The service's disk is full. Try again when its operator has made room."
    return (
        "The database is not available. Try again shortly."
        if isinstance(error, OperationalError | InterfaceError)
        else ""
    )


@csrf_exempt
def not_found(request: HttpRequest) -> HttpResponse:
    message = "There is no such route. Paths start with /api/v1 and have no trailing slash, and an id holds no slash."
    return handle(NotFound(message), {})


def _error(status: int, code: str, message: str, fields: dict[str, list[str]] | None = None) -> HttpResponse:
    return reply({"error": {"code": code, "message": message, "fields": fields or {}}}, status)
