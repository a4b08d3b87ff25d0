"""Links that bring people into a workspace. The service sends no e-mail, so the sender passes the link on."""

import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agents import accounts, audit, members
from agents.actors import Actor
from agents.crypto import fingerprint
from agents.errors import Conflict, Invalid, NotFound
from agents.models import Invitation, Member

LIFETIME = timedelta(days=7)


def list_invitations(actor: Actor) -> QuerySet[Invitation]:
    return Invitation.objects.filter(workspace_id=actor.workspace_id).order_by("email")


@transaction.atomic
def invite(*, actor: Actor, email: str, role: str) -> tuple[Invitation, str]:
    """The invitation and its token, which cannot be shown again. It replaces an earlier one to that address."""
    address, role = accounts.checked_address(email), members.checked_role(role)
    if members.list_members(actor).filter(account__username=address).exists():
        raise Invalid.field("email", "This person is a member already. Change their role on the Team page.")
    list_invitations(actor).filter(email=address).delete()
    token = secrets.token_urlsafe(32)
    invitation = Invitation.objects.create(
        workspace_id=actor.workspace_id,
        email=address,
        role=role,
        digest=fingerprint(token),
        sender=actor.label,
        expires_at=timezone.now() + LIFETIME,
    )
    audit.record(actor, "invitation.create", address, role=role)
    return invitation, token


@transaction.atomic
def withdraw(*, actor: Actor, invitation_id: int) -> Invitation:
    invitation = list_invitations(actor).filter(pk=invitation_id).first()
    if invitation is None:
        raise NotFound("There is no such invitation.")
    audit.record(actor, "invitation.withdraw", invitation.email)
    invitation.delete()
    return invitation


def find(token: str) -> Invitation:
    current = Invitation.objects.filter(digest=fingerprint(token), expires_at__gt=timezone.now())
    if invitation := current.select_related("workspace").first():
        return invitation
    raise NotFound("This invitation is wrong, used or out of date.")


def has_account(invitation: Invitation) -> bool:
    return User.objects.filter(username=invitation.email).exists()


@transaction.atomic
def accept(*, token: str, account: User) -> Member:
    invitation = _use(token)
    if account.username != invitation.email:
        raise Conflict(f"This invitation is for {invitation.email}.")
    return members.add_member(workspace=invitation.workspace, account=account, role=invitation.role)


@transaction.atomic
def accept_as_newcomer(*, token: str, password: str | None) -> Member:
    invitation = _use(token)
    if has_account(invitation):
        raise Conflict(f"{invitation.email} has an account. Sign in to it, and open the invitation again.")
    account = accounts.create_account(email=invitation.email, password=password)
    return members.add_member(workspace=invitation.workspace, account=account, role=invitation.role)


def _use(token: str) -> Invitation:
    invitation = find(token)
    # Of two requests at once, only one deletes the row.
    if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        raise NotFound("This invitation has been used.")
    return invitation
