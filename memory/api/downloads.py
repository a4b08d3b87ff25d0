from django.utils.http import content_disposition_header


def saved_as(name: str) -> dict[str, str]:
    """The header that has a browser save a reply as a file."""
    return {"Content-Disposition": str(content_disposition_header(as_attachment=True, filename=name))}
