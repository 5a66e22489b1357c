import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


def event_key(**options):
    return models.ForeignKey(
        db_constraint=False,
        db_index=False,
        on_delete=django.db.models.deletion.DO_NOTHING,
        related_name="+",
        to="corpus.labelevent",
        **options,
    )


class Migration(migrations.Migration):
    dependencies = [
        ("corpus", "0002_hand_imports_to_transfer"),
        ("taxonomy", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            "changeset",
            "approved_by",
            models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            "changeset",
            "withdraws",
            models.ForeignKey(
                help_text="Of a withdrawal: whose accepted labels go, even those that lie under others.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="taxonomy.taxonomy",
            ),
        ),
        migrations.AlterField(
            "changeset",
            "kind",
            models.CharField(
                choices=[
                    ("review", "Review"),
                    ("bulk", "Bulk edit"),
                    ("import", "Import"),
                    ("auto", "Auto-accept"),
                    ("withdraw", "Withdrawal"),
                    ("split", "Split"),
                    ("undo", "Undo"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddField("labelevent", "reason", models.TextField(blank=True, db_default="")),
        migrations.AddField(
            "labelevent",
            "evidence",
            models.TextField(blank=True, db_default="", help_text="A passage, word for word."),
        ),
        migrations.AddField(
            "labelevent",
            "evidence_document",
            models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="corpus.document",
            ),
        ),
        migrations.AddField(
            "labelevent",
            "merged_version",
            models.PositiveIntegerField(
                help_text="The taxonomy's version, if the answer stood for several classes.",
                null=True,
            ),
        ),
        migrations.AddField("labelevent", "restores", event_key(null=True)),
        migrations.AddField("label", "event", event_key(default=0), preserve_default=False),
        migrations.AddIndex(
            "labelevent",
            models.Index(
                condition=models.Q(("evidence_document__isnull", False)),
                fields=["evidence_document"],
                name="events_with_evidence",
            ),
        ),
    ]
