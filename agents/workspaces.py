from django.db import transaction

from agents import audit
from agents.actors import Actor
from agents.default_definitions import DEFAULTS
from agents.errors import Invalid
from agents.models import Definition, Workspace
from agents.validation import is_slug


@transaction.atomic
def ensure_workspace(*, slug: str) -> Workspace:
    """The workspace of that slug, created with the default definitions if it is new."""
    if not is_slug(slug):
        raise Invalid.field("workspace", "Use up to 64 letters, digits, hyphens and underscores.")
    workspace, created = Workspace.objects.get_or_create(slug=slug, defaults={"name": slug.capitalize()})
    if created:
        Definition.objects.bulk_create(Definition(workspace=workspace, read_only=True, **each) for each in DEFAULTS)
        audit.record(Actor.system(workspace.pk), "workspace.create", slug)
    return workspace
