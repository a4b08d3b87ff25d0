"""People who sign in. An account's user name is its e-mail address in lower case."""

from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.utils.crypto import constant_time_compare, salted_hmac

from agents import audit
from agents.actors import Actor
from agents.errors import Invalid, NotFound
from agents.models import Member, Workspace
from agents.workspaces import ensure_workspace


def username_of(email: str) -> str:
    return email.strip().lower()


def setup_token() -> str | None:
    """The secret of the link that creates the first owner, or None once there is one."""
    if Member.objects.exists():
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
    account = User(username=username_of(email), email=username_of(email))
    try:
        validate_email(account.email)
    except ValidationError as error:
        raise Invalid.of({"email": error.messages}) from None
    if len(account.email) > 150:
        raise Invalid.field("email", "An e-mail address has at most 150 characters here.")
    _set_password(account, password)
    for workspace in workspaces:
        member = Member.objects.create(workspace=workspace, account=account, role=Member.Role.OWNER)
        audit.record(Actor.of_member(member), "member.create", account.email, role=member.role)
    return Member.objects.get(workspace=default, account=account)


@transaction.atomic
def change_password(*, member: Member, password: str) -> None:
    _set_password(member.account, password)
    audit.record(Actor.of_member(member), "member.change_password", member.account.email)


def _set_password(account: User, password: str) -> None:
    try:
        validate_password(password, account)
    except ValidationError as error:
        raise Invalid.of({"password": error.messages}) from None
    account.set_password(password)
    account.save()
