from django.urls import path

from console.views import user_list

urlpatterns = [
    path("users", user_list.everyone, name="users"),
    path("agents/<slug:agent>/users", user_list.of_agent, name="agent-users"),
]
