"""Getting in: setting up the first owner, accepting an invitation, and signing in."""

from collections.abc import Callable

from allauth.account.views import LoginView
from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from requests import RequestException

from agents import invitations, members
from agents.errors import NotFound
from agents.models import Member
from console.access import enter_workspace
from console.forms.auth import NewPasswordForm, SetupForm
from console.forms.base import ServiceForm
from console.sign_in import INVITATION_SESSION_KEY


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
    return _enter(request, owner) if owner else render(request, "auth/setup.html", {"form": form}, status=form.status)


@never_cache
def join(request: HttpRequest, token: str) -> HttpResponse:
    account = request.user
    try:
        invitation = invitations.find(token)
        if isinstance(account, User):
            form = ServiceForm.of(request)
            member = form.submit(lambda: invitations.accept(token=token, account=account))
        else:
            form = NewPasswordForm.of(request)
            member = form.submit(
                lambda: invitations.accept_as_newcomer(token=token, password=form.cleaned_data["password"])
            )
    except NotFound:
        return render(request, "auth/join_closed.html", status=404)
    if member:
        return _enter(request, member)
    if settings.OIDC_ISSUER:
        request.session[INVITATION_SESSION_KEY] = token
    context = {"form": form, "invitation": invitation, "known": invitations.has_account(invitation)}
    return render(request, "auth/join.html", context | single_sign_on(), status=form.status)


def sign_in(request: HttpRequest) -> HttpResponse:
    context = {"awaits_owner": members.setup_token() is not None, **single_sign_on()}
    response: HttpResponse = LoginView.as_view(template_name="auth/sign_in.html", extra_context=context)(request)
    return response


def single_sign_on() -> dict[str, str]:
    return {"identity_provider": settings.OIDC_NAME if settings.OIDC_ISSUER else ""}


def reaching_provider(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """allauth lets a failure to fetch the provider's configuration become a 500."""

    def guarded(request: HttpRequest, provider_id: str) -> HttpResponseBase:
        try:
            return view(request, provider_id)
        except RequestException:
            messages.error(request, "The identity provider cannot be reached. Check MEMORY_OIDC_ISSUER.")
            return redirect("account_login")

    return guarded


def _enter(request: HttpRequest, member: Member) -> HttpResponse:
    if not request.user.is_authenticated:
        auth.login(request, member.account)
    enter_workspace(request, member)
    return redirect("overview")
