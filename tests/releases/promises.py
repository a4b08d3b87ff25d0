"""What a release promises to programs, as data, and how a later release can fall short of it."""

import hashlib
import re
from pathlib import Path

from django.core.management import get_commands, load_command_class

ROOT = Path(__file__).resolve().parents[2]
_AT_MOST = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")
_AT_LEAST = ("minimum", "exclusiveMinimum", "minLength", "minItems")


def names():
    """Commands with their options, settings, and each migration with a hash of its text."""
    found = re.findall(r'env\.\w+\(\s*"(\w+)"', (ROOT / "console/settings.py").read_text())
    for name, app in get_commands().items():
        if app == "console" and name != "migrate":  # Its options are Django's.
            actions = load_command_class(app, name).create_parser("", name)._actions
            found += [f"{name} {option}" for action in actions for option in action.option_strings or [action.dest]]
    for file in ROOT.glob("*/migrations/0*.py"):
        found.append(f"{file.relative_to(ROOT)} {hashlib.sha256(file.read_bytes()).hexdigest()}")
    return sorted(set(found))


def lost(old, new, place="$"):
    """Where stored data reads differently now. New fields are no loss."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in old.items():
            yield from lost(value, new[name], f"{place}.{name}") if name in new else [f"{place}.{name} is gone"]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from lost(*pair, f"{place}[{index}]")
    elif old != new:
        yield f"{place} was {old!r} and is {new!r}"


class Comparison:
    """Of two OpenAPI documents. A request may only be given more room, and a reply only more fields and values."""

    def __init__(self, old, new):
        self._old, self._new = old, new

    def breaks(self):
        for path, methods in self._old["paths"].items():
            for method, old in methods.items():
                new = self._new["paths"].get(path, {}).get(method)
                problems = self._operation(old, new) if new else ["is gone"]
                yield from (f"{method.upper()} {path}: {problem}" for problem in problems)

    def _operation(self, old, new):
        yield from self._shape(_parameters(old), _parameters(new), "parameters", sent=True)
        if new.get("requestBody", {}).get("required") and "requestBody" not in old:
            yield "needs a body"
        yield from self._content(old.get("requestBody", {}), new.get("requestBody", {}), "request", sent=True)
        for status, reply in old["responses"].items():
            if status in new["responses"]:
                yield from self._content(reply, new["responses"][status], f"reply {status}", sent=False)
            else:
                yield f"reply {status} is gone"

    def _content(self, old, new, place, sent):
        for media, body in old.get("content", {}).items():
            if media in new.get("content", {}):
                yield from self._shape(body["schema"], new["content"][media]["schema"], place, sent)
            else:
                yield f"{place} as {media} is gone"

    def _shape(self, old, new, place, sent, depth=0):
        """Each form that a request could take must still fit, and each form of a reply must have been there."""
        olds, news = _forms(old, self._old), _forms(new, self._new)
        for form in (olds if sent else news) if depth < 10 else ():
            pairs = [(form, each) for each in news] if sent else [(each, form) for each in olds]
            yield from min((list(self._form(*pair, place, sent, depth + 1)) for pair in pairs), key=_distance)

    def _form(self, old, new, place, sent, depth):
        narrow, wide = (old, new) if sent else (new, old)
        if "type" in wide and (narrow.get("type"), wide["type"]) not in [(wide["type"],) * 2, ("integer", "number")]:
            yield f"{place} has another type"
            return
        if sent:
            yield from (f"{place} has a narrower {rule}" for rule in _narrowed(old, new))
        before, now = set(old.get("required", ())), set(new.get("required", ()))
        changed = now - before if sent else before - now
        yield from (f"{place}.{name} is now {'required' if sent else 'optional'}" for name in sorted(changed))
        for name, field in old.get("properties", {}).items():
            if name in new.get("properties", {}):
                yield from self._shape(field, new["properties"][name], f"{place}.{name}", sent, depth)
            else:
                yield f"{place}.{name} is gone"
        for part in ("items", "additionalProperties"):
            if isinstance(old.get(part), dict) and isinstance(new.get(part), dict):
                yield from self._shape(old[part], new[part], f"{place}[]", sent, depth)


def _distance(problems):
    return len(problems) == 1 and problems[0].endswith("another type"), len(problems)


def _parameters(operation):
    listed = operation.get("parameters", [])
    required = [each["name"] for each in listed if each.get("required")]
    return {"properties": {each["name"]: each["schema"] for each in listed}, "required": required}


def _forms(schema, document):
    if "$ref" in schema:
        return _forms(document["components"]["schemas"][schema["$ref"].rpartition("/")[2]], document)
    choices = schema.get("anyOf") or schema.get("oneOf")
    return [form for choice in choices for form in _forms(choice, document)] if choices else [schema]


def _narrowed(old, new):
    yield from (rule for rule in _AT_MOST if rule in new and new[rule] < old.get(rule, float("inf")))
    yield from (rule for rule in _AT_LEAST if rule in new and new[rule] > old.get(rule, float("-inf")))
    yield from (rule for rule in ("pattern", "const") if new.get(rule, old.get(rule)) != old.get(rule))
    if "enum" in new and not ("enum" in old and set(old["enum"]) <= set(new["enum"])):
        yield "enum"
    if new.get("additionalProperties") is False and old.get("additionalProperties") is not False:
        yield "set of fields"
