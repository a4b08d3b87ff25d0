"""Who belongs to a workspace, and in which role. A workspace that has an owner never loses its last one."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils.crypto import constant_time_compare, salted_hmac

from agents import accounts, audit
from agents.actors import Actor
from agents.errors import Conflict, Invalid, NotFound
from agents.models import Invitation, Member, Workspace
from agents.workspaces import create_workspace, ensure_workspace


def setup_token() -> str | None:
    """The secret of the link that creates the first owner, or None once there is one."""
    if Member.objects.filter(role=Member.Role.OWNER).exists():
        return None
    return salted_hmac("owner-setup", "", algorithm="sha256").hexdigest()[:40]


def check_setup_token(token: str) -> None:
    expected = setup_token()
    if expected is None or not constant_time_compare(token, expected):
        raise NotFound("This set-up link is wrong or has been used.")


@transaction.atomic
def create_owner(*, token: str, email: str, password: str) -> Member:
    """The first owner. They also get the workspaces that `createkey` made before anyone could sign in."""
    default = ensure_workspace(slug="default")
    # The lock makes the second of two people who open the link at once find it used.
    workspaces = list(Workspace.objects.select_for_update().order_by("id"))
    check_setup_token(token)
    account = accounts.create_account(email=email, password=password)
    for workspace in workspaces:
        add_member(workspace=workspace, account=account, role=Member.Role.OWNER)
    return Member.objects.get(workspace=default, account=account)


@transaction.atomic
def found_workspace(*, account: User, name: str) -> Member:
    return add_member(workspace=create_workspace(name=name), account=account, role=Member.Role.OWNER)


def add_member(*, workspace: Workspace, account: User, role: str) -> Member:
    if workspace.members.filter(account=account).exists():
        raise Conflict(f"{account.email} is a member of this workspace already.")
    member = Member.objects.create(workspace=workspace, account=account, role=role)
    audit.record(Actor.of_member(member), "member.create", account.email, role=role)
    return member


def list_members(actor: Actor) -> QuerySet[Member]:
    return Member.objects.filter(workspace_id=actor.workspace_id).select_related("account").order_by("account__email")


def get_member(actor: Actor, member_id: int) -> Member:
    if member := list_members(actor).filter(pk=member_id).first():
        return member
    raise NotFound("There is no such member.")


def checked_role(role: str) -> str:
    name = "_".join(role.lower().replace("-", " ").split())
    if name not in Member.Role.values:
        raise Invalid.field("role", f"Choose one of {', '.join(Member.Role.values)}.")
    return name


@transaction.atomic
def change_role(*, actor: Actor, member_id: int, role: str) -> Member:
    role, member = checked_role(role), _locked(actor, member_id)
    if role != member.role:
        _step_down(member)
        audit.record(actor, "member.change_role", member.account.email, role=role, was=member.role)
        member.role = role
        member.save(update_fields=["role"])
    return member


@transaction.atomic
def remove_member(*, actor: Actor, member_id: int) -> Member:
    member = _locked(actor, member_id)
    _step_down(member)
    audit.record(actor, "member.remove", member.account.email, role=member.role)
    member.delete()
    return member


def _locked(actor: Actor, member_id: int) -> Member:
    """The workspace's lock keeps two owners from removing each other at once."""
    Workspace.objects.select_for_update().get(pk=actor.workspace_id)
    return get_member(actor, member_id)


def _step_down(member: Member) -> None:
    if member.role != Member.Role.OWNER:
        return
    others = Member.objects.filter(workspace_id=member.workspace_id, role=Member.Role.OWNER).exclude(pk=member.pk)
    if not others.exists():
        raise Conflict("A workspace needs an owner. Make someone else an owner first.")
    # Or a link that they kept would let them back in.
    Invitation.objects.filter(workspace_id=member.workspace_id, sender=member.account.email).delete()
