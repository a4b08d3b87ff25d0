import logging

import pytest
from django.urls import path

from console import urls
from console.logs import PrivateFormatter

PERSONAL = "Wilhelmina"


def broken_view(request, user):
    try:
        raise KeyError(user)
    except KeyError as error:
        raise ValueError(request.GET["q"]) from error


urlpatterns = [path("users/<str:user>", broken_view), *urls.urlpatterns]


def private_text(caplog):
    assert PERSONAL in caplog.text, "an ordinary formatter would have shown it"
    return "\n".join(map(PrivateFormatter().format, caplog.records))


@pytest.mark.urls(__name__)
def test_a_crash_is_logged_by_route_type_and_frame(client, caplog):
    client.raise_request_exception = False
    assert client.get(f"/users/{PERSONAL}?q={PERSONAL}").status_code == 500
    text = private_text(caplog)
    assert PERSONAL not in text
    for expected in ("GET /users/<str:user> answered 500", "ValueError", "caused by builtins.KeyError", "broken_view"):
        assert expected in text


@pytest.mark.urls(__name__)
def test_a_refused_host_names_the_setting_and_not_the_host(client, caplog):
    assert client.get("/users/1", headers={"host": f"{PERSONAL}.example"}).status_code == 400
    text = private_text(caplog)
    assert PERSONAL not in text
    assert "MEMORY_ALLOWED_HOSTS" in text


@pytest.mark.parametrize(
    ("logger", "message"),
    [
        ("memory.jobs", ("Job %d failed: %r", 7, ValueError(PERSONAL))),
        ("memory.jobs", (ValueError(PERSONAL),)),
        ("celery.app.trace", ("Task raised %(exc)s", {"exc": PERSONAL})),
        ("_granian.utils", (f"Application callable raised an exception\nValueError: {PERSONAL}",)),
    ],
)
def test_an_exception_in_a_message_loses_its_text(caplog, logger, message):
    logging.getLogger(logger).error(*message)
    text = private_text(caplog)
    assert logger in text
    assert PERSONAL not in text
