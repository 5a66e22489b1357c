import django.db.models.functions.text
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('corpus', '0011_fund_of_a_released_row'),
    ]

    operations = [
        migrations.AddIndex(
            model_name='shareclass',
            index=models.Index(django.db.models.functions.text.Lower('code'), name='code_in_any_case'),
        ),
    ]
