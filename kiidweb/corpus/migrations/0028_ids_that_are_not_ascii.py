import django.db.models.functions.text
import django.db.models.lookups
import kiidweb.corpus.models.funds
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('corpus', '0027_events_per_changeset'),
    ]

    operations = [
        migrations.AddIndex(
            model_name='shareclass',
            index=models.Index(condition=models.Q(django.db.models.lookups.GreaterThan(kiidweb.corpus.models.funds.ByteLength('code'), django.db.models.functions.text.Length('code'))), fields=['fund', 'code'], name='code_not_ascii'),
        ),
    ]
