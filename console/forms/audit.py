from datetime import UTC, date, datetime, time, timedelta

from django import forms

from agents import audit
from agents.validation import parse
from console.forms.base import ServiceForm
from console.forms.fields import DayField


class AuditForm(ServiceForm):
    actor = forms.CharField(label="Who", required=False)
    action = forms.CharField(label="Action", required=False, widget=forms.TextInput({"list": "actions"}))
    subject = forms.CharField(label="User's digest", required=False)
    since = DayField(label="From", required=False)
    until = DayField(label="To", required=False)

    def wanted(self) -> audit.Filter:
        since, until = self.cleaned_data["since"], self.cleaned_data["until"]
        after = until and min(until, date.max - timedelta(days=1)) + timedelta(days=1)
        days = {name: day and datetime.combine(day, time(), UTC) for name, day in (("since", since), ("until", after))}
        return parse(audit.Filter, self.cleaned_data | days)
