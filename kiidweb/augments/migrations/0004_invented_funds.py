from django.db import migrations, models

METHODS = [
    ("swap", "Concept swap"),
    ("definition", "From the definition"),
    ("sta+aeda", "STA + AEDA"),
    ("aeda", "AEDA"),
    ("eda", "EDA"),
    ("sta", "STA"),
    ("aeda+eda", "AEDA + EDA"),
    ("backtranslation", "Back-translation"),
    ("gpt1", "GPT 1→1"),
    ("gpt2", "GPT 4→2"),
]


class Migration(migrations.Migration):
    dependencies = [("augments", "0003_frozen_plans")]

    operations = [
        # The models get new names, and their tables keep the old ones.
        migrations.AlterModelTable("Batch", "augments_batch"),
        migrations.AlterModelTable("Sample", "augments_sample"),
        migrations.RenameModel("Batch", "AugmentBatch"),
        migrations.RenameModel("Sample", "StoredSample"),
        migrations.AlterModelOptions(
            "augmentbatch", {"ordering": ("-pk",), "verbose_name_plural": "augment batches"}
        ),
        migrations.AlterField("augmentbatch", "method", models.CharField(choices=METHODS, max_length=20)),
        migrations.AlterField("storedsample", "method", models.CharField(choices=METHODS, max_length=20)),
        migrations.AddField(
            "storedsample",
            "name",
            models.TextField(blank=True, help_text="Only an invented fund has a name of its own."),
        ),
    ]
