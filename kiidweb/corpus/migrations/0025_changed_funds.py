from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('corpus', '0024_rule_reasons_and_replaced_values'),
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
