from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from agents import agents
from console.access import ConsoleRequest, console_view
from console.forms.configuration import ConfigurationForm
from console.views.sources import mismatches


@console_view
def configuration(request: ConsoleRequest, agent: str) -> HttpResponse:
    found = agents.get_agent(request.actor, agent)
    form = ConfigurationForm.of(request, agent=found)
    if form.submit(lambda: agents.update_agent(actor=request.actor, slug=agent, data=form.values())):
        messages.success(request, "Configuration saved.")
        return redirect("agent-configuration", agent)
    context = {"agent": found, "form": form, "mismatches": mismatches(found)}
    return render(request, "agents/configuration.html", context, status=form.status)
