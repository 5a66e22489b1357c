from django.db import migrations


class Migration(migrations.Migration):

    dependencies = [
        ('transfer', '0011_statement_rows'),
    ]

    operations = [
        migrations.RemoveField(
            model_name='statement',
            name='news',
        ),
    ]
