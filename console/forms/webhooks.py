from django import forms

from console.forms.base import Described, ServiceForm
from memory.webhooks.events import EVENTS


class WebhookForm(ServiceForm):
    id = forms.CharField(label="Id", help_text="A short name of letters, digits, hyphens and underscores.")
    url = forms.CharField(label="URL", help_text="It is sent users' ids, so use https outside your own network.")
    events = forms.MultipleChoiceField(
        label="Only these events",
        choices=[(event, Described(event)) for event in EVENTS],
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With none ticked, it gets every event, including future ones.",
    )
