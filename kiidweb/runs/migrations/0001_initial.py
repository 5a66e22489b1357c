import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('corpus', '0001_initial'),
        ('jobs', '0001_initial'),
        ('taxonomy', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Fit',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('taxonomy_version', models.PositiveIntegerField()),
                ('trained', models.BooleanField(help_text='False where there were too few labels.')),
                ('classes', models.JSONField(help_text='By key: `name` then, `funds`, `train` funds, `augments`.')),
                ('languages', models.JSONField(default=list, help_text='Those that its labels cover.')),
                ('scores', models.JSONField(default=dict, help_text='`test`, `validation`, `intervals` and `calibration_error`, where there are any.')),
                ('held_out_file', models.CharField(blank=True, max_length=100)),
                ('labels_digest', models.CharField(max_length=64)),
                ('texts_digest', models.CharField(max_length=64)),
                ('is_active', models.BooleanField(default=False)),
                ('activated_at', models.DateTimeField(null=True)),
                ('taxonomy', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='fits', to='taxonomy.taxonomy')),
            ],
            options={
                'ordering': ('-run_id', 'taxonomy_id'),
            },
        ),
        migrations.CreateModel(
            name='Rollout',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('forced', models.BooleanField(help_text='An expert chose these, whatever their scores.')),
                ('chunks_left', models.JSONField(help_text='The first fund id of each chunk still to score.')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('fits', models.ManyToManyField(related_name='rollouts', to='runs.fit')),
            ],
        ),
        migrations.CreateModel(
            name='Run',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('recipe', models.CharField(max_length=40)),
                ('options', models.JSONField(help_text='Every field of the recipe, the seed included.')),
                ('automatic', models.BooleanField(default=False, help_text='A refit that nobody asked for.')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('finished_at', models.DateTimeField(null=True)),
                ('seconds', models.FloatField(null=True)),
                ('funds', models.PositiveIntegerField(default=0)),
                ('hardware', models.JSONField(default=dict)),
                ('libraries', models.JSONField(default=dict)),
                ('details', models.JSONField(default=dict)),
                ('snapshot_file', models.CharField(blank=True, max_length=100)),
                ('weights_file', models.CharField(blank=True, help_text='Blank once pruned.', max_length=100)),
                ('by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('job', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='jobs.job')),
                ('origin', models.ForeignKey(help_text='The run whose costly parts this refit reuses.', null=True, on_delete=django.db.models.deletion.CASCADE, related_name='refits', to='runs.run')),
            ],
            options={
                'ordering': ('-pk',),
            },
        ),
        migrations.AddField(
            model_name='fit',
            name='run',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='fits', to='runs.run'),
        ),
        migrations.CreateModel(
            name='Suggestion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('category', models.CharField(max_length=200)),
                ('confidence', models.FloatField()),
                ('runners_up', models.JSONField(help_text='Pairs of class key and probability.')),
                ('from_definition', models.BooleanField(help_text="From a class's wording, not from labels.")),
                ('fit', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='suggestions', to='runs.fit')),
                ('fund', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='suggestions', to='corpus.fund')),
            ],
        ),
        migrations.AddConstraint(
            model_name='fit',
            constraint=models.UniqueConstraint(condition=models.Q(('is_active', True)), fields=('taxonomy',), name='one_active_fit'),
        ),
        migrations.AddIndex(
            model_name='suggestion',
            index=models.Index(fields=['fit', 'confidence', 'fund'], name='runs_sugges_fit_id_cd2223_idx'),
        ),
        migrations.AddConstraint(
            model_name='suggestion',
            constraint=models.UniqueConstraint(fields=('fund', 'fit'), name='one_suggestion'),
        ),
    ]
