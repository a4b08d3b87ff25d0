"""The limit on uploads, for the API and the console alike."""

from typing import Any

from django.conf import settings
from django.core.files.uploadhandler import FileUploadHandler, StopUpload
from django.http import HttpRequest

from agents.errors import TooLarge


def require_within_limit(request: HttpRequest) -> None:
    length = int(request.META.get("CONTENT_LENGTH") or 0)
    if length > settings.MAX_UPLOAD_BYTES:
        raise TooLarge(f"An upload may hold at most {settings.MAX_UPLOAD_BYTES:,} bytes.")
    if length > settings.MAX_REQUEST_BYTES and "HTTP_TRANSFER_ENCODING" in request.META:
        raise TooLarge(f"An upload of more than {settings.MAX_REQUEST_BYTES:,} bytes needs a Content-Length header.")


class WithinLimit(FileUploadHandler):
    """Keeps a file that is too large off the disk. The console reads a form, for its CSRF token, before any view."""

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        try:
            require_within_limit(self.request)  # type: ignore[arg-type]
        except TooLarge:
            raise StopUpload from None

    def receive_data_chunk(self, raw_data: bytes, start: int) -> bytes:
        return raw_data

    def file_complete(self, file_size: int) -> None:
        return None
