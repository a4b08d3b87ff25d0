from django.urls import include, path, re_path
from drf_spectacular.views import SpectacularSwaggerSplitView

from memory.api import audit, configuration, context, conversations, errors, jobs, operations, privacy, users, webhooks
from memory.models import Measure

_USER = "agents/<str:agent>/memory/users/<str:user>"
_CONVERSATION = "agents/<str:agent>/conversations/<str:conversation>"
_REQUEST = "privacy/requests/<str:privacy_request>"

# Routes are tried in order, so those that sit in front of every model call come first.
_v1 = [
    path("agents/<str:agent>/context", context.Context.as_view()),
    path(f"{_USER}/recall", context.Recall.as_view()),
    path(f"{_CONVERSATION}/messages", conversations.MessageList.as_view()),
    path("key", operations.Key.as_view()),
    path("status", operations.Status.as_view()),
    path("agents", configuration.AgentList.as_view()),
    path("agents/<str:agent>", configuration.AgentDetail.as_view()),
    path("agents/<str:agent>/usage", configuration.AgentUsage.as_view()),
    path("agents/<str:agent>/embedding", configuration.AgentEmbedding.as_view()),
    path("definitions", configuration.DefinitionList.as_view()),
    path("definitions/<str:definition>", configuration.DefinitionDetail.as_view()),
    path("providers", configuration.ProviderList.as_view()),
    path("providers/<str:provider>", configuration.ProviderDetail.as_view()),
    path("providers/<str:provider>/test", configuration.ProviderTest.as_view()),
    path("jobs", jobs.JobList.as_view()),
    path("jobs/<int:job>/retry", jobs.JobRetry.as_view()),
    path("agents/<str:agent>/conversations", conversations.ConversationList.as_view()),
    path(_CONVERSATION, conversations.ConversationDetail.as_view()),
    path(f"{_CONVERSATION}/messages/<str:message>", conversations.MessageDetail.as_view()),
    path(f"{_CONVERSATION}/messages/<str:message>/explain", conversations.MessageExplanation.as_view()),
    path(f"{_CONVERSATION}/flush", conversations.Flush.as_view()),
    path(f"{_CONVERSATION}/end", conversations.End.as_view()),
    path("agents/<str:agent>/memory/users", users.UserList.as_view()),
    path(_USER, users.UserDetail.as_view()),
    path(f"{_USER}/export", users.UserExport.as_view()),
    path(f"{_USER}/facts", users.FactList.as_view()),
    path(f"{_USER}/facts/<str:fact>", users.FactDetail.as_view()),
    path(f"{_USER}/facts/<str:fact>/restore", users.FactRestore.as_view()),
    path("agents/<str:agent>/retention/preview", configuration.RetentionPreview.as_view()),
    path("privacy/requests", privacy.RequestList.as_view()),
    path(_REQUEST, privacy.RequestDetail.as_view()),
    path(f"{_REQUEST}/confirm", privacy.Confirm.as_view()),
    path(f"{_REQUEST}/approve", privacy.Approve.as_view()),
    path(f"{_REQUEST}/refuse", privacy.Refuse.as_view()),
    path(f"{_REQUEST}/extend", privacy.Extend.as_view()),
    path(f"{_REQUEST}/complete", privacy.Complete.as_view()),
    path(f"{_REQUEST}/export", privacy.Export.as_view()),
    path(f"{_REQUEST}/reply", privacy.Reply.as_view()),
    path("privacy/search", privacy.Search.as_view()),
    path("privacy/record", privacy.Record.as_view()),
    path("privacy/users/<str:user>", privacy.Measures.as_view()),
    *(path(f"privacy/users/<str:user>/{kind}", privacy.measure_endpoint(kind).as_view()) for kind in Measure.Kind),
    path("audit", audit.AuditList.as_view()),
    path("webhooks", webhooks.WebhookList.as_view()),
    path("webhooks/<str:webhook>", webhooks.WebhookDetail.as_view()),
    path("webhooks/<str:webhook>/test", webhooks.WebhookTest.as_view()),
    path("webhooks/<str:webhook>/deliveries", webhooks.DeliveryList.as_view()),
    path("webhooks/<str:webhook>/deliveries/<str:delivery>/retry", webhooks.DeliveryRetry.as_view()),
    path("schema", operations.Schema.as_view(), name="api-schema"),
    path("docs", SpectacularSwaggerSplitView.as_view(url_name="api-schema"), name="api-docs"),
]

urlpatterns = [
    path("api/v1/", include(_v1)),
    path("healthz", operations.healthz),
    path("readyz", operations.readyz),
    re_path(r"^api/", errors.not_found),
]
