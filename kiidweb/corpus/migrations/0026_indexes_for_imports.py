import kiidweb.corpus.models.funds
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('corpus', '0025_changed_funds'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddIndex(
            model_name='document',
            index=models.Index(fields=['digest'], name='document_by_digest'),
        ),
        migrations.AddIndex(
            model_name='shareclass',
            index=models.Index(kiidweb.corpus.models.funds.RoughCode('code'), name='code_roughly'),
        ),
    ]
