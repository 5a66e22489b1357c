from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("corpus", "0010_documents")]

    operations = [
        migrations.AddField(
            "releasedrow",
            "fund",
            models.BigIntegerField(
                default=0, help_text="The id of the fund that it then belonged to."
            ),
            preserve_default=False,
        ),
    ]
