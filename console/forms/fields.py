"""Fields that read values as people type them."""

import re
from decimal import Decimal
from typing import Any

from django import forms

_SHARE = re.compile(r"(?P<number>-?(\d{1,20}([.,]\d{0,30})?|[.,]\d{1,30}))\s*(?P<percent>%?)")
_WHOLE_NUMBER = re.compile(r"-?\d{1,18}")
_SHARE_HINT = "Enter a share from 0 to 1, such as 0.2 or 20%."


class ShareField(forms.Field):
    """A fraction, written as 0.2, 0,2 or 20%."""

    default_error_messages = {"invalid": _SHARE_HINT, "refused": _SHARE_HINT}

    def to_python(self, value: Any) -> float | None:
        if not (text := (value or "").strip()):
            return None
        if not (match := _SHARE.fullmatch(text)):
            raise forms.ValidationError(self.error_messages["invalid"])
        # Decimal, so that 1.1% is exactly the float that 0.011 is.
        return float(Decimal(match["number"].replace(",", ".")) / (100 if match["percent"] else 1))

    def prepare_value(self, value: Any) -> Any:
        return f"{Decimal(str(value)):f}" if isinstance(value, float) else value


class WholeNumberField(forms.Field):
    """Digits only. Django's IntegerField would read 1.000, which is a thousand in much of the world, as 1."""

    default_error_messages = {"invalid": "Enter a whole number, in digits only."}

    def to_python(self, value: Any) -> int | None:
        if not (text := (value or "").strip()):
            return None
        if not _WHOLE_NUMBER.fullmatch(text):
            raise forms.ValidationError(self.error_messages["invalid"])
        return int(text)

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        return {"inputmode": "numeric"}


class DayField(forms.DateField):
    """No form with slashes is read, since 03/04/2026 is two different days."""

    widget = forms.DateInput({"type": "date"}, "%Y-%m-%d")
    input_formats = ("%Y-%m-%d", "%d.%m.%Y", "%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y")
    default_error_messages = {"invalid": "Enter a day such as 2026-04-03 or 3 April 2026."}


class LongTextField(forms.CharField):
    """A textarea. Browsers send its line breaks as CRLF, which would alter a text that was saved untouched."""

    def __init__(self, *, rows: int, **options: Any) -> None:
        super().__init__(widget=forms.Textarea({"rows": rows}), strip=False, required=False, **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


def password_field(label: str, *, autocomplete: str, help_text: str = "") -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(label=label, strip=False, widget=widget, help_text=help_text)
