from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('corpus', '0022_rules_and_categories'),
    ]

    operations = [
        migrations.CreateModel(
            name='ChangedFund',
            fields=[
                ('fund', models.BigAutoField(primary_key=True, serialize=False)),
                ('stamp', models.BigIntegerField(help_text='A random number, which every change replaces.')),
            ],
        ),
    ]
