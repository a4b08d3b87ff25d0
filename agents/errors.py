"""Refusals that services raise. The API and the console each show them in their own way."""

from collections.abc import Mapping


class Refused(Exception):
    code = "Refused"
    status = 400

    def __init__(self, message: str, fields: Mapping[str, list[str]] | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.fields = dict(fields or {})


class Invalid(Refused):
    """Bad input. `fields` maps dotted paths, such as `messages.0.role`, to what is wrong with them."""

    code = "ValidationError"

    @classmethod
    def of(cls, fields: Mapping[str, list[str]]) -> "Invalid":
        path, problems = next(iter(fields.items()))
        more = f" ({len(fields) - 1} more in `fields`)" if len(fields) > 1 else ""
        return cls(f"{path}: {problems[0]}{more}", fields)

    @classmethod
    def field(cls, path: str, problem: str) -> "Invalid":
        return cls.of({path: [problem]})


class Unauthenticated(Refused):
    code = "AuthenticationError"
    status = 401


class Forbidden(Refused):
    code = "PermissionDenied"
    status = 403


class NotFound(Refused):
    code = "NotFound"
    status = 404


class Conflict(Refused):
    code = "Conflict"
    status = 409


class TooLarge(Refused):
    code = "TooLarge"
    status = 413


class StorageFailed(Refused):
    code = "MemoryError"
    status = 503


class PreconditionFailed(Refused):
    code = "PreconditionFailed"
    status = 412
