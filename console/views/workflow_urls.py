from django.urls import path

from console.views import collections, workflows

_COLLECTION = "collections/<slug:collection>"

urlpatterns = [
    path("agents/<slug:agent>/knowledge", workflows.knowledge, name="agent-knowledge"),
    path("collections", collections.index, name="collections"),
    path("collections/_new", collections.create, name="collection-create"),
    path(_COLLECTION, collections.show, name="collection"),
    path(f"{_COLLECTION}/documents/_new", collections.add_note, name="note-create"),
    path(f"{_COLLECTION}/documents/<int:document_id>", collections.document, name="document"),
    path(f"{_COLLECTION}/search", collections.playground, name="collection-search"),
    path(f"{_COLLECTION}/settings", collections.edit, name="collection-settings"),
    path(f"{_COLLECTION}/settings/index", collections.reindex, name="collection-reindex"),
    path(f"{_COLLECTION}/settings/delete", collections.delete, name="collection-delete"),
    path("runs", workflows.run_list, name="runs"),
    path("runs/<int:run_id>", workflows.run, name="run"),
    path("state", workflows.state, name="state"),
    path("state/<int:value_id>", workflows.value, name="state-value"),
    path("traces", workflows.trace_list, name="traces"),
]
