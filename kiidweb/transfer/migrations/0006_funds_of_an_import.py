from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('transfer', '0005_documents'),
    ]

    operations = [
        migrations.AddField(
            model_name='import',
            name='fund_ids',
            field=models.JSONField(default=list, help_text='Of all its rows, to make a batch of.'),
        ),
    ]
