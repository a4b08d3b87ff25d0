from typing import Any

from django import forms

from agents.actors import Actor
from agents.agents import list_agents
from console.forms.base import Described, ServiceForm

_DATE_ORDERS = [
    ("day-first", Described("Day first", "03/04/2026 is 3 April 2026.")),
    ("month-first", Described("Month first", "03/04/2026 is 4 March 2026.")),
]


class UploadForm(ServiceForm):
    file = forms.FileField(
        label="File",
        widget=forms.FileInput({"accept": ".csv,.tsv,.txt,.json,.jsonl,.ndjson,.zip"}),
        help_text="Its format is told from what it holds. You see a preview before anything is remembered.",
    )
    agent = forms.ChoiceField(label="Agent", required=False, help_text="Whose memory it becomes.")
    user_id = forms.CharField(
        label="User id", required=False, help_text="For a file that names no user, such as ChatGPT's."
    )
    timezone = forms.CharField(
        label="Time zone",
        required=False,
        widget=forms.TextInput({"placeholder": "UTC"}),
        help_text="For a chat log's times that have no offset. Give a name such as Europe/Lisbon.",
    )
    include_erased = forms.BooleanField(
        label="Include erased users", required=False, help_text="Off: the rows of anyone who was erased are skipped."
    )

    def __init__(self, *args: Any, actor: Actor, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        agents = list_agents(actor).values_list("slug", "name")
        self.fields["agent"].choices = [("", "Those that an export names, or else the only one"), *agents]  # type: ignore[attr-defined]

    def body(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if value and name != "file"}


class StartForm(ServiceForm):
    date_order = forms.ChoiceField(
        label="Order of dates", choices=_DATE_ORDERS, widget=forms.RadioSelect, required=False
    )
