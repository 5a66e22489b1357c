import json
from itertools import islice

import django.db.models.deletion
from django.db import migrations, models


def split_into_rows(apps, schema_editor):
    """A statement held one JSON object, with a list of ids and a list of values for each field."""
    Statement, Row = (apps.get_model('transfer', name) for name in ('Statement', 'StatementRow'))
    for pk in list(Statement.objects.values_list('pk', flat=True)):
        statement = Statement.objects.filter(pk=pk)
        said = json.loads(statement.values_list('news', flat=True).get())
        codes = said.pop('ids', [])
        statement.update(fields=list(said))
        rows = (
            Row(statement_id=pk, code=code, news=json.dumps(values, separators=(',', ':')))
            for code, *values in zip(codes, *said.values())
            if any(values)
        )
        while batch := list(islice(rows, 5000)):
            Row.objects.bulk_create(batch)


class Migration(migrations.Migration):

    dependencies = [
        ('transfer', '0010_plainer_help_texts'),
    ]

    operations = [
        migrations.AddField(
            model_name='statement',
            name='fields',
            field=models.JSONField(default=list, help_text="What each of a row's values is for."),
        ),
        migrations.CreateModel(
            name='StatementRow',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('code', models.CharField(help_text="The share class's id.", max_length=200)),
                ('news', models.TextField(help_text='A JSON list, with a blank for a field that has no new value.')),
                ('statement', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='rows', to='transfer.statement')),
            ],
            options={
                'indexes': [models.Index(fields=['code'], name='statement_row_by_code')],
            },
        ),
        migrations.RunPython(split_into_rows),
    ]
