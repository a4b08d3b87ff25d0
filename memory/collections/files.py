"""From an uploaded file to its text."""

import logging
from pathlib import PurePath
from typing import IO, Any, NamedTuple

import webencodings
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from agents.errors import Invalid, TooLarge
from agents.validation import clean

_BY_SUFFIX = {".txt": "text", ".text": "text", ".md": "markdown", ".markdown": "markdown", ".pdf": "pdf"}
_BY_SUFFIX |= {".html": "html", ".htm": "html", ".xhtml": "html"}
_BY_TYPE = {"text/plain": "text", "text/markdown": "markdown", "text/html": "html", "application/pdf": "pdf"}
_MOST_PAGES = 5000
# Its warnings quote the file.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


class Content(NamedTuple):
    text: str
    format: str
    title: str = ""


def read(file: UploadedFile) -> Content:
    kind = _BY_SUFFIX.get(PurePath(file.name or "").suffix.lower()) or _BY_TYPE.get(file.content_type or "")
    if not file.size:
        raise Invalid.field("file", "The file is empty.")
    if kind is None:
        raise Invalid.field("file", "Only text, Markdown, HTML and PDF can be read: .txt, .md, .html or .pdf.")
    if kind == "pdf":
        return Content(clean(_of_pdf(file)), kind)
    require_size(file.size)
    if kind == "html":
        return of_html(file.read())
    try:
        text = webencodings.decode(file.read(), "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        raise Invalid.field("file", f"The file is not UTF-8, from byte {error.start:,}. Save it as UTF-8.") from None
    if "\0" in text:
        raise Invalid.field("file", "The file holds NUL bytes, so it is not text. Save it as UTF-8.")
    return Content(text, kind)


def of_html(markup: str | bytes) -> Content:
    # Most processes never read a file.
    from bs4 import BeautifulSoup, ParserRejectedMarkup
    from markdownify import MarkdownConverter

    try:
        page = BeautifulSoup(markup, "html.parser")
        title = " ".join(page.title.get_text().split()) if page.title else ""
        for unseen in page.find_all(["title", "script", "style", "template", "noscript", "svg"]):
            unseen.extract()
        options: dict[str, Any] = {
            "heading_style": "atx",
            "strip": ["a", "img"],
            "escape_underscores": False,
            "escape_asterisks": False,
        }
        return Content(clean(MarkdownConverter(**options).convert_soup(page)), "html", clean(title[:200]))
    except RecursionError:
        raise Invalid.field("file", "The HTML is nested too deeply to read.") from None
    except (ParserRejectedMarkup, ValueError):
        raise Invalid.field("file", "The HTML is malformed, such as in a <![ section or a number.") from None


def require_size(size: int) -> None:
    if size > settings.MAX_DOCUMENT_BYTES:
        raise TooLarge(f"A document may hold at most {settings.MAX_DOCUMENT_BYTES:,} bytes of text. Split it.")


def _of_pdf(file: IO[bytes] | UploadedFile) -> str:
    from pypdf import PdfReader

    texts, size, pictures = [], 0, False
    try:
        reader = PdfReader(file)
        # One that only limits printing or copying opens with no password.
        if reader.is_encrypted and not reader.decrypt(""):
            raise Invalid.field("file", "The PDF is encrypted. Save a copy without its password.")
        if len(reader.pages) > _MOST_PAGES:
            raise TooLarge(f"A PDF may have at most {_MOST_PAGES:,} pages. Split it.")
        for page in reader.pages:
            texts.append(page.extract_text().strip())
            require_size(size := size + len(texts[-1].encode(errors="replace")))
            pictures = pictures or (not size and bool(page.images.keys()))
    except (Invalid, TooLarge):
        raise
    except Exception:
        # On damaged input, pypdf raises many kinds of error besides its own.
        raise Invalid.field("file", "The PDF is corrupt, or is no PDF. Export it again.") from None
    if not size:
        scanned = "The PDF holds only images, as a scanned one does. Run text recognition (OCR) on it first."
        raise Invalid.field("file", scanned if pictures else "The PDF is empty: its pages have no text.")
    return "\n\n".join(texts)
