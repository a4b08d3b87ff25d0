"""Uploads and their limit, for the API and the console alike."""

from typing import IO, Any, cast

from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler, StopUpload
from django.http import HttpRequest
from django.http.multipartparser import MultiPartParserError

from agents.errors import Invalid, TooLarge


def require_within_limit(request: HttpRequest) -> None:
    length = int(request.META.get("CONTENT_LENGTH") or 0)
    if length > settings.MAX_UPLOAD_BYTES:
        raise TooLarge(f"An upload may hold at most {settings.MAX_UPLOAD_BYTES:,} bytes.")
    if length > settings.MAX_REQUEST_BYTES and "HTTP_TRANSFER_ENCODING" in request.META:
        raise TooLarge(f"An upload of more than {settings.MAX_REQUEST_BYTES:,} bytes needs a Content-Length header.")


def one_file(request: HttpRequest) -> tuple[UploadedFile, dict[str, Any]]:
    """A multipart form's `file`, and its other fields."""
    require_within_limit(request)
    if request.content_type != "multipart/form-data":
        raise Invalid.field("body", "Send a multipart form, with the file in the field `file`.")
    try:
        form: dict[str, Any] = request.POST.dict()
    except (MultiPartParserError, SuspiciousOperation):
        raise Invalid.field("body", "The multipart form cannot be read.") from None
    if [(name, len(files)) for name, files in request.FILES.lists()] != [("file", 1)]:
        raise Invalid.field("file", "Send one file, by POST, in the field `file`.")
    return request.FILES.getlist("file")[0], form


def opened(file: UploadedFile) -> IO[bytes]:
    return cast(IO[bytes], file.file)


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
