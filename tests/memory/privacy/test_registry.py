"""Every table is either in the registry of personal data or declared free of it."""

from django.apps import apps
from django.db import connection, models
from django.test.utils import isolate_apps

from memory.models import Person, Space
from memory.privacy.registry import BY_DIGEST, FREE_OF_PERSONAL_DATA, HOLDINGS, ROOTS, UNSORTED

PERSONAL = [*(holding.model for holding in HOLDINGS), *ROOTS]
LISTED = [*(model._meta.label for model in (*PERSONAL, *BY_DIGEST, *UNSORTED)), *FREE_OF_PERSONAL_DATA]


def labels(registry):
    return [model._meta.label for model in registry.get_models(include_auto_created=True)]


def unlisted(*registries):
    return sorted(label for registry in registries for label in labels(registry) if label not in LISTED)


def pointed_to(model):
    return {field.related_model for field in model._meta.fields if field.is_relation}


def test_every_model_is_listed():
    assert unlisted(apps) == [], "Add these to HOLDINGS or FREE_OF_PERSONAL_DATA in memory/privacy/registry.py."


def test_a_planted_model_and_its_through_table_are_caught():
    with isolate_apps("memory") as planted:

        class Diary(models.Model):
            related = models.ManyToManyField("self")

            class Meta:
                app_label = "memory"

        assert unlisted(apps, planted) == ["memory.Diary", "memory.Diary_related"]


def test_nothing_is_listed_twice_or_after_its_model_has_gone():
    assert sorted(LISTED) == sorted(labels(apps))


def test_no_table_exists_without_a_model(db):
    known = {model._meta.db_table for model in apps.get_models(include_auto_created=True)}
    assert set(connection.introspection.table_names()) - known == {"django_migrations"}


def test_nothing_declared_free_points_to_personal_data():
    assert [label for label in FREE_OF_PERSONAL_DATA if pointed_to(apps.get_model(label)) & set(PERSONAL)] == []


def test_a_row_is_erased_before_the_rows_that_it_points_to():
    for place, model in enumerate(PERSONAL):
        assert not pointed_to(model) & set(PERSONAL[:place]), model


def test_each_path_leads_to_a_space():
    assert Person in pointed_to(Space)
    for holding in HOLDINGS:
        model = holding.model
        for step in holding.path.split("__"):
            model = model._meta.get_field(step).related_model
        assert model is Space, holding.name
