from django.db import migrations, models

CLOSED = "The share class is closed, so it keeps its class."


def freeze(apps, schema_editor):
    """A closed share class's hold was a returned proposal, which only its comment told apart."""
    holds = apps.get_model("corpus", "Proposal").objects.filter(
        source="rule", comment=CLOSED, decided_by=None
    )
    holds.filter(state="returned").update(state="frozen")
    holds.update(comment="", decided_at=None)


class Migration(migrations.Migration):
    dependencies = [("corpus", "0022_rules_and_categories")]

    operations = [
        migrations.AlterField(
            model_name="proposal",
            name="state",
            field=models.CharField(
                choices=[
                    ("open", "Waiting for approval"),
                    ("approved", "Approved"),
                    ("returned", "Returned"),
                    ("withdrawn", "Withdrawn"),
                    ("frozen", "Not applied, because the share class is closed"),
                ],
                default="open",
                max_length=10,
            ),
        ),
        migrations.RunPython(freeze),
    ]
