from django.urls import path

from console.views import connect, playground

urlpatterns = [
    path("agents/<slug:agent>/connect", connect.connect, name="agent-connect"),
    path("agents/<slug:agent>/playground", playground.playground, name="agent-playground"),
    path("agents/<slug:agent>/playground/start-over", playground.start_over, name="agent-playground-reset"),
]
