"""The Configuration tab. To add a setting or a group of them, add it to GROUPS; nothing else changes."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any

from django import forms

from agents import agents
from agents.models import Agent
from console.forms.base import ServiceForm
from console.forms.fields import ShareField, WholeNumberField


@dataclass(frozen=True)
class Group:
    title: str
    description: str
    settings: dict[str, forms.Field]
    """Fields by their dotted path in the agent's API form. The last part of the path names the form's field."""


def _toggle(label: str, help_text: str) -> forms.BooleanField:
    return forms.BooleanField(label=label, help_text=help_text, required=False)


GROUPS = [
    Group(
        "Memory Extraction",
        "How messages become memory, and how much of it goes into each context.",
        {
            "configuration.segment_size": WholeNumberField(
                label="Segment Size",
                help_text="Messages per extraction. Smaller segments remember sooner and cost more runs.",
            ),
            "configuration.overlap": ShareField(
                label="Overlap Percentage",
                help_text="What adjacent segments share, as 0.2 or 20%. More splits fewer facts but costs more runs.",
            ),
            "configuration.max_window_size": WholeNumberField(
                label="Max Window Size",
                help_text="Recent messages shown word for word, at their full token cost. Empty means as many as fit.",
                required=False,
                widget=forms.TextInput({"placeholder": "As many as fit"}),
            ),
            "configuration.top_k": WholeNumberField(
                label="Top K",
                help_text="Remembered items added per look-up. A higher number misses less and costs more tokens.",
            ),
            "configuration.include_agent_messages": _toggle(
                "Include Agent Messages",
                "Extraction and recall also read the agent's replies. Off, they read only the user, and cost less.",
            ),
            "configuration.enable_agent_summary": _toggle(
                "Enable Agent Summary",
                "Keeps one summary per user that carries over from chat to chat. Costs one run per segment.",
            ),
            "configuration.enable_conversation_summary": _toggle(
                "Enable Conversation Summary",
                "Keeps the gist of the current chat as messages leave the window. Costs a run every few messages.",
            ),
        },
    ),
]


def _name(path: str) -> str:
    return path.rpartition(".")[2]


_SETTINGS = {path: field for group in GROUPS for path, field in group.settings.items()}


class ConfigurationForm(ServiceForm):
    def __init__(self, *args: Any, agent: Agent, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        saved = agents.describe(agent)
        for path, field in _SETTINGS.items():
            self.fields[_name(path)] = copy.deepcopy(field)
            self.initial[_name(path)] = reduce(dict.__getitem__, path.split("."), saved)

    def groups(self) -> Iterator[tuple[Group, list[forms.BoundField]]]:
        for group in GROUPS:
            yield group, [self[_name(path)] for path in group.settings]

    def values(self) -> dict[str, Any]:
        """The body of a PATCH, which leaves every setting that the form lacks as it is."""
        body: dict[str, Any] = {}
        for path in _SETTINGS:
            *parents, name = path.split(".")
            reduce(lambda part, key: part.setdefault(key, {}), parents, body)[name] = self.cleaned_data[name]
        return body

    def field_for(self, path: str) -> str:
        return _name(path)
