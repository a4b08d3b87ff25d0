"""What the sidebar and an agent's tabs list. A new screen adds its line here."""

from functools import cache
from typing import NamedTuple

from django.urls import reverse

from console import permissions


class Entry(NamedTuple):
    label: str
    url_name: str
    icon: str = ""


class Link(NamedTuple):
    label: str
    url: str
    current: bool = False
    icon: str = ""


SIDEBAR: list[tuple[str, list[Entry]]] = [
    ("", [Entry("Overview", "overview", "layout-dashboard"), Entry("Search", "search", "search")]),
    (
        "Memory",
        [
            Entry("Agents", "agents", "bot"),
            Entry("Users", "users", "users"),
            Entry("Collections", "collections", "library"),
            Entry("Definitions", "definitions", "book-open-text"),
            Entry("Providers", "providers", "plug"),
            Entry("Imports", "imports", "upload"),
        ],
    ),
    (
        "Workflows",
        [
            Entry("Runs", "runs", "workflow"),
            Entry("State", "state", "database"),
            Entry("Traces", "traces", "footprints"),
        ],
    ),
    (
        "Privacy",
        [
            Entry("Requests", "privacy-requests", "inbox"),
            Entry("Holds and objections", "privacy-people", "shield"),
            Entry("Record of processing", "privacy-record", "clipboard-list"),
            Entry("Webhooks", "webhooks", "webhook"),
        ],
    ),
    (
        "Workspace",
        [
            Entry("Jobs", "jobs", "activity"),
            Entry("Team", "team", "users-round"),
            Entry("API keys", "keys", "key-round"),
            Entry("Audit log", "audit", "scroll-text"),
        ],
    ),
]

# Each URL takes the agent's slug as its one argument.
AGENT_TABS: list[Entry] = [
    Entry("General", "agent"),
    Entry("Memory Sources", "agent-sources"),
    Entry("Configuration", "agent-configuration"),
    Entry("Collections and State", "agent-knowledge"),
    Entry("Users", "agent-users"),
    Entry("Inspector", "agent-inspector"),
    Entry("Playground", "agent-playground"),
    Entry("Connect", "agent-connect"),
]


COLLECTION_TABS = [
    Entry("Documents", "collection"),
    Entry("Search", "collection-search"),
    Entry("Settings", "collection-settings"),
]


def collection_tabs(slug: str, path: str, role: str) -> list[Link]:
    return _links(COLLECTION_TABS, path, role, slug)


def sidebar(path: str, role: str) -> list[tuple[str, list[Link]]]:
    return [(heading, links) for heading, entries in SIDEBAR if (links := _links(entries, path, role))]


def section_of(path: str) -> str:
    """The URL of the sidebar's entry for this path, or nothing."""
    return _current(_sections(), path)


@cache
def _sections() -> list[str]:
    return [reverse(entry.url_name) for _, entries in SIDEBAR for entry in entries]


def _current(urls: list[str], path: str) -> str:
    """The longest one that the path lies under."""
    return max((url for url in urls if f"{path}/".startswith(f"{url}/")), key=len, default="")


def agent_tabs(slug: str, path: str, role: str) -> list[Link]:
    return _links(AGENT_TABS, path, role, slug)


def _links(entries: list[Entry], path: str, role: str, *args: str) -> list[Link]:
    entries = [entry for entry in entries if permissions.may_open(role, entry.url_name)]
    urls = [reverse(entry.url_name, args=args) for entry in entries]
    current = _current(urls, path)
    return [Link(entry.label, url, url == current, entry.icon) for entry, url in zip(entries, urls, strict=True)]
