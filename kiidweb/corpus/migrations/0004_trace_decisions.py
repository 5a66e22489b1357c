import json

from django.db import migrations, models
from django.db.models import Exists, F, OuterRef, Q
from django.db.models.functions import Coalesce

SAME_LABEL = {"fund": OuterRef("fund"), "taxonomy": OuterRef("taxonomy")}


def trace_decisions(apps, schema_editor):
    """Give cleared labels their author back, and point each label at the decision behind it."""
    events = apps.get_model("corpus", "LabelEvent")._base_manager
    published = events.exclude(changeset__state="staged")
    published.filter(category="", changeset__kind__in=["review", "bulk"]).update(source="person")

    earlier = published.filter(
        **SAME_LABEL, revision__lt=OuterRef("revision"), category=OuterRef("category")
    ).exclude(changeset__kind="undo")
    newest = earlier.exclude(source="").order_by("-revision").values("pk")
    undos = published.filter(changeset__kind="undo")
    undos.update(restores=newest.filter(changeset__state="published")[:1])
    undos.filter(restores=None).exclude(category="").update(restores=newest[:1])
    undos.filter(category="").exclude(restores=None).update(source="person")

    own = published.filter(**SAME_LABEL, revision=OuterRef("revision"))
    labels = apps.get_model("corpus", "Label")._base_manager
    decided = Coalesce("restores", "pk", output_field=models.BigIntegerField())
    labels.update(event=own.values(decided=decided)[:1])
    labels.filter(Exists(own.filter(source="person")), category="").update(source="person")


def mark_decisions_made_during_merges(apps, schema_editor):
    events = apps.get_model("corpus", "LabelEvent")._base_manager.exclude(changeset__kind="undo")
    news = events.filter(~Q(previous=F("category")) | Q(previous_source="model"))
    until = {}
    for version in apps.get_model("taxonomy", "TaxonomyVersion").objects.order_by("-number"):
        classes = json.loads(version.rules_json).get("categories", [])
        if targets := {each["merged_into"] for each in classes if each.get("merged_into")}:
            made = news.filter(
                taxonomy=version.taxonomy_id, category__in=targets, changeset__at__gte=version.at
            )
            if end := until.get(version.taxonomy_id):
                made = made.filter(changeset__at__lt=end)
            made.update(merged_version=version.number)
        until[version.taxonomy_id] = version.at


class Migration(migrations.Migration):
    dependencies = [("corpus", "0003_grounds_of_a_label")]

    operations = [
        migrations.RunPython(trace_decisions),
        migrations.RunPython(mark_decisions_made_during_merges),
    ]
