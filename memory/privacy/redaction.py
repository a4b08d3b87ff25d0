"""Replacing secrets and contact details with labels, before anything is stored.

Patterns find candidates, and check digits or numbering plans decide. They end at ASCII letters and digits, not at word
boundaries, because Chinese and Japanese put no space before a key.
"""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from stdnum import iban, luhn

from agents.configuration import Configuration

_START, _END = r"(?<![A-Za-z0-9])", r"(?![A-Za-z0-9])"
_TOKEN = r"[A-Za-z0-9_-]"
_KEYS = re.compile(
    rf"(?<!{_TOKEN})(?:"
    + "|".join(
        [
            rf"sk-(?={_TOKEN}{{0,80}}[0-9A-Z]){_TOKEN}{{20,}}",  # OpenAI, Anthropic and others
            rf"(?:[sr]k_(?:live|test)|gh[pousr]|github_pat|hf|npm|gsk|shpat)_(?={_TOKEN}{{0,80}}[0-9A-Z]){_TOKEN}{{16,}}",
            rf"(?:glpat|xox[abeprs]|xapp|pypi|xai)-(?={_TOKEN}{{0,80}}[0-9A-Z]){_TOKEN}{{16,}}",
            rf"(?:AKIA|ASIA)[A-Z0-9]{{16}}{_END}",
            rf"AIza{_TOKEN}{{35}}|ya29\.{_TOKEN}{{20,}}|SG\.{_TOKEN}{{22}}\.{_TOKEN}{{43}}",
            rf"mc_{_TOKEN}{{43}}|whsec_[A-Za-z0-9+/=]{{24,}}",
            rf"eyJ{_TOKEN}{{8,}}+\.{_TOKEN}{{8,}}+\.{_TOKEN}*",  # JSON Web Tokens
        ]
    )
    + r")|-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[A-Za-z0-9+/=\s\\]*+(?:-----END [A-Z ]{0,30}PRIVATE KEY-----)?"
)
_LABEL = r"(?:api[ _-]?key|access[ _-]?key|secret(?:[ _-]?key)?|token)"
# Keys with no known prefix, after a word that announces them.
_ANNOUNCED = re.compile(
    rf"""(?P<lead>{_LABEL}["']?(?: is|\s?[:=：为是])\s?["']?|bearer )(?=[a-z_.+/~-]{{0,80}}\d)"""
    r"[a-z0-9_.+/~-]{15,}[a-z0-9_+/~-]=*",
    re.IGNORECASE,
)
_SECRET_FIELD = re.compile(rf"{_LABEL}$", re.IGNORECASE)
_GAP = "[ \u00a0\u202f.-]"
_DIGITS = re.compile(rf"{_START}\d++(?:{_GAP}\d++{_END})*+{_END}")
_IBAN = re.compile(rf"{_START}[A-Za-z]{{2}}[0-9]{{2}}(?=((?:{_GAP}?[A-Za-z0-9]){{11,31}}))")
_GROUP = re.compile(r"[A-Za-z\d]+")
_LOCAL = r"[A-Za-z0-9À-ɏ._%+-]"
_EMAIL = re.compile(rf"(?<!{_LOCAL})(?:{_LOCAL}++')?{_LOCAL}++@(?:[A-Za-z0-9À-ɏ-]{{1,63}}\.){{1,8}}[A-Za-z]{{2,24}}")
_PHONE = re.compile(rf"(?<![A-Za-z0-9+＋])[+＋(]?\d(?:[ \u00a0()./-]{{0,3}}\d){{6,30}}{_END}")
# The protocol's own fields, and media.
_UNREAD = frozenset({"role", "type", "id", "tool_call_id", "image_url", "input_audio", "file"})


def of_message(body: Mapping[str, Any], config: Configuration) -> dict[str, Any]:
    return dict(of_value(body, config, skip=_UNREAD))


def of_value(value: Any, config: Configuration, skip: frozenset[str] = frozenset()) -> Any:
    """Any JSON value, at every depth."""
    if not (config.redact_secrets or config.redact_contacts) or isinstance(value, bool):
        return value
    if isinstance(value, Mapping):
        return {name: item if name in skip else _of_field(name, item, config, skip) for name, item in value.items()}
    if isinstance(value, list):
        return [of_value(item, config, skip) for item in value]
    if isinstance(value, int) and config.redact_secrets and _is_card(str(value)):
        return "[CARD]"
    if not isinstance(value, str):
        return value
    # Tool arguments and results are JSON in a string, and have to stay so.
    if value.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            inner = json.loads(value)
            redacted = of_value(inner, config)
            return value if redacted == inner else json.dumps(redacted, ensure_ascii=value.isascii())
    return of_text(value, config)


def of_text(text: str, config: Configuration) -> str:
    if config.redact_secrets:
        text = _ANNOUNCED.sub(r"\g<lead>[SECRET]", _KEYS.sub("[SECRET]", text))
        text = _DIGITS.sub(_without_cards, _without_ibans(text))
    if config.redact_contacts:
        text = _PHONE.sub(partial(_without_phones, config.phone_region), _EMAIL.sub("[EMAIL]", text))
    return text


def _of_field(name: str, value: Any, config: Configuration, skip: frozenset[str]) -> Any:
    named = config.redact_secrets and isinstance(value, str) and _SECRET_FIELD.search(name[-20:])
    return "[SECRET]" if named and _ANNOUNCED.fullmatch(f"token={value}") else of_value(value, config, skip)


def _is_card(digits: str) -> bool:
    # Issuers' numbers start with 2 to 6, which leaves out times in milliseconds.
    return 13 <= len(digits) <= 19 and digits[0] in "23456" and luhn.is_valid(digits)


def _without_cards(run: re.Match[str]) -> str:
    """A card may stand between other numbers, such as its expiry date."""
    text, kept, done = run[0], [], 0
    if len(text) < 13:
        return text
    plain = "".join(str(int(each)) if each.isdecimal() else each for each in text)
    for group in _GROUP.finditer(plain):
        whole_or_in_fours = len(group[0]) >= 13 or len(group[0]) in (4, 8)
        if group.start() >= done and whole_or_in_fours and (end := _longest(plain, group.start(), 24, _is_card)):
            kept += [text[done : group.start()], "[CARD]"]
            done = end
    return "".join([*kept, text[done:]])


def _without_ibans(text: str) -> str:
    kept, done = [], 0
    for found in _IBAN.finditer(text):
        reach = found.end(1) - found.start()
        if found.start() >= done and (end := _longest(text, found.start(), reach, _is_iban)):
            kept += [text[done : found.start()], "[IBAN]"]
            done = end
    return "".join([*kept, text[done:]])


def _is_iban(compact: str) -> bool:
    return len(compact) >= 15 and iban.is_valid(compact, check_country=False)


def _longest(text: str, start: int, reach: int, is_valid: Callable[[str], bool]) -> int:
    """Where the longest valid series of whole groups ends, or 0."""
    groups = [each for each in _GROUP.finditer(text, start, start + reach + 1) if each.end() <= start + reach]
    while groups and not is_valid("".join(each[0] for each in groups)):
        groups.pop()
    return groups[-1].end() if groups else 0


def _without_phones(region: str | None, candidate: re.Match[str]) -> str:
    from phonenumbers import PhoneNumberMatcher  # Few agents need its tables.

    text = candidate[0]
    if region or text[0] in "+＋":
        for found in reversed(list(PhoneNumberMatcher(text, region))):
            text = f"{text[: found.start]}[PHONE]{text[found.end :]}"
    return text
