from django.urls import include, path

from console.operations import metrics
from console.views import agents, audit, configuration, definitions, failures, keys, overview, sources

# No slug starts with an underscore, so `_new` can never hide an agent or a definition.
urlpatterns = [
    path("", include("memory.api.urls")),
    path("metrics", metrics.view),
    path("", overview.overview, name="overview"),
    path("", include("console.views.everyday_urls")),
    path("agents", agents.index, name="agents"),
    path("agents/_new", agents.create, name="agent-create"),
    path("agents/<slug:agent>", agents.edit, name="agent"),
    path("agents/<slug:agent>/sources", sources.sources, name="agent-sources"),
    path("agents/<slug:agent>/configuration", configuration.configuration, name="agent-configuration"),
    path("agents/<slug:agent>/embedding", configuration.embedding, name="agent-embedding"),
    path("agents/<slug:agent>/delete", agents.delete, name="agent-delete"),
    path("definitions", definitions.index, name="definitions"),
    path("definitions/_new", definitions.create, name="definition-create"),
    path("definitions/<slug:definition>", definitions.show, name="definition"),
    path("definitions/<slug:definition>/edit", definitions.edit, name="definition-edit"),
    path("definitions/<slug:definition>/duplicate", definitions.duplicate, name="definition-duplicate"),
    path("definitions/<slug:definition>/delete", definitions.delete, name="definition-delete"),
    path("keys", keys.index, name="keys"),
    path("keys/_new", keys.create, name="key-create"),
    path("keys/<int:key_id>/revoke", keys.revoke, name="key-revoke"),
    path("audit", audit.index, name="audit"),
    path("audit/export", audit.download, name="audit-export"),
    path("", include("console.views.privacy.urls")),
    path("", include("console.views.import_urls")),
    path("", include("console.views.people_urls")),
    path("", include("console.views.integration_urls")),
    path("", include("console.views.provider_urls")),
    path("", include("console.views.workflow_urls")),
    path("", include("console.views.team_urls")),
]

handler500 = failures.server_error
