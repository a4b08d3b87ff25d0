from django.urls import path

from console.views import bulk, portable, search

# These come before an agent's own routes, whose slug would match `_import`.
urlpatterns = [
    path("search", search.search, name="search"),
    path("users/export", bulk.export_users, name="users-bulk-export"),
    path("users/delete", bulk.delete_users, name="users-bulk-delete"),
    path("users/conversations/export", bulk.export_conversations, name="conversations-bulk-export"),
    path("users/conversations/delete", bulk.delete_conversations, name="conversations-bulk-delete"),
    path("agents/_import", portable.upload, name="agent-import"),
    path("agents/<slug:agent>/duplicate", portable.duplicate, name="agent-duplicate"),
    path("agents/<slug:agent>/export", portable.download, name="agent-export"),
]
