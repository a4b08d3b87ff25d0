import pytest
from django import forms
from django.template.loader import render_to_string
from django.urls import reverse


@pytest.mark.parametrize("screen", ["agent-import", "import-create"])
def test_a_form_with_a_file_is_sent_as_multipart(console, agent, screen):
    assert 'enctype="multipart/form-data"' in console.get(reverse(screen)).text


def test_a_form_with_no_fields_has_a_body_only_for_its_errors():
    def drawn(form):
        return render_to_string("components/form_card.html", {"form": form, "submit": "Go", "csrf_token": "token"})

    refused = forms.Form({})
    refused.add_error(None, "Not now.")
    assert "card-body" not in drawn(forms.Form())
    assert "Not now." in drawn(refused)
