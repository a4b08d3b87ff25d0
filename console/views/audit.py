from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from agents import audit
from console.access import ConsoleRequest, console_view

PAGE_SIZE = 50


@console_view
def index(request: ConsoleRequest) -> HttpResponse:
    page = Paginator(audit.entries(request.actor), PAGE_SIZE).get_page(request.GET.get("page"))
    rows = [(entry, [(name, _plain(value)) for name, value in entry.details.items()]) for entry in page]
    return render(request, "audit/list.html", {"page": page, "rows": rows})


def _plain(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_plain(item)}" for name, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(_plain, value))
    return "" if value is None else str(value)
