from typing import Any

from django.db import migrations, models

OPENAI, RETIRED = "https://api.openai.com/v1", "gpt-4o"


def move_providers(apps: Any, schema_editor: Any) -> None:
    """Settings that still have the old default, which shuts down, take the new one."""
    database = schema_editor.connection.alias
    batches = apps.get_model("augments", "Batch").objects.using(database)
    for saved in apps.get_model("augments", "Providers").objects.using(database).values():
        retired = (saved["llm_url"], saved["llm_model"]) == (OPENAI, RETIRED)
        if retired:
            del saved["llm_model"]
        moved = apps.get_model("providers", "Providers").objects.using(database).create(**saved)
        if retired:
            batches.filter(ready=False, destination=f"{RETIRED} at {OPENAI}").update(
                destination=f"{moved.llm_model} at {OPENAI}", earlier_model=RETIRED
            )


class Migration(migrations.Migration):

    dependencies = [
        ('augments', '0002_plain_names'),
        ('providers', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='batch',
            name='earlier_model',
            field=models.CharField(blank=True, help_text='One that it began with, whose replies still serve.', max_length=200),
        ),
        migrations.AddField(
            model_name='batch',
            name='plan',
            field=models.JSONField(default=dict, help_text='A `FrozenPlan`.'),
        ),
        migrations.RunPython(move_providers),
        migrations.DeleteModel(
            name='Providers',
        ),
    ]
