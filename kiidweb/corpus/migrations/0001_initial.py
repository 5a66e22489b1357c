import django.db.models.deletion
import django.db.models.functions.text
import django.db.models.manager
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('jobs', '0001_initial'),
        ('taxonomy', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Changeset',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('review', 'Review'), ('bulk', 'Bulk edit'), ('import', 'Import'), ('auto', 'Auto-accept'), ('split', 'Split'), ('undo', 'Undo')], max_length=10)),
                ('state', models.CharField(choices=[('staged', 'Staged'), ('published', 'Published'), ('undone', 'Undone')], default='staged', max_length=10)),
                ('at', models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ('by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('undoes', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='corpus.changeset')),
            ],
        ),
        migrations.CreateModel(
            name='Document',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('policy', 'Policy'), ('excerpt', 'Excerpt')], default='policy', max_length=10)),
                ('version', models.PositiveIntegerField(default=1)),
                ('language', models.CharField(blank=True, max_length=8)),
                ('digest', models.CharField(max_length=32)),
                ('original', models.CharField(blank=True, help_text='The stored PDF.', max_length=100)),
                ('page', models.PositiveSmallIntegerField(null=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('text', models.TextField()),
                ('created_by', models.ForeignKey(db_index=False, help_text='Who corrected it; an import leaves this blank.', null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Fund',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=300)),
                ('house', models.CharField(blank=True, max_length=300)),
                ('state', models.CharField(choices=[('staged', 'Staged'), ('live', 'Live'), ('archived', 'Archived')], default='live', max_length=10)),
                ('changed_at', models.DateTimeField(help_text='A new text is waiting for review.', null=True)),
                ('split', models.CharField(blank=True, help_text='What a `split` column said.', max_length=10)),
                ('group', models.CharField(blank=True, max_length=320)),
                ('fold', models.CharField(blank=True, max_length=10)),
                ('excerpt', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='corpus.document')),
                ('policy', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='corpus.document')),
            ],
            options={
                'default_manager_name': 'every',
            },
            managers=[
                ('every', django.db.models.manager.Manager()),
            ],
        ),
        migrations.AddField(
            model_name='document',
            name='fund',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='documents', to='corpus.fund'),
        ),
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
                ('batch', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='edits', to='corpus.import')),
            ],
        ),
        migrations.CreateModel(
            name='Label',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('category', models.CharField(blank=True, max_length=200)),
                ('source', models.CharField(blank=True, choices=[('person', 'Person'), ('import', 'Import'), ('model', 'Model')], max_length=10)),
                ('revision', models.PositiveIntegerField()),
                ('changeset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='corpus.changeset')),
                ('fund', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='labels', to='corpus.fund')),
                ('taxonomy', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='labels', to='taxonomy.taxonomy')),
            ],
        ),
        migrations.CreateModel(
            name='LabelEvent',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('revision', models.PositiveIntegerField()),
                ('previous', models.CharField(blank=True, max_length=200)),
                ('previous_source', models.CharField(blank=True, choices=[('person', 'Person'), ('import', 'Import'), ('model', 'Model')], max_length=10)),
                ('category', models.CharField(blank=True, max_length=200)),
                ('source', models.CharField(blank=True, choices=[('person', 'Person'), ('import', 'Import'), ('model', 'Model')], max_length=10)),
                ('suggested', models.CharField(blank=True, help_text='The suggestion that was on screen.', max_length=200)),
                ('changeset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='events', to='corpus.changeset')),
                ('fund', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='corpus.fund')),
                ('taxonomy', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='taxonomy.taxonomy')),
            ],
            options={
                'default_manager_name': 'every',
            },
            managers=[
                ('every', django.db.models.manager.Manager()),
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
                ('batch', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='remarks', to='corpus.import')),
                ('fund', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='corpus.fund')),
            ],
            options={
                'ordering': ('pk',),
            },
        ),
        migrations.CreateModel(
            name='ShareClass',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('code', models.CharField(max_length=200, unique=True)),
                ('name', models.CharField(max_length=300)),
                ('isin', models.CharField(blank=True, db_index=True, max_length=12)),
                ('fund', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='share_classes', to='corpus.fund')),
            ],
            options={
                'verbose_name_plural': 'share classes',
                'ordering': ('pk',),
            },
        ),
        migrations.AddIndex(
            model_name='fund',
            index=models.Index(django.db.models.functions.text.Lower('name'), name='fund_by_name'),
        ),
        migrations.AddIndex(
            model_name='fund',
            index=models.Index(django.db.models.functions.text.Lower('house'), django.db.models.functions.text.Lower('name'), name='fund_by_house'),
        ),
        migrations.AddIndex(
            model_name='fund',
            index=models.Index(fields=['house'], name='corpus_fund_house_e05c6a_idx'),
        ),
        migrations.AddIndex(
            model_name='fund',
            index=models.Index(django.db.models.functions.text.Lower('name'), condition=models.Q(('state', 'archived')), name='archived_by_name'),
        ),
        migrations.AddIndex(
            model_name='fund',
            index=models.Index(django.db.models.functions.text.Lower('name'), condition=models.Q(('changed_at__isnull', False)), name='changed_by_name'),
        ),
        migrations.AddIndex(
            model_name='document',
            index=models.Index(fields=['language', 'fund'], name='corpus_docu_languag_bbde63_idx'),
        ),
        migrations.AddConstraint(
            model_name='edit',
            constraint=models.UniqueConstraint(fields=('batch', 'field', 'row'), name='one_edit'),
        ),
        migrations.AddIndex(
            model_name='label',
            index=models.Index(fields=['taxonomy', 'category', 'source', 'fund'], name='corpus_labe_taxonom_696052_idx'),
        ),
        migrations.AddConstraint(
            model_name='label',
            constraint=models.UniqueConstraint(fields=('fund', 'taxonomy'), name='one_label_per_taxonomy'),
        ),
    ]
