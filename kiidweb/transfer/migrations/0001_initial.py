"""Takes over the imports' tables, which `corpus` made and has renamed."""

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("corpus", "0002_hand_imports_to_transfer"),
        ("jobs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [migrations.SeparateDatabaseAndState(state_operations=[
        migrations.CreateModel(
            name='Import',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=300)),
                ('state', models.CharField(choices=[('draft', 'Not imported yet'), ('applied', 'Imported'), ('undone', 'Undone')], default='draft', max_length=10)),
                ('is_demo', models.BooleanField(default=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('applied_at', models.DateTimeField(null=True)),
                ('upload', models.CharField(blank=True, help_text='The files, while a draft.', max_length=100)),
                ('files', models.JSONField(default=list, help_text='Their names.')),
                ('sheet', models.CharField(blank=True, max_length=100)),
                ('chosen', models.JSONField(default=dict, help_text="The user's mapping. The rest is guessed.")),
                ('extracts', models.TextField(blank=True, help_text='What its PDFs said, so that each is read once.')),
                ('originals', models.JSONField(default=list, help_text='The PDFs that it stored.')),
                ('layout', models.JSONField(default=dict, help_text='For the preview: `sheets`, `columns` and `mapping`, or `documents`.')),
                ('counts', models.JSONField(default=dict)),
                ('notes', models.JSONField(default=list)),
                ('holder', models.BigIntegerField(help_text='The id of the fund that it staged on.', null=True)),
                ('new_taxonomies', models.JSONField(default=list, help_text='Their ids.')),
                ('new_classes', models.JSONField(default=dict, help_text='Their keys, by taxonomy id.')),
                ('by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('changeset', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='corpus.changeset')),
                ('job', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='jobs.job')),
            ],
            options={
                'ordering': ('-pk',),
            },
        ),
        migrations.CreateModel(
            name='Edit',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('field', models.CharField(help_text='Such as `fund.house`.', max_length=30)),
                ('row', models.BigIntegerField()),
                ('before', models.TextField(blank=True)),
                ('after', models.TextField(blank=True)),
                ('batch', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='edits', to='transfer.import')),
            ],
        ),
        migrations.CreateModel(
            name='Remark',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('rejected', 'Rejected'), ('conflict', 'Conflict')], max_length=10)),
                ('file', models.TextField(blank=True)),
                ('row', models.PositiveIntegerField(null=True)),
                ('reason', models.TextField()),
                ('batch', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='remarks', to='transfer.import')),
                ('fund', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='corpus.fund')),
            ],
            options={
                'ordering': ('pk',),
            },
        ),
        migrations.AddConstraint(
            model_name='edit',
            constraint=models.UniqueConstraint(fields=('batch', 'field', 'row'), name='one_edit'),
        ),
    ])]
