import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Worker',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=300, unique=True)),
                ('queue', models.CharField(choices=[('interactive', 'Interactive'), ('bulk', 'Bulk'), ('scoring', 'Scoring'), ('training', 'Training')], max_length=20)),
                ('seen_at', models.DateTimeField()),
            ],
            options={
                'ordering': ('name',),
            },
        ),
        migrations.CreateModel(
            name='Job',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(help_text="`app.function`, in that app's tasks.", max_length=100)),
                ('arguments', models.JSONField(default=dict)),
                ('title', models.TextField()),
                ('queue', models.CharField(choices=[('interactive', 'Interactive'), ('bulk', 'Bulk'), ('scoring', 'Scoring'), ('training', 'Training')], max_length=20)),
                ('key', models.CharField(blank=True, help_text='Jobs with one key never run at the same time.', max_length=200)),
                ('state', models.CharField(choices=[('queued', 'Queued'), ('running', 'Running'), ('done', 'Done'), ('failed', 'Failed'), ('cancelled', 'Cancelled')], default='queued', max_length=10)),
                ('attempt', models.PositiveIntegerField(default=0)),
                ('crashes', models.PositiveSmallIntegerField(default=0)),
                ('cancel_requested', models.BooleanField(default=False)),
                ('foreground', models.BooleanField(default=False, help_text='A command runs it, not a worker.')),
                ('host', models.CharField(blank=True, max_length=255)),
                ('pid', models.PositiveIntegerField(null=True)),
                ('progress', models.FloatField(default=0)),
                ('step', models.TextField(blank=True)),
                ('result', models.JSONField(null=True)),
                ('error', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('due_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('dispatched_at', models.DateTimeField(null=True)),
                ('started_at', models.DateTimeField(null=True)),
                ('heartbeat_at', models.DateTimeField(null=True)),
                ('finished_at', models.DateTimeField(null=True)),
                ('by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('parent', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='children', to='jobs.job')),
            ],
            options={
                'ordering': ('-pk',),
                'indexes': [models.Index(fields=['state', 'key'], name='jobs_job_state_0b1ae1_idx')],
                'constraints': [models.UniqueConstraint(condition=models.Q(('state', 'running'), models.Q(('key', ''), _negated=True)), fields=('key',), name='one_running_job_per_key')],
            },
        ),
    ]
