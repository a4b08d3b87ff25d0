"""Reads settings from the environment. Every failure names the variable and never repeats a secret."""

import math
import os
import secrets
import tempfile
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

Number = TypeVar("Number", int, float)

SHORTEST_SECRET = 32
DATABASE_SCHEMES = ("postgres", "postgresql", "sqlite")
BROKER_SCHEMES = ("redis", "rediss")

_variables = environ.FileAwareMapping(cache=False)


def text(name: str, default: str = "") -> str:
    """The variable, or the contents of the file that NAME_FILE points to. Blank counts as unset."""
    try:
        return str(_variables.get(name, "")).strip() or default
    except (OSError, UnicodeError) as error:
        raise ImproperlyConfigured(f"{name}_FILE cannot be read: {error}") from None


def words(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def positive(name: str, default: Number) -> Number:
    value = text(name, str(default))
    with suppress(ValueError):
        number = type(default)(value)
        if 0 < number < math.inf:
            return number
    kind = "whole number" if isinstance(default, int) else "number"
    raise ImproperlyConfigured(f"{name} must be a {kind} above 0, such as {default}, not {value!r}.")


def percent(name: str, default: float) -> float:
    value = text(name, str(default))
    with suppress(ValueError):
        if 0 <= (number := float(value.removesuffix("%"))) <= 100:
            return number
    raise ImproperlyConfigured(f"{name} must be a number from 0 to 100, not {value!r}.")


def networks(name: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(each, strict=False) for each in words(name)]
    except ValueError as error:
        raise ImproperlyConfigured(f"{name} must list addresses or networks, such as 10.0.0.0/8: {error}.") from None


def choice(name: str, default: str, choices: tuple[str, ...]) -> str:
    value = text(name, default)
    if value.lower() not in choices:
        raise ImproperlyConfigured(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return value.lower()


def switch(name: str) -> bool:
    return choice(name, "off", ("on", "off", "true", "false", "yes", "no", "1", "0")) in ("on", "true", "yes", "1")


def origin(name: str) -> str:
    value = url(name, ("https", "http")).rstrip("/").lower()
    parts = urlsplit(value)
    if value and (not parts.hostname or value != f"{parts.scheme}://{parts.netloc}"):
        raise ImproperlyConfigured(
            f"{name} must be a scheme and a host with no path, such as https://memory.example.org."
        )
    return value


def path(name: str, default: Path) -> Path:
    return Path(text(name, str(default))).expanduser().resolve()


def private_folder(name: str, default: Path) -> Path:
    folder = path(name, default)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"{name} must be a folder that can be written to: {error}") from None
    return folder


def url(name: str, schemes: tuple[str, ...]) -> str:
    value = text(name)
    with suppress(ValueError):
        parts = urlsplit(value)
        if not value or (parts.scheme in schemes and parts.port != 0):
            return value
    beginnings = " or ".join(f"{scheme}://" for scheme in schemes)
    raise ImproperlyConfigured(f"{name} must be a valid URL that starts with {beginnings}.")


def database(name: str, default: Path) -> dict[str, Any]:
    if value := url(name, DATABASE_SCHEMES):
        return dict(environ.Env.db_url_config(value))
    return {"ENGINE": "django.db.backends.sqlite3", "NAME": str(default)}


def secret(name: str, file: Path) -> str:
    """The variable, or else a random secret that is made on first use and kept in `file`."""
    try:
        value = text(name) or _stored_secret(file)
    except OSError as error:
        raise ImproperlyConfigured(f"{name} is not set, and MEMORY_DATA_DIR cannot hold it: {error}") from None
    if len(value) < SHORTEST_SECRET:
        raise ImproperlyConfigured(f"{name} (or else {file}) must hold at least {SHORTEST_SECRET} characters.")
    return value


def identity(name: str, file: Path) -> str:
    """A random name for the folder that holds `file`."""
    try:
        return _stored_secret(file)
    except OSError as error:
        raise ImproperlyConfigured(f"{name} must be a folder that can be written to: {error}") from None


def _stored_secret(file: Path) -> str:
    if not file.exists():
        # A link appears whole and never replaces a file, so processes that start together agree on one secret.
        with tempfile.NamedTemporaryFile("w", dir=file.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            os.fsync(draft.fileno())
            file.hardlink_to(draft.name)
    return file.read_text().strip()
