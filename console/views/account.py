"""A member's own account and workspaces."""

from allauth.mfa.utils import is_mfa_enabled
from allauth.socialaccount.models import SocialAccount
from django.contrib import auth, messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from agents import accounts, members
from agents.errors import NotFound
from console.access import ConsoleRequest, console_view, enter_workspace
from console.forms.auth import ChangePasswordForm
from console.forms.base import ServiceForm
from console.forms.team import WorkspaceForm
from console.views.auth import single_sign_on


@console_view
def account(request: ConsoleRequest) -> HttpResponse:
    own = request.member.account
    form = ChangePasswordForm.of(request, account=own)
    form.submit(lambda: accounts.change_password(account=own, password=form.cleaned_data["password"]))
    if not form.is_valid():
        connected = SocialAccount.objects.filter(user=own).exists()
        context = {"form": form, "second_factor": is_mfa_enabled(own), "connected": connected}
        return render(request, "auth/account.html", context | single_sign_on(), status=form.status)
    # Django keeps this session only if `request.user` carries the new password's hash.
    request.user = own
    auth.update_session_auth_hash(request, own)
    messages.success(request, "Password changed. Your other browsers are signed out.")
    return redirect("account")


@console_view
@require_POST
def switch_workspace(request: ConsoleRequest) -> HttpResponse:
    for member in request.memberships:
        if member.workspace.slug == request.POST.get("workspace"):
            enter_workspace(request, member)
            return redirect("overview")
    raise NotFound("You are not a member of that workspace.")


@console_view
def create_workspace(request: ConsoleRequest) -> HttpResponse:
    form = WorkspaceForm.of(request)
    if member := form.submit(lambda: members.found_workspace(account=request.member.account, **form.cleaned_data)):
        enter_workspace(request, member)
        messages.success(request, f"You are now in {member.workspace.name}.")
        return redirect("overview")
    return render(request, "team/create_workspace.html", {"form": form}, status=form.status)


@console_view
def leave_workspace(request: ConsoleRequest) -> HttpResponse:
    form = ServiceForm.of(request)
    if form.submit(lambda: members.remove_member(actor=request.actor, member_id=request.member.pk)):
        messages.success(request, f"You have left {request.workspace.name}.")
        return redirect("overview")
    return render(request, "team/leave.html", {"form": form}, status=form.status)
