import re
from decimal import Decimal
from typing import Any

from django import forms

_NUMBER = re.compile(r"-?(\d{1,18}([.,]\d{0,30})?|[.,]\d{1,30})")
_MAY_BE_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3}|\.000)")


class NumberField(forms.Field):
    """A number that may have a fraction, written as 0.5 or 0,5."""

    default_error_messages = {"invalid": "Enter a number such as 30 or 0.5, with no thousands separator."}

    def to_python(self, value: Any) -> float | None:
        if not (text := (value or "").strip()):
            return None
        if not _NUMBER.fullmatch(text) or _MAY_BE_THOUSANDS.fullmatch(text):
            raise forms.ValidationError(self.error_messages["invalid"])
        return float(text.replace(",", "."))

    def prepare_value(self, value: Any) -> Any:
        return f"{Decimal(str(value)).normalize():f}" if isinstance(value, float) else value

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        return {"inputmode": "decimal"}
