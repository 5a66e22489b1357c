from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('review', '0004_date_first_answers'),
    ]

    operations = [
        migrations.AlterField(
            model_name='blindcheck',
            name='first',
            field=models.TextField(),
        ),
        migrations.AlterField(
            model_name='blindcheck',
            name='second',
            field=models.TextField(blank=True),
        ),
        migrations.AlterField(
            model_name='blindcheck',
            name='suggested',
            field=models.TextField(blank=True),
        ),
    ]
