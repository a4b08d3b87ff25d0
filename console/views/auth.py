"""Setting up the first owner, signing in, and a member's own account."""

from django.contrib import auth, messages
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from agents import members
from agents.errors import NotFound
from console.access import WORKSPACE_SESSION_KEY, ConsoleRequest, console_view
from console.forms.auth import ChangePasswordForm, SetupForm, SignInForm


@never_cache
def setup(request: HttpRequest, token: str) -> HttpResponse:
    form = SetupForm.of(request)
    try:
        members.check_setup_token(token)
        owner = form.submit(
            lambda: members.create_owner(
                token=token, email=form.cleaned_data["email"], password=form.cleaned_data["password"]
            )
        )
    except NotFound:
        return render(request, "auth/setup_closed.html", status=404)
    if owner is None:
        return render(request, "auth/setup.html", {"form": form}, status=form.status)
    auth.login(request, owner.account)
    request.session[WORKSPACE_SESSION_KEY] = owner.workspace_id
    return redirect("overview")


def sign_in(request: HttpRequest) -> HttpResponse:
    view = LoginView.as_view(
        template_name="auth/sign_in.html",
        authentication_form=SignInForm,
        extra_context={"awaits_owner": members.setup_token() is not None},
    )
    return view(request)  # type: ignore[return-value]


@console_view
def account(request: ConsoleRequest) -> HttpResponse:
    form = ChangePasswordForm.of(request, account=request.member.account)
    form.submit(lambda: members.change_password(member=request.member, password=form.cleaned_data["password"]))
    if not form.is_valid():
        return render(request, "auth/account.html", {"form": form}, status=form.status)
    # Django keeps this session only if `request.user` carries the new password's hash.
    request.user = request.member.account
    auth.update_session_auth_hash(request, request.member.account)
    messages.success(request, "Password changed. Your other browsers are signed out.")
    return redirect("account")


@console_view
@require_POST
def switch_workspace(request: ConsoleRequest) -> HttpResponse:
    for member in request.memberships:
        if member.workspace.slug == request.POST.get("workspace"):
            request.session[WORKSPACE_SESSION_KEY] = member.workspace_id
            return redirect("overview")
    raise NotFound("You are not a member of that workspace.")
