"""Keeps users' text out of the log.

Erasure cannot reach a log, so nothing personal may enter one. Paths hold user ids, and an exception's message can
hold anything. A line therefore names the route pattern, and a traceback has types and frames but no messages.
"""

import logging
import traceback
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

# These only ever fail to reach a server, and the reason is what the operator needs.
CONNECTION_LOGGERS = ("psycopg.pool", "kombu.connection", "celery.worker.consumer.consumer")


class PrivateFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        line = f"{time} {record.levelname} {record.name}: {_message(record)}"
        error = record.exc_info[1] if record.exc_info else None
        return "\n".join([line, *_traceback(error)])


def _message(record: logging.LogRecord) -> str:
    if record.name == "django.security.DisallowedHost":
        return "Refused a request for a host name that is not in MEMORY_ALLOWED_HOSTS"
    if record.name.startswith(("django.request", "django.security", "django.server")):
        return _request(record)
    if record.name == "celery.app.trace":
        return "A task failed"
    if record.name.startswith("_granian"):
        # The server appends the application's traceback, messages included, to its own first line.
        return record.getMessage().partition("\n")[0]
    if record.name in CONNECTION_LOGGERS or not record.args or isinstance(record.args, Mapping):
        return str(_type_of_error(record.msg)) if isinstance(record.msg, BaseException) else record.getMessage()
    return str(record.msg) % tuple(_type_of_error(value) for value in record.args)


def _request(record: logging.LogRecord) -> str:
    request = getattr(record, "request", None)
    match = getattr(request, "resolver_match", None)
    route = f"/{match.route}" if match else "(no route)"
    return f"{getattr(request, 'method', '-')} {route} answered {getattr(record, 'status_code', '-')}"


def _type_of_error(value: object) -> object:
    return type(value).__name__ if isinstance(value, BaseException) else value


def _traceback(error: BaseException | None) -> Iterator[str]:
    seen: list[BaseException] = []
    while error is not None and error not in seen:
        yield f"{'caused by ' if seen else ''}{type(error).__module__}.{type(error).__qualname__}"
        for frame, line in traceback.walk_tb(error.__traceback__):
            yield f'  File "{frame.f_code.co_filename}", line {line}, in {frame.f_code.co_name}'
        seen.append(error)
        error = error.__cause__ or error.__context__
