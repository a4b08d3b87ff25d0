"""Django's database sessions and accounts, read by prepared queries: every page starts with both."""

from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import User
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from agents.prepared import Param, prepared
from agents.validation import clean


class SessionStore(db.SessionStore):
    def _get_session_from_db(self) -> Session | None:
        session = _session().first(key=clean(self.session_key or ""))
        if session and session.expire_date > timezone.now():
            return session
        self._session_key = None
        return None


class Accounts(ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        return _account().first(id=user_id)


@prepared
def _session() -> QuerySet[Session]:
    return Session.objects.filter(session_key=Param("key"))


@prepared
def _account() -> QuerySet[User]:
    return User.objects.filter(pk=Param("id"), is_active=True)
