"""Fits django-allauth to this console: nobody signs up without an invitation, and no e-mail is ever sent."""

from typing import Any, NoReturn

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core import context
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.mfa import signals
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.mfa.models import Authenticator
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from allauth.socialaccount.signals import social_account_added
from cryptography.fernet import InvalidToken
from django.contrib import messages
from django.contrib.auth.models import User
from django.contrib.auth.signals import user_logged_in
from django.db import transaction
from django.dispatch import receiver
from django.http import HttpRequest
from django.shortcuts import redirect
from django.urls import reverse

from agents import accounts, crypto, invitations
from agents.errors import Refused

INVITATION_SESSION_KEY = "invitation"


class Accounts(DefaultAccountAdapter):
    error_messages = DefaultAccountAdapter.error_messages | {
        "username_password_mismatch": "The e-mail address or password is wrong.",
        "too_many_login_attempts": "Too many failed attempts. Try again in five minutes.",
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def add_message(
        self, request: HttpRequest, level: int, message_template: str | None = None, *args: Any, **kwargs: Any
    ) -> None:
        if message_template != "account/messages/logged_in.txt":
            super().add_message(request, level, message_template, *args, **kwargs)

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: Any) -> str:
        """allauth's own key holds the Host header, which whoever is guessing could vary."""
        return accounts.username_of(credentials.get("username") or credentials.get("email", ""))


class SecondFactor(DefaultMFAAdapter):
    def encrypt(self, text: str) -> str:
        return crypto.encrypt(text)

    def decrypt(self, encrypted_text: str) -> str:
        try:
            return crypto.decrypt(encrypted_text)
        except InvalidToken:
            _turn_back(
                context.request,
                "Your second factor was stored under another secret key. Ask for `memory-console resetpassword`.",
            )


class SingleSignOn(DefaultSocialAccountAdapter):
    """An identity is tied to an account by its signed-in owner or by an invitation, never by a matching address."""

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        if sociallogin.is_existing or sociallogin.state.get("process") == "connect":
            return
        token = request.session.pop(INVITATION_SESSION_KEY, None)
        if token is None:
            _turn_back(
                request,
                "No account is connected to that identity. Open your invitation, or sign in with your password and "
                "connect it on your account's page.",
            )
        try:
            with transaction.atomic():
                invited = invitations.find(token).email
                if invited not in [accounts.username_of(each.email) for each in sociallogin.email_addresses]:
                    _turn_back(request, f"The invitation is for {invited}, and that identity has another address.")
                sociallogin.connect(request, invitations.accept_as_newcomer(token=token, password=None).account)
        except Refused as refusal:
            _turn_back(request, refusal.message)

    def on_authentication_error(self, request: HttpRequest, *args: Any, **kwargs: Any) -> None:
        _turn_back(request, "Single sign-on was cancelled or failed. Try again, or sign in with your password.")

    def get_connect_redirect_url(self, request: HttpRequest, socialaccount: Any) -> str:
        return reverse("account")


def _turn_back(request: HttpRequest, reason: str) -> NoReturn:
    messages.error(request, reason)
    raise ImmediateHttpResponse(redirect("account" if request.user.is_authenticated else "account_login"))


@receiver(user_logged_in)
def _signed_in(user: User, **kwargs: Any) -> None:
    accounts.record(user, "member.sign_in")


@receiver(social_account_added)
def _connected(sociallogin: SocialLogin, **kwargs: Any) -> None:
    accounts.record(sociallogin.user, "member.connect_identity")


@receiver([signals.authenticator_added, signals.authenticator_removed])
def _second_factor_changed(signal: Any, user: User, authenticator: Authenticator, **kwargs: Any) -> None:
    if authenticator.type == Authenticator.Type.TOTP:
        accounts.record(user, f"member.{'add' if signal is signals.authenticator_added else 'remove'}_second_factor")
