from django import forms

from agents.models import Member
from console.forms.base import Described, ServiceForm

_MAY = {
    Member.Role.OWNER: "Everything, and decides who is in the team.",
    Member.Role.DEVELOPER: "Sets up agents, providers and keys, and reads and corrects what is remembered.",
    Member.Role.PRIVACY_OFFICER: "Reads and corrects what is remembered, answers requests, exports and erases people.",
    Member.Role.VIEWER: "Sees settings and counts, and nothing that a user said.",
}


class RoleForm(ServiceForm):
    role = forms.ChoiceField(
        label="Role",
        choices=[(role, Described(role.label, may)) for role, may in _MAY.items()],
        initial=Member.Role.DEVELOPER,
        widget=forms.RadioSelect,
    )


class InviteForm(RoleForm):
    email = forms.CharField(label="E-mail address", widget=forms.EmailInput, help_text="They will sign in with it.")
    field_order = ["email"]


class WorkspaceForm(ServiceForm):
    name = forms.CharField(label="Name", help_text="Such as a product, a customer, or “Staging”.")
