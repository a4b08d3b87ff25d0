import json
import shlex

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from agents import agents, keys
from agents.models import ApiKey
from console.access import ConsoleRequest, console_view
from console.forms.keys import KeyForm


@console_view
def index(request: ConsoleRequest) -> HttpResponse:
    names = dict(agents.list_agents(request.actor).values_list("pk", "name"))
    rows = [(key, [names[pk] for pk in key.agent_ids or [] if pk in names]) for key in keys.list_keys(request.actor)]
    return render(request, "keys/list.html", {"rows": rows})


@console_view
def create(request: ConsoleRequest) -> HttpResponse:
    form = KeyForm.of(request, actor=request.actor, agents=agents.list_agents(request.actor))
    if created := form.submit(lambda: keys.create_key(actor=request.actor, **form.cleaned_data)):
        # No redirect: carrying the secret across one would mean storing it in the session or a cookie.
        key, secret = created
        context = {"key": key, "secret": secret, "command": _first_call(request, key, secret)}
        return render(request, "keys/created.html", context, status=201)
    return render(request, "keys/create.html", {"form": form}, status=form.status)


@console_view
def revoke(request: ConsoleRequest, key_id: int) -> HttpResponse:
    if request.method == "POST":
        revoked = keys.revoke_key(actor=request.actor, key_id=key_id)
        messages.success(request, f"Revoked {revoked.name}.")
        return redirect("keys")
    return render(request, "keys/revoke.html", {"key": keys.get_key(request.actor, key_id)})


def _first_call(request: ConsoleRequest, key: ApiKey, secret: str) -> str | None:
    """A curl command that this key is allowed to run and that changes nothing, if there is one."""
    if not {"read", "admin"} & set(key.scopes):
        return None
    reachable = agents.list_agents(request.actor)
    agent = (reachable.filter(pk__in=key.agent_ids) if key.agent_ids else reachable).first()
    url = request.build_absolute_uri(f"/api/v1/agents/{agent.slug}/context" if agent else "/api/v1/status")
    lines = [["curl", url], ["-H", f"X-API-Key: {secret}"]]
    if agent:
        body = json.dumps({"user_id": "ada", "input": "What do you know about me?"})
        lines += [["-H", "Content-Type: application/json"], ["-d", body]]
    return " \\\n  ".join(map(shlex.join, lines))
