"""Forms turn what people type into a service's input. The rules are the service's, and so are the errors."""

from collections.abc import Callable
from typing import Any, Self, TypeVar

from django import forms
from django.http import HttpRequest
from django.utils.text import slugify

from agents.errors import Conflict, Invalid, Refused, TooLarge

Result = TypeVar("Result")


class ServiceForm(forms.Form):
    @classmethod
    def of(cls, request: HttpRequest, **options: Any) -> Self:
        """The form, bound if the request is a POST."""
        return cls(request.POST if request.method == "POST" else None, **options)

    @property
    def status(self) -> int:
        return 400 if self.errors else 200

    def submit(self, write: Callable[[], Result]) -> Result | None:
        """Call the service if the form can be read. A refusal becomes the form's errors, and the result is None."""
        if not self.is_valid():
            return None
        try:
            return write()
        except (Invalid, Conflict, TooLarge) as refusal:
            self._show(refusal)
            return None

    def field_for(self, path: str) -> str:
        """The name of the field behind a service's dotted path."""
        return path.partition(".")[0]

    def _show(self, refusal: Refused) -> None:
        if not refusal.fields:
            self.add_error(None, refusal.message)
        for path, problems in refusal.fields.items():
            name = self.field_for(path)
            if name in self.fields:
                # A field may word a refusal in the terms of what was typed, under the key "refused".
                self.add_error(name, forms.ValidationError(self.fields[name].error_messages.get("refused") or problems))
            else:
                self.add_error(None, f"{path}: {' '.join(problems)}")


class Described(str):
    """The label of a radio button or checkbox, with a line that explains it."""

    description: str

    def __new__(cls, label: str, description: str = "") -> Self:
        described = super().__new__(cls, label)
        described.description = description
        return described


def id_or_slug(typed: str, name: str) -> str:
    """A form's id may be left empty, and is then made from the name."""
    return typed or slugify(name)[:64]
